package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction((*decision).ask)
	defineEvent[*FormOpened]("form.opened", Wording{look.Warning, look.Fermata, "Asked *{title}*", ""})
	defineEvent[*FormExpired]("form.expired", Wording{look.Neutral, look.Clock, "The link expired", ""})
	defineEvent[*FormClosed]("form.closed", Wording{look.Neutral, look.Stop, "The link was closed by *{by}*", ""})
	defineEvent[*FormReminded]("form.reminded", Wording{look.Neutral, look.Mail, "A reminder fell due", ""})
	defineEvent[*FormEscalated]("form.escalated", Wording{look.Warning, look.Forward, "Escalated to *{to}*", ""})
}

const maxTitleBytes = 1 << 10

// ask opens a form.
func (d *decision) ask(_ *ruleset.Action, step *ruleset.Human) error {
	terms, err := d.terms(step.ExpiresIn, step.Into)
	if err != nil {
		return err
	}
	for _, fill := range []func(*Terms, *ruleset.Human) error{d.fillContent, d.fillUse, d.fillPeople, d.fillReminders} {
		if err := fill(&terms, step); err != nil {
			return err
		}
	}
	if err := d.needAnswerers(&terms); err != nil {
		return err
	}
	d.emit(&FormOpened{Place: d.place(), Terms: terms, Position: d.stop()})
	return d.notify(step.Notify, d.Form(terms.Pause).WaitingFor())
}

func (d *decision) terms(expiresIn *expr.Template, into string) (Terms, error) {
	if len(d.open) >= MaxOpenLinks {
		return Terms{}, failf(codeLimit, "a run has at most %d open links", MaxOpenLinks)
	}
	life, err := d.duration("expires_in", expiresIn, time.Millisecond)
	return Terms{Pause: len(d.Forms) + 1, Nonce: d.env.Nonce(), ExpiresAt: d.env.Now.Add(life), Into: into}, err
}

func (d *decision) fillContent(t *Terms, step *ruleset.Human) (err error) {
	if t.Title, err = d.shownText(step.Title); err != nil {
		return err
	}
	t.Title = clip(t.Title, maxTitleBytes)
	holes, mask, err := step.Description.MarkHoles(&d.budget, d.scope())
	if err != nil {
		return err
	}
	t.Description = mask.Hide(holes).([]any)
	if t.Settings, err = step.Fields.Resolve(&d.budget, d.scope()); err != nil {
		return err
	}
	size := expr.Size(t.Description)
	for _, settings := range t.Settings {
		size += expr.Size(settings)
	}
	if size > MaxContextBytes {
		return failf(codeLimit, "the values in the form are past the limit of %d KiB", MaxContextBytes>>10)
	}
	d.bytes += size
	return nil
}

func (d *decision) fillUse(t *Terms, step *ruleset.Human) error {
	var errs [3]error
	t.MaxUses, errs[0] = d.count("max_uses", step.MaxUses)
	t.AllowAgents, errs[1] = d.flag("allow_agents", step.AllowAgents)
	t.Quorum, errs[2] = d.count("quorum", step.Quorum)
	if step.Veto != nil {
		t.Quorum = max(t.Quorum, 1)
	}
	if t.MaxUses > 1 && d.loopBytes() > commitBytes { // each linked run's first commit holds a copy
		return failf(codeLimit, "a many-use link cannot stand in loops over more than %d KiB", commitBytes>>10)
	}
	return cmp.Or(errs[:]...)
}

func (d *decision) loopBytes() (size int) {
	for _, f := range d.Frames {
		for _, l := range f.Locals {
			size += expr.Size(l.Items) + l.Mask.Size()
		}
		for _, finding := range f.Findings {
			size += expr.Size(finding.Message+finding.Fix) + 2*eventBytes
		}
	}
	return size
}

func (d *decision) fillPeople(t *Terms, step *ruleset.Human) error {
	if step.Assignees == nil {
		return nil
	}
	var errs [3]error
	var allowSelf bool
	t.Assignees, errs[0] = d.people("assignees", step.Assignees)
	t.Exclude, errs[1] = d.people("exclude", step.Exclude)
	allowSelf, errs[2] = d.flag("allow_self", step.AllowSelf)
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	if starter := d.StartedBy.Email; starter != "" && !allowSelf {
		t.Exclude = append(t.Exclude, starter)
	}
	if len(t.Assignees) == 0 {
		return fatal(codeInvalidValue, "assignees came out empty, so nobody could answer")
	}
	return nil
}

func (d *decision) fillReminders(t *Terms, step *ruleset.Human) (err error) {
	if t.RemindEvery, err = d.duration("remind_every", step.RemindEvery, time.Second); err != nil {
		return err
	}
	if t.RemindEvery > 0 {
		t.RemindAt = d.env.Now.Add(t.RemindEvery)
	}
	if step.Escalate == nil {
		return nil
	}
	after, err := d.duration("escalate.after", step.Escalate.After, time.Millisecond)
	if err != nil {
		return err
	}
	t.EscalateAt = d.env.Now.Add(after)
	t.EscalateTo, err = d.people("escalate.to", step.Escalate.To)
	return err
}

