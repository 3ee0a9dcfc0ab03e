package dryrun

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A Recording is all that reached a stored run from outside, and what the run made of it.
type Recording struct {
	// Rulesets are the versions that it ran on.
	Rulesets map[string]*ruleset.RuleSet

	path
	start *run.Started
	// stops are its pauses, waits and effects, in order.
	stops    []*stop
	byPause  map[int]*stop
	byEffect map[int]*stop
	standing map[string]*run.Acceptance
	retries  []time.Time
	varReads []timed
	// cancelledAt is zero unless the run was cancelled.
	cancelledAt time.Time
	timedOut    bool
	// midway means that the record ends between two rules.
	midway bool
}

// A stop is a place where the run needed the outside, with what then came.
type stop struct {
	// place holds the rule set, the rule and what was asked, which a draft must ask again to be given the answer.
	place  string
	events []timed
	taken  bool

	// form is that of a pause, as the run left it.
	form *run.Form
	// attempts is the most that an effect was allowed, and settled tells that it has had its last.
	attempts int
	settled  bool
}

type timed struct {
	run.Event
	at time.Time
	// roles are those of which an answer proves one.
	roles []string
}

// NewRecording returns a recording to be given a run's events, in order.
func NewRecording(s *run.State) *Recording {
	return &Recording{path: path{state: s}, byPause: map[int]*stop{}, byEffect: map[int]*stop{}, standing: map[string]*run.Acceptance{}}
}

// Ruleset is the version that the run started on.
func (r *Recording) Ruleset() *ruleset.RuleSet { return r.Rulesets[r.state.Ruleset] }

// Add applies an event. Set Rulesets before the first, which names them.
func (r *Recording) Add(event run.Event, at time.Time) {
	s := r.state
	if to := r.stopOf(event); to != nil {
		to.add(event, at)
	}
	s.Apply(event, at)
	r.follow(event, r.Rulesets)
	switch e := event.(type) {
	case *run.Started:
		r.start = e
	case *run.FormOpened, *run.ReceiveOpened:
		r.byPause[s.Pause] = r.stopAt(&stop{place: placeOfForm(s, r.Rulesets), form: s.Form(s.Pause)})
	case *run.WaitStarted:
		r.stopAt(&stop{place: placeOfWait(s)})
	case *run.EffectRequested:
		if e.Pause == 0 || s.Form(e.Pause).Machine {
			r.byEffect[e.Number] = r.stopAt(&stop{
				place: placeOfEffect(&e.Effect, r.Rulesets), attempts: stepOf(&e.Effect, r.Rulesets).Retry.Attempts,
			})
		}
	case *run.FindingAdded:
		r.standing[e.Fingerprint] = cmp.Or(r.standing[e.Fingerprint], e.Acceptance)
	case *run.VarsRead:
		r.varReads = append(r.varReads, timed{Event: e, at: at})
	case *run.Retried:
		r.retries = append(r.retries, at)
	case *run.TimedOut:
		r.timedOut = true
	case *run.Yielded:
		r.midway = true
	case *run.Cancelled:
		r.cancelledAt = at
		return
	}
	r.midway = r.midway && s.Status == run.StatusRunning && s.Awaiting == 0
}

// add comes before the event is applied, so that the form is as the event found it.
func (s *stop) add(event run.Event, at time.Time) {
	came := timed{Event: event, at: at}
	switch e := event.(type) {
	case run.Input:
		if replay := e.Replay(); replay.Instead != nil {
			came.Event, came.at = replay.Instead(s.form)
		} else if replay.Assignee != (access.Actor{}) {
			came.roles = rolesOf(replay.Assignee, s.form)
		}
	case *run.EffectCompleted:
		s.settled = true
	case *run.EffectFailed:
		s.settled = e.RetryAt.IsZero()
	}
	s.events = append(s.events, came)
}

// rolesOf lists the roles that may have let someone answer. Events do not record which one did.
func rolesOf(by access.Actor, f *run.Form) (roles []string) {
	if slices.Contains(f.Assignees, by.Email) {
		return nil
	}
	for _, person := range f.Assignees {
		if role, isRole := strings.CutPrefix(person, access.RolePrefix); isRole && !slices.Contains(f.Exclude, person) {
			roles = append(roles, role)
		}
	}
	return roles
}

// standsAt reports whether the run is still stopped at a form, or was when it was cancelled.
func (r *Recording) standsAt(f *run.Form) bool {
	return r.state.Pause == f.Pause || r.state.Status == run.StatusCancelled && f.Closed == fault.Cancelled
}

func (r *Recording) stopAt(s *stop) *stop {
	r.stops = append(r.stops, s)
	return s
}

// stopOf returns the stop that an event from outside belongs to, or nil.
func (r *Recording) stopOf(event run.Event) *stop {
	switch e := event.(type) {
	case run.Input:
		return r.byPause[e.Replay().Pause]
	case *run.EffectCompleted:
		return r.byEffect[e.Effect]
	case *run.EffectFailed:
		if e.Pause == 0 || r.state.Form(e.Pause).Closed == "" { // a send decides nothing after its callback
			return r.byEffect[e.Effect]
		}
	case *run.WaitEnded:
		return r.stops[len(r.stops)-1]
	}
	return nil
}

// A place leaves out the action's path, which shifts when a rule is added.

// placeOfForm describes the pause that a run is stopped at. It holds the calls and the
// items of the loops around it, so that no item is given another's answer.
func placeOfForm(s *run.State, rulesets map[string]*ruleset.RuleSet) string {
	f := s.Form(s.Pause)
	if f.Findings != nil {
		return expr.Text([]any{"gate", texts(f.Findings)})
	}
	place := []any{"pause", f.Machine, f.Into}
	for _, frame := range s.Frames {
		place = append(place, frame.Ruleset, ruleAt(rulesets, frame.Ruleset, frame.At))
		for a := rulesets[frame.Ruleset].Action(frame.At); a != nil; a = a.Parent {
			if key := a.ItemKey(); key != "" {
				place = append(place, frame.Context[key])
			}
		}
	}
	return expr.Text(place)
}

func placeOfWait(s *run.State) string { return "wait " + s.Until.Format(time.RFC3339Nano) }

// placeOfEffect holds the parameters: another request could have had another result.
func placeOfEffect(e *run.Effect, rulesets map[string]*ruleset.RuleSet) string {
	return expr.Text([]any{"effect", e.Action, paramsOf(e, rulesets)})
}

func stepOf(e *run.Effect, rulesets map[string]*ruleset.RuleSet) *ruleset.Effect {
	return rulesets[e.Ruleset].Action(e.At).Step.(*ruleset.Effect)
}

func ruleAt(rulesets map[string]*ruleset.RuleSet, name, at string) string {
	if a := rulesets[name].Action(at); a != nil {
		return a.Rule.Name
	}
	return "the final gate"
}

func texts(list []string) []any {
	values := make([]any, len(list))
	for i, text := range list {
		values[i] = text
	}
	return values
}
