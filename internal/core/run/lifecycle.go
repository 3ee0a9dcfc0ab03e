package run

import (
	"maps"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func init() {
	defineEvent[*Started]("run.started", Wording{look.Info, look.Play, "Started by *{by}*", ""})
	defineEvent[*Completed]("run.completed", Wording{look.Success, look.Check, "*Completed*", ""})
	defineEvent[*Failed]("run.failed", Wording{look.Danger, look.Alert, "*Failed*", "{error}"})
	defineEvent[*TimedOut]("run.timed_out", Wording{look.Danger, look.Clock, "*Timed out*", "{error}"})
	defineEvent[*Expired]("run.expired", Wording{look.Neutral, look.Clock, "*Expired*", "Nobody answered in time."})
	defineEvent[*Cancelled]("run.cancelled", Wording{look.Neutral, look.Stop, "Cancelled by *{by}*", ""})
}

// Start begins a run with inputs that the rule set's fields have validated.
type Start struct {
	Origin
	Inputs map[string]any
}

func (c Start) decide(d *decision) error {
	f := newFrame(c.Ruleset, c.Inputs, nil)
	if f.size > MaxContextBytes {
		return fault.New(fault.TooLarge, "the inputs are past the limit of %d KiB for a run's context", MaxContextBytes>>10)
	}
	d.bytes += f.size
	d.emit(&Started{Origin: c.Origin, Inputs: f.Context})
	d.limitHops()
	return nil
}

// Started is a run's first event. A linked run has Frames in place of Inputs.
type Started struct {
	Origin
	Inputs    map[string]any `json:"inputs,omitempty" show:"context"`
	Frames    []*Frame       `json:"frames,omitempty"`
	Submitted *Submitted     `json:"submitted,omitempty"`
	// Sent holds the secrets that the first run had carried outside.
	Sent []string `json:"sent,omitempty"`
}

func (e *Started) apply(s *State, at time.Time) {
	s.Origin, s.StartedAt, s.Status, s.Submitted, s.sent = e.Origin, at, StatusRunning, e.Submitted, e.Sent
	if e.Frames == nil {
		s.Frames = []*Frame{newFrame(e.Ruleset, e.Inputs, nil)}
	}
	for _, copied := range e.Frames {
		f := newFrame(copied.Ruleset, copied.Context, copied.Secrets)
		f.Cursor = copied.Cursor
		f.Locals, f.Findings, f.Decision = maps.Clone(f.Locals), slices.Clone(copied.Findings), copied.Decision
		s.Frames = append(s.Frames, f)
	}
}

// Tick fires the timers that are due, and goes on with a run that yielded.
type Tick struct{}

func (Tick) decide(d *decision) error {
	if d.reached(d.Until) {
		d.emit(&WaitEnded{})
	}
	for _, f := range d.OpenForms() {
		if d.reached(f.ExpiresAt) {
			d.expire(f)
		}
	}
	if d.Pause == 0 {
		return nil
	}
	return d.remindAndEscalate(d.Form(d.Pause))
}

func (d *decision) reached(t time.Time) bool { return !t.IsZero() && !d.env.Now.Before(t) }

// Cancel ends a run and closes its links. Of a run that has ended it closes the links that are still open.
type Cancel struct{ By access.Actor }

func (c Cancel) decide(d *decision) error {
	open := d.OpenForms()
	if d.Status.Ended() && d.Status != StatusCancelled && len(open) == 0 {
		return fault.New(fault.Conflict, "the run has already ended as %s", d.Status)
	}
	for _, f := range open {
		d.emit(&FormClosed{Pause: f.Pause, By: c.By})
	}
	if !d.Status.Ended() {
		d.emit(&Cancelled{c.By})
	}
	return nil
}

// Completed is the end of a run that went well.
type Completed struct {
	Outputs map[string]any `json:"outputs,omitempty" show:"context"`
	Secrets Secrets        `json:"secrets,omitempty"`
	// Spent is the active time of the last stretch, in nanoseconds.
	Spent time.Duration `json:"spent,omitempty" show:"duration"`
}

func (e *Completed) apply(s *State, _ time.Time) {
	s.end(StatusCompleted)
	if len(e.Outputs) > 0 {
		s.Outputs = e.Outputs
	}
	s.top().Cursor, s.Actions = Cursor{}, 0
}

// Failed is the end of a run by a failure that nothing caught.
type Failed struct {
	Error    *Failure  `json:"error" show:"failure"`
	Position *Position `json:"position"`
}

func (e *Failed) apply(s *State, _ time.Time) {
	e.Position.apply(s)
	s.end(StatusFailed)
	s.Failure = e.Error
}

// TimedOut is the end of a run by its timeout.
type TimedOut Failed

func (e *TimedOut) apply(s *State, at time.Time) {
	(*Failed)(e).apply(s, at)
	s.Status = StatusTimedOut
}

// Expired is the end of a run whose link expired, with no on_expire.
type Expired struct{}

func (*Expired) apply(s *State, _ time.Time) { s.end(StatusExpired) }

// Cancelled is the end of a run by [Cancel].
type Cancelled struct {
	By access.Actor `json:"by" show:"all"`
}

func (*Cancelled) apply(s *State, _ time.Time) {
	s.end(StatusCancelled)
	s.Effects = nil
}

func (s *State) end(status Status) {
	s.Effects = slices.DeleteFunc(s.Effects, func(e *Effect) bool { return e.Number == s.Awaiting })
	s.Status, s.Pause, s.Until, s.Awaiting = status, 0, time.Time{}, 0
}
