package runs

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

const (
	// longRun is the number of events from which each commit carries the run's outline, so that reading it needs no fold.
	longRun = 200
	// maxOutlineBytes bounds that outline, and outlineItems each of its lists once it is abridged.
	maxOutlineBytes, outlineItems = 8 << 10, 5
)

// A RunOutline is where a run stands. Its Result has no Form: see Links.
type RunOutline struct {
	Result
	StartedAt time.Time
	StartedBy access.Actor
	Events    int
	// Links are those still open, and Attachments the names of the run's files, both oldest first.
	Links       []OpenLink
	Attachments []string
	// Abridged says that a long run's outputs are left out, and its lists cut to their latest entries.
	Abridged bool
}

// An OpenLink leads to a form or, if Callback, to a receive.
type OpenLink struct {
	FormSummary
	Callback bool
}

// An outline is a RunOutline as a summary stores it: with no link.
type outline struct {
	Result      Result        `json:"result"`
	Events      int           `json:"events"`
	Pauses      []pauseRecord `json:"pauses,omitempty"`
	Attachments []string      `json:"attachments,omitempty"`
	Abridged    bool          `json:"abridged,omitempty"`
}

type pauseRecord struct {
	FormSummary
	Pause   int    `json:"pause"`
	Nonce   string `json:"nonce"`
	Machine bool   `json:"machine,omitempty"`
}

func (r *liveRun) outline() outline {
	o := outline{Result: r.result(access.Operator()), Events: r.tally.events}
	o.Result.Form, o.Result.Stuck = nil, ""
	for _, f := range r.state.OpenForms() {
		form := summaryOf(f)
		form.Title = f.Title
		o.Pauses = append(o.Pauses, pauseRecord{form, f.Pause, f.Nonce, f.Machine})
	}
	for _, file := range r.state.Attachments {
		o.Attachments = append(o.Attachments, file.Name)
	}
	return o
}

// storedOutline is nil for a short run, and for one whose outline cannot be made to fit.
func (r *liveRun) storedOutline() json.RawMessage {
	if r.tally.events < longRun {
		return nil
	}
	for o := r.outline(); ; o.Abridged = true {
		if data, err := json.Marshal(o); err == nil && len(data) <= maxOutlineBytes {
			return data
		}
		if o.Abridged {
			return nil
		}
		o.Result.Outputs, o.Result.Findings = nil, latestItems(o.Result.Findings)
		o.Pauses, o.Attachments = latestItems(o.Pauses), latestItems(o.Attachments)
	}
}

func latestItems[T any](list []T) []T { return list[max(0, len(list)-outlineItems):] }

// RunOutline takes about as long for a long run as for a short one.
func (svc *Service) RunOutline(ctx context.Context, p access.Principal, runID string) (RunOutline, error) {
	id, err := inspectable(p, runID)
	if err != nil {
		return RunOutline{}, err
	}
	var o outline
	var r *liveRun
	err = svc.retraceWith(ctx, id, func(turn) {}, func(m turn) (_ bool, err error) {
		if r = m.run; m.number == 1 {
			o, err = svc.outlineAt(ctx, m.commit.Origin)
		}
		return o.Events == 0, err
	})
	if err != nil {
		return RunOutline{}, err
	}
	if o.Events == 0 {
		o = r.outline()
	}
	shown := RunOutline{
		Result:      o.Result,
		StartedAt:   r.state.StartedAt,
		StartedBy:   r.state.StartedBy,
		Events:      o.Events,
		Attachments: o.Attachments,
		Abridged:    o.Abridged,
	}
	shown.Stuck = r.whyStuck(p, shown.Status)
	for _, pause := range o.Pauses {
		pause.URL = r.link(&run.Form{Terms: run.Terms{Pause: pause.Pause, Nonce: pause.Nonce}, Machine: pause.Machine})
		shown.Links = append(shown.Links, OpenLink{pause.FormSummary, pause.Machine})
	}
	return shown, nil
}

// outlineAt is zero unless the run that began at a position has stored its outline.
func (svc *Service) outlineAt(ctx context.Context, origin eventlog.Position) (o outline, _ error) {
	key := binary.BigEndian.AppendUint64(nil, uint64(origin))
	err := svc.Journal.View(ctx, outlinesView, func(rows eventlog.Cursor) error {
		k, v := rows.Seek(key)
		if !bytes.Equal(k, key) {
			return nil
		}
		decoder := json.NewDecoder(bytes.NewReader(v))
		decoder.UseNumber()
		return decoder.Decode(&o)
	})
	return o, err
}
