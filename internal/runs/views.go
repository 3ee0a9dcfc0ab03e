package runs

import (
	"encoding/binary"
	"encoding/json"
	"math"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/core/run"
)

// The views over runs. No key is random, so that writes stay at the ends of a few ranges.
const (
	// RunsView has the groups (rule set, status, starting token), ranked by the run's first position.
	// A value holds the run's id and start; then its end, if any; then its answers, if any.
	RunsView = "runs"
	// FormsView has the groups (assignee or "", rule set, traits), ranked by deadline, run and pause.
	// The value in a group without assignee is when the form opened.
	FormsView = "forms"
	// answersView has a group for each user, ranked by the answer's time, run and pause.
	answersView = "answers"
	// HeldView holds the ids of the runs that have a held link.
	HeldView = "held"
	// outlinesView holds the outlines of long runs, by their first position.
	outlinesView = "outlines"
)

// The layout of the views' rows.
const (
	RunRankBytes  = 8
	FormRankBytes = 8 + 16 + 4
	// AnswersOffset is where the answers start in a value of runsView.
	AnswersOffset = 16 + 8 + 8
)

func formRank(at int64, id uuid.UUID, pause int) []byte {
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint64(nil, uint64(at)), id[:]...), uint32(pause))
}

// TimeAt reads the time that a key or a value starts with.
func TimeAt(b []byte) time.Time { return time.UnixMilli(int64(binary.BigEndian.Uint64(b))).UTC() }

// The traits of a form.
const (
	allowsAgents = "a"
	hasAssignees = "n"
)

// giverPrefix, before an address, is the group in formsView of the forms that the person handed over.
const giverPrefix = "from:"

// A Summary is what each commit of a run stores for the views and the relay. Times are Unix milliseconds.
type Summary struct {
	Ruleset string `json:"r"`
	// Version is set only if the rule set exposes values.
	Version   string     `json:"v,omitempty"`
	Status    run.Status `json:"s"`
	Token     string     `json:"t,omitempty"`
	StartedAt int64      `json:"a"`
	// Due holds the time of each job: 0 is the run's tick, and any other is an effect.
	Due      map[int]int64        `json:"d,omitempty"`
	Forms    []ListedForm         `json:"f,omitempty"`
	Accepted []standingAcceptance `json:"k,omitempty"`
	Answers  answerTally          `json:"n,omitzero"`
	Calls    []recentCall         `json:"c,omitempty"`
	Outline  json.RawMessage      `json:"o,omitempty"`
	Held     bool                 `json:"h,omitempty"`
}

// A ListedForm is an open form in a [Summary].
type ListedForm struct {
	Pause      int      `json:"p"`
	ExpiresAt  int64    `json:"e"`
	Traits     string   `json:"t,omitempty"`
	WaitingFor []string `json:"w,omitempty"`
	HandedOver []string `json:"h,omitempty"`
	// OpenedAfter counts from the start of the run.
	OpenedAfter int64 `json:"o,omitempty"`
}

func (r *liveRun) summarize() Summary {
	s := r.state
	sum := Summary{Ruleset: s.Ruleset, Status: s.Status, Token: s.StartedBy.ID, StartedAt: s.StartedAt.UnixMilli()}
	if r.unloaded == nil && len(r.outermost().Expose) > 0 {
		sum.Version = s.Version
	}
	sum.Accepted, sum.Answers, sum.Outline = standingIn(s), r.tally.answers, r.storedOutline()
	sum.Calls = r.tally.calls
	sum.plan(s)
	for _, f := range s.OpenForms() {
		if f.Machine {
			continue
		}
		form := ListedForm{
			Pause:       f.Pause,
			ExpiresAt:   listedDeadline(f),
			WaitingFor:  f.WaitingFor(),
			OpenedAfter: r.tally.openedAt[f.Pause] - sum.StartedAt,
		}
		form.HandedOver = f.HandedOver
		if f.AllowAgents {
			form.Traits += allowsAgents
		}
		if len(f.Assignees) > 0 {
			form.Traits += hasAssignees
		}
		sum.Forms = append(sum.Forms, form)
	}
	return sum
}

