package run

import (
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction((*decision).receive)
	defineEvent[*ReceiveOpened]("receive.opened", Wording{look.Warning, look.Fermata, "Waited for a *callback*", ""})
	defineEvent[*Received]("receive.ended", Wording{look.Success, look.Inbox, "Received the *callback*", ""})
}

// receive opens a pause for a machine. The link exists before send is performed,
// so a callback can come before send returns.
func (d *decision) receive(_ *ruleset.Action, step *ruleset.Receive) error {
	terms, err := d.terms(step.ExpiresIn, step.Into)
	if err != nil {
		return err
	}
	var sends []*Effect
	for _, a := range step.Send {
		effect, err := d.newEffect(a, terms.Pause, map[string]any{"link": nil})
		if err != nil {
			return err
		}
		if effect != nil {
			sends = append(sends, effect)
		}
	}
	d.emit(&ReceiveOpened{Place: d.place(), Terms: terms, Position: d.stop()})
	for _, effect := range sends {
		effect.Number = d.lastEffect + 1
		d.emit(&EffectRequested{Place: d.place(), Effect: *effect})
	}
	return nil
}

// ReceiveOpened makes the run wait for a callback.
type ReceiveOpened FormOpened

func (e *ReceiveOpened) apply(s *State, _ time.Time) {
	e.Position.apply(s)
	s.openForm(&Form{Terms: e.Terms, Machine: true})
	s.Status = StatusWaiting
}

// Received resumes the run with a callback's JSON. It is its own command.
type Received struct {
	Place
	Pause int        `json:"pause" show:"all"`
	Into  string     `json:"into,omitempty" show:"all"`
	Body  any        `json:"body" show:"result"`
	Mask  *expr.Mask `json:"mask,omitempty"`
}

func (e *Received) decide(d *decision) error {
	f := d.Form(e.Pause)
	if err := f.Usable(d.env.Now); err != nil {
		return err
	}
	body := expr.Marked{Value: e.Body, Mask: d.maskOfReturned(e.Body, nil)}
	if !fits(d.Frames, f.Into, body) {
		return fault.New(fault.TooLarge, "the body would take the run's context past its limit of %d KiB", MaxContextBytes>>10)
	}
	e.Place, e.Into, e.Mask = d.place(), f.Into, body.Mask
	d.bytes += entrySize(f.Into, body)
	d.emit(e)
	return nil
}

func (e *Received) apply(s *State, _ time.Time) {
	s.closeForm(s.Form(e.Pause), fault.UsedUp)
	s.resume()
	s.top().finish(e.Into, expr.Marked{Value: e.Body, Mask: e.Mask})
}

// Replay implements [Input].
func (e *Received) Replay() Replay {
	return Replay{Pause: e.Pause, Command: func(pause int, _ access.Principal) Command {
		return &Received{Pause: pause, Body: e.Body}
	}}
}