// notify requests the effects that tell people of the current pause. One that
// cannot even be requested shows on the run, and leaves the form open.
func (d *decision) notify(actions []*ruleset.Action, people []string) error {
	if len(actions) == 0 {
		return nil
	}
	f := d.Form(d.Pause)
	addresses, err := d.answerers(f, people)
	if err != nil {
		return &envError{err}
	}
	d.budget.deadline = d.env.Elapsed() + min(d.ruleset().Timeout, time.Minute)
	for _, a := range actions {
		effect, err := d.newEffect(a, f.Pause, map[string]any{"link": nil, "assignees": addresses})
		switch {
		case errors.Is(err, context.Canceled):
			return &envError{err}
		case err != nil:
			d.emit(&EffectFailed{Action: a.Name, Pause: f.Pause, Error: d.failure(err, a)})
		case effect != nil:
			d.emit(&EffectRequested{Place: d.place(), Effect: *effect})
		}
	}
	return nil
}

// remindAndEscalate escalates and reminds. Reminders that fell due while the server was down become one.
func (d *decision) remindAndEscalate(f *Form) error {
	if f.Machine {
		return nil
	}
	step := f.Step(d.env.Rulesets)
	if d.reached(f.RemindAt) {
		reminded := &FormReminded{Pause: f.Pause}
		if !d.env.Stored.nearlyFull() {
			reminded.Next = d.env.Now.Add(f.RemindEvery)
		}
		d.emit(reminded)
		if err := d.notify(step.Notify, f.WaitingFor()); err != nil {
			return err
		}
	}
	if !d.reached(f.EscalateAt) {
		return nil
	}
	d.emit(&FormEscalated{Pause: f.Pause, To: f.EscalateTo})
	return d.notify(step.Escalate.Notify, f.EscalateTo)
}

// expire closes a link and, if the run is stopped at it, goes into on_expire.
func (d *decision) expire(f *Form) {
	stoppedHere := f.Pause == d.Pause
	d.emit(&FormExpired{f.Pause})
	if !stoppedHere {
		return
	}
	var onExpire []*ruleset.Action
	if f.Machine {
		onExpire = d.action().Step.(*ruleset.Receive).OnExpire
	} else {
		onExpire = f.Step(d.env.Rulesets).OnExpire
	}
	if len(onExpire) == 0 {
		d.emit(&Expired{})
	} else {
		d.enter(onExpire)
	}
}

// FormOpened pauses the run.
type FormOpened struct {
	Place
	Terms
	Position *Position `json:"position"`
}

func (e *FormOpened) apply(s *State, _ time.Time) {
	e.Position.apply(s)
	f := &Form{Terms: e.Terms}
	if f.MaxUses > 1 {
		f.frames = cloneFrames(s.Frames)
	}
	s.openForm(f)
	s.Status = StatusPaused
}

// FormExpired closes a link at its deadline.
type FormExpired struct {
	Pause int `json:"pause" show:"all"`
}

func (e *FormExpired) apply(s *State, _ time.Time) { s.closeUnanswered(e.Pause, fault.Expired) }

// Replay implements [Input].
func (e *FormExpired) Replay() Replay { return Replay{Pause: e.Pause} }

// FormClosed closes a link because its run was cancelled, or a receive's send failed.
type FormClosed struct {
	Pause int          `json:"pause" show:"all"`
	By    access.Actor `json:"by,omitzero" show:"all"`
}

func (e *FormClosed) apply(s *State, _ time.Time) { s.closeUnanswered(e.Pause, fault.Cancelled) }

func (s *State) closeUnanswered(pause int, reason fault.Code) {
	s.closeForm(s.Form(pause), reason)
	if pause == s.Pause {
		s.resume()
	}
}

// FormReminded records a reminder, which is the last if it has no Next.
type FormReminded struct {
	Pause int       `json:"pause" show:"all"`
	Next  time.Time `json:"next,omitzero" show:"all"`
}

func (e *FormReminded) apply(s *State, _ time.Time) {
	if s.Form(e.Pause).RemindAt = e.Next; e.Next.IsZero() {
		s.warn("reminders have stopped, since the run's history has no room for more")
	}
}

// FormEscalated adds assignees to a form that has waited too long.
type FormEscalated struct {
	Pause int      `json:"pause" show:"all"`
	To    []string `json:"to,omitempty" show:"admin"`
}

func (e *FormEscalated) apply(s *State, _ time.Time) {
	f := s.Form(e.Pause)
	f.EscalateAt = time.Time{}
	if len(f.Assignees) > 0 { // a link for anyone stays one
		for _, person := range e.To {
			f.move(move{to: person})
		}
	}
}

// Replay implements [Input].
func (e *FormEscalated) Replay() Replay { return Replay{Pause: e.Pause} }