// plan notes the work that a run has due, and whether it is held.
func (sum *Summary) plan(s *run.State) {
	sum.Due, sum.Held = map[int]int64{}, len(s.HeldForms()) > 0
	if due, ok := s.Due(); ok {
		sum.Due[0] = millisecondsUp(due)
	}
	for _, effect := range s.Ready() {
		sum.Due[effect.Number] = millisecondsUp(effect.Due)
	}
}

// listedDeadline puts a held form last.
func listedDeadline(f *run.Form) int64 {
	if f.Held != nil {
		return math.MaxInt64
	}
	return f.ExpiresAt.UnixMilli()
}

// millisecondsUp never gives a time before t, at which its job would find nothing to do.
func millisecondsUp(t time.Time) int64 { return t.Add(time.Millisecond - 1).UnixMilli() }

// Rows derives the views of a run from its latest commit.
func Rows(c eventlog.Commit) []eventlog.Row {
	id, _ := journal.RunOfStream(c.Stream)
	var s Summary
	if json.Unmarshal(c.Summary, &s) != nil {
		return nil
	}
	be := binary.BigEndian
	rows := []eventlog.Row{{
		View:  RunsView,
		Key:   be.AppendUint64(journal.GroupKey(s.Ruleset, string(s.Status), s.Token), uint64(c.Origin)),
		Value: s.runValue(id, c.Time),
	}}
	if s.Held {
		rows = append(rows, eventlog.Row{View: HeldView, Key: id[:]})
	}
	if s.Outline != nil {
		rows = append(rows, eventlog.Row{View: outlinesView, Key: be.AppendUint64(nil, uint64(c.Origin)), Value: s.Outline})
	}
	for _, a := range s.Answers.Signed {
		rows = append(rows, eventlog.Row{View: answersView, Key: append(journal.GroupKey(a.Email), formRank(a.At, id, a.Pause)...)})
	}
	for number, at := range s.Due {
		rows = append(rows, scheduler.Job{Stream: c.Stream, Number: number}.Row(at, scheduler.Party{Ruleset: s.Ruleset, Token: s.Token}))
	}
	for _, call := range s.Calls {
		rows = append(rows, call.row(call.Tag))
	}
	for _, a := range s.Accepted {
		rows = append(rows, a.row(id))
	}
	for _, f := range s.Forms {
		key := func(person string) []byte {
			return append(journal.GroupKey(person, s.Ruleset, f.Traits), formRank(f.ExpiresAt, id, f.Pause)...)
		}
		rows = append(rows, eventlog.Row{View: FormsView, Key: key(""), Value: be.AppendUint64(nil, uint64(s.StartedAt+f.OpenedAfter))})
		for _, person := range f.WaitingFor {
			rows = append(rows, eventlog.Row{View: FormsView, Key: key(person)})
		}
		for _, giver := range f.HandedOver {
			rows = append(rows, eventlog.Row{View: FormsView, Key: key(giverPrefix + giver)})
		}
	}
	return rows
}

func (sum Summary) runValue(id uuid.UUID, at time.Time) []byte {
	be, a := binary.BigEndian, sum.Answers
	v, answered := be.AppendUint64(id[:], uint64(sum.StartedAt)), a.ByPeople+a.ByAgents > 0
	switch {
	case sum.Status.Ended() && len(sum.Due) == 0 && !sum.Held: // nothing is left to happen: retention counts from here
		v = be.AppendUint64(v, uint64(at.UnixMilli()))
	case answered:
		v = be.AppendUint64(v, math.MaxInt64)
	}
	if answered {
		v = be.AppendUint64(be.AppendUint32(be.AppendUint32(v, a.ByPeople), a.ByAgents), uint64(a.Waited))
	}
	return v
}
