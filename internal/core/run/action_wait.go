package run

import (
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction((*decision).wait)
	defineEvent[*WaitStarted]("wait.started", Wording{look.Warning, look.Clock, "Began to *wait*", ""})
	defineEvent[*WaitEnded]("wait.ended", Wording{look.Neutral, look.Clock, "The wait ended", ""})
}

func (d *decision) wait(_ *ruleset.Action, step *ruleset.Wait) error {
	duration, err := d.duration("for", step.For, 0)
	if err != nil {
		return err
	}
	until := d.env.Now.Add(duration)
	if step.Until != nil {
		value, err := d.public("until", step.Until)
		if err != nil {
			return err
		}
		if until, err = expr.ParseTime(expr.Text(value)); err != nil {
			return failf(codeInvalidValue, "until: %v", err)
		}
	}
	if !until.After(d.env.Now) {
		return d.done(nil)
	}
	d.emit(&WaitStarted{Place: d.place(), Until: until, Position: d.stop()})
	return nil
}

// WaitStarted stops the run on a timer.
type WaitStarted struct {
	Place
	Until    time.Time `json:"until" show:"all"`
	Position *Position `json:"position"`
}

func (e *WaitStarted) apply(s *State, _ time.Time) {
	e.Position.apply(s)
	s.Status, s.Until = StatusWaiting, e.Until
}

// WaitEnded resumes the run after its timer.
type WaitEnded struct{}

func (*WaitEnded) apply(s *State, _ time.Time) {
	s.resume()
	s.top().After = true
}
