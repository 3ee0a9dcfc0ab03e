package run

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineEvent[*Linked]("run.linked", Wording{look.Info, look.Forward, "Started a *linked run*", ""})
	defineEvent[*FormSubmitted]("form.submitted", Wording{look.Success, look.Person, "Answered by *{by}*", ""}).
		when("vetoed", true, Wording{look.Danger, look.Person, "Vetoed by *{by}*", ""})
}

// Submit answers a form.
type Submit struct {
	Pause  int
	By     access.Principal
	Values map[string]any
	// Key, if set, files a [Receipt] with Digest.
	Key, Digest string
	// Run is the id for the linked run, should this be a later use of the link.
	Run uuid.UUID
}

func (c Submit) decide(d *decision) error {
	f := d.Form(c.Pause)
	if err := cmp.Or(f.Usable(d.env.Now), f.Admits(c.By)); err != nil {
		return err
	}
	frames, step := d.framesAt(f), f.Step(d.env.Rulesets)
	s := d.atPause(f).scopeOf(frames[len(frames)-1], &d.env)
	d.budget.deadline = s.ruleset.Timeout
	fields := step.Fields.With(f.Settings)
	values, err := fields.Validate(&d.budget, c.Values, s)
	if _, invalid := errors.AsType[forms.Errors](err); invalid {
		return fault.From(err)
	}
	e := &FormSubmitted{Place: placeOf(frames), Pause: f.Pause, By: c.By.Actor, Into: f.Into, Values: values, Key: c.Key, Digest: c.Digest}
	if f.Settings != nil { // a secret prefill makes its field secret
		e.Mask = fields.Secrecy()
	}
	if err == nil && step.Veto != nil {
		s.locals = map[string]any{"form": values}
		e.Vetoed, err = step.Veto.Bool(&d.budget, s)
	}
	if err != nil {
		return fault.New(fault.InvalidValues, "a condition of the form fails on these values: %v", err)
	}
	stored := f.stored(Answer{Submitted{e.By, d.env.Now}, values}, e.Mask, e.Vetoed)
	if !fits(frames, f.Into, stored) {
		return fault.New(fault.TooLarge, "the answer would take the run's context past its limit of %d KiB", MaxContextBytes>>10)
	}
	if f.Pause != d.Pause {
		if err := d.needRoom("answer"); err != nil {
			return err
		}
		e.Run = c.Run
	}
	d.bytes += expr.Size(values) + e.Mask.Size()
	if d.emit(e); e.Vetoed {
		d.veto(step, e.By)
	}
	return nil
}

// veto goes into on_veto. A version from before publishing asked for one fails instead, and a retry asks again.
func (d *decision) veto(step *ruleset.Human, by access.Actor) {
	if !step.VetoUnheeded {
		d.enter(step.OnVeto)
		return
	}
	d.top().After = false
	d.raise(d.failure(fatal(codeVetoed, "%s vetoed, and the rule set does not say what follows", by), d.action()), len(d.Frames)-1, nil)
}

// stored is what into receives if the answer is the last that the form needs.
func (f *Form) stored(last Answer, mask *expr.Mask, vetoed bool) expr.Marked {
	mask = ruleset.StoredMask(mask, f.Quorum > 0)
	if f.Quorum == 0 {
		return expr.Marked{Value: last.Values, Mask: mask}
	}
	answers := make([]any, 0, len(f.Answers)+1)
	for _, a := range append(slices.Clip(f.Answers), last) {
		answer := a.value()
		answer["values"] = a.Values
		answers = append(answers, answer)
	}
	return expr.Marked{Value: map[string]any{"vetoed": vetoed, "answers": answers}, Mask: mask}
}

// FormSubmitted records an accepted answer.
type FormSubmitted struct {
	Place
	Pause  int            `json:"pause" show:"all"`
	By     access.Actor   `json:"by" show:"all"`
	Into   string         `json:"into,omitempty" show:"all"`
	Values map[string]any `json:"values" show:"answer"`
	Mask   *expr.Mask     `json:"mask,omitempty"`
	Vetoed bool           `json:"vetoed,omitempty" show:"all"`
	Key    string         `json:"key,omitempty"`
	Digest string         `json:"digest,omitempty"`
	// Run is the linked run that a later use of the link starts.
	Run uuid.UUID `json:"run,omitzero" show:"all"`
}

func (e *FormSubmitted) apply(s *State, at time.Time) {
	f, answer := s.Form(e.Pause), Answer{Submitted{e.By, at}, e.Values}
	stored := f.stored(answer, e.Mask, e.Vetoed)
	if e.Key != "" {
		if f.Receipts == nil {
			f.Receipts = map[string]Receipt{}
		}
		f.Receipts[e.Key] = Receipt{e.Digest, e.Run}
	}
	if f.Quorum > 0 {
		f.Answers = append(f.Answers, answer)
	}
	if f.Uses++; f.UsesLeft() == 0 || e.Vetoed {
		f.vetoed = e.Vetoed
		s.closeForm(f, fault.UsedUp)
	}
	switch {
	case e.Run != uuid.Nil:
		s.Forks = append(s.Forks, Fork{e.Run, e.Pause, answer, e.Mask})
	case f.Findings != nil:
		s.resume()
		s.Submitted = &answer.Submitted
		s.settleFindings(f, answer)
	case f.Quorum == 0 || f.Closed != "":
		s.resume()
		s.Submitted = &answer.Submitted
		s.top().finish(f.Into, stored)
	}
}

// Replay implements [Input].
func (e *FormSubmitted) Replay() Replay {
	return Replay{Pause: e.Pause, Assignee: e.By, Command: func(pause int, by access.Principal) Command {
		return Submit{Pause: pause, By: by, Values: e.Values}
	}}
}

// finish ends the current action with its result.
func (f *Frame) finish(into string, result expr.Marked) {
	if f.After = true; into != "" {
		f.put(into, result)
	}
}

// A Fork is the intent to start a linked run.
type Fork struct {
	Run    uuid.UUID
	Pause  int
	Answer Answer
	Mask   *expr.Mask
}

// Branch returns the command that starts a fork's run. It does not change with s.
func (s *State) Branch(fork Fork) Command {
	f := s.Form(fork.Pause)
	e := &Started{Origin: s.Origin, Frames: cloneFrames(f.frames), Submitted: &fork.Answer.Submitted, Sent: s.sent}
	e.Request, e.LinkedFrom = "", s.ID
	for _, frame := range e.Frames {
		frame.Spent = 0
	}
	e.Frames[len(e.Frames)-1].finish(f.Into, f.stored(fork.Answer, fork.Mask, false))
	return e
}

func (e *Started) decide(d *decision) error {
	if !d.Started() {
		d.emit(e)
		d.bytes += contextSize(d.Frames) + d.loopBytes() + expr.Size(strings.Join(e.Sent, `","`))
	}
	return nil
}

// Linked records that a fork's run exists. It is its own command.
type Linked struct {
	Run uuid.UUID `json:"run" show:"all"`
}

func (e *Linked) names(f Fork) bool { return f.Run == e.Run }

func (e *Linked) apply(s *State, _ time.Time) { s.Forks = slices.DeleteFunc(s.Forks, e.names) }

func (e *Linked) decide(d *decision) error {
	if slices.ContainsFunc(d.Forks, e.names) {
		d.emit(e)
	}
	return nil
}
