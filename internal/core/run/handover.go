package run

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func init() {
	defineEvent[*FormHandedOver]("form.handed_over", Wording{look.Info, look.Forward, "Handed over to *{to}* by {by}", ""})
	defineEvent[*FormTakenBack]("form.taken_back", Wording{look.Info, look.Forward, "Taken back by *{by}*", ""})
	defineEvent[*FormReassigned]("form.reassigned", Wording{look.Warning, look.Forward, "Reassigned by *{by}*", ""})
}

func (f *Form) move(m move) {
	if f.moves == nil {
		f.asked = f.Assignees
	}
	f.moves = append(slices.Clip(f.moves), m)
	f.Assignees, f.HandedOver = without(f.Assignees, m.from), without(f.HandedOver, m.to)
	if !slices.Contains(f.Assignees, m.to) {
		f.Assignees = append(f.Assignees, m.to)
	}
	if m.from != "" {
		f.HandedOver = append(f.HandedOver, m.from)
	}
}

// without returns a new list.
func without(people []string, person string) []string {
	return slices.DeleteFunc(slices.Clone(people), func(p string) bool { return p == person })
}

// follow traces the place that giver last handed over. It returns who has it now, and the other moves.
func (f *Form) follow(giver string) (holder string, others []move) {
	last := len(f.moves) - 1
	for f.moves[last].from != giver {
		last--
	}
	holder, others = giver, slices.Clone(f.moves[:last])
	for _, m := range f.moves[last:] {
		if m.from == holder {
			holder = m.to
		} else {
			others = append(others, m)
		}
	}
	return holder, others
}

// Holder returns who has the place that giver handed over, and whether they have answered. It is empty if giver gave none.
func (f *Form) Holder(giver string) (holder string, answered bool) {
	if !slices.Contains(f.HandedOver, giver) {
		return "", false
	}
	holder, _ = f.follow(giver)
	return holder, f.answeredBy(holder)
}

func (f *Form) takeBack(giver string) {
	_, others := f.follow(giver)
	f.Assignees, f.HandedOver, f.moves = f.asked, nil, nil
	for _, m := range others {
		f.move(m)
	}
}

// HandOver gives an assignee's place on a form to the address To.
type HandOver struct {
	Pause int
	By    access.Principal
	To    string
}

func (c HandOver) decide(d *decision) error {
	f := d.Form(c.Pause)
	if err := cmp.Or(f.Usable(d.env.Now), f.Admits(c.By)); err != nil {
		return err
	}
	switch {
	case len(f.Assignees) == 0:
		return fault.New(fault.Conflict, "this form has no assignees").WithHint("Pass the link on.")
	case f.Findings != nil:
		return fault.New(fault.Conflict, "only the people that the check names can accept its risk")
	case len(f.Assignees)+len(f.HandedOver) >= 2*maxPeople, len(f.moves) >= 2*maxPeople:
		return fault.New(fault.Conflict, "this form has been handed over too often")
	}
	switch reason, err := c.refusal(d, f); {
	case err != nil:
		return &envError{err}
	case reason != "":
		return fault.From(forms.Errors{"to": reason})
	}
	d.emit(&FormHandedOver{Pause: f.Pause, By: c.By.Actor, To: c.To})
	return d.notifyNewcomers(f, []string{c.To})
}

// refusal says why the form could not be finished after the hand-over, or is empty.
func (c HandOver) refusal(d *decision, f *Form) (string, error) {
	after := *f
	after.move(move{c.By.Email, c.To})
	switch able, err := d.answerers(&after, []string{c.To}); {
	case err != nil:
		return "", err
	case c.To == c.By.Email:
		return "name someone else", nil
	case f.answeredBy(c.To):
		return "this person has already answered", nil
	case len(able) == 0:
		return "this person may not answer the form", nil
	case f.Quorum <= 1:
		return "", nil
	}
	if asked, err := d.answerers(f, f.Assignees); err != nil || slices.Contains(asked, any(c.To)) {
		return "this person is already asked, and cannot answer twice", err
	}
	return d.shortfall(&after, after.everAsked())
}

// notifyNewcomers runs a form's notify for people who are new to it. Only the form that the run is stopped at has a scope for that.
func (d *decision) notifyNewcomers(f *Form, people []string) error {
	if f.Pause != d.Pause || len(people) == 0 {
		return nil
	}
	return d.notify(f.Step(d.env.Rulesets).Notify, people)
}

// FormHandedOver records a [HandOver].
type FormHandedOver struct {
	Pause int          `json:"pause" show:"all"`
	By    access.Actor `json:"by" show:"all"`
	To    string       `json:"to" show:"admin"`
}

func (e *FormHandedOver) apply(s *State, _ time.Time) { s.Form(e.Pause).move(move{e.By.Email, e.To}) }

// Replay implements [Input].
func (e *FormHandedOver) Replay() Replay {
	return Replay{Pause: e.Pause, Assignee: e.By, Command: func(pause int, by access.Principal) Command {
		return HandOver{Pause: pause, By: by, To: e.To}
	}}
}

// TakeBack undoes a [HandOver] by the same person, and those that passed the place on.
type TakeBack struct {
	Pause int
	By    access.Principal
}

func (c TakeBack) decide(d *decision) error {
	f := d.Form(c.Pause)
	if err := f.UsableBy(c.By, d.env.Now); err != nil {
		return err
	}
	holder, answered := f.Holder(c.By.Email)
	switch {
	case holder == "":
		return fault.New(fault.NotAssignee, "you have no place on this form to take back")
	case answered:
		return fault.New(fault.Conflict, "%s has already answered in your place", holder)
	}
	after := *f
	after.takeBack(c.By.Email)
	if err := after.Admits(c.By); err != nil {
		return fault.New(fault.Forbidden, "you could not answer the form if you took it back; ask an administrator to reassign it")
	}
	d.emit(&FormTakenBack{Pause: f.Pause, By: c.By.Actor})
	return nil
}

// FormTakenBack records a [TakeBack].
type FormTakenBack struct {
	Pause int          `json:"pause" show:"all"`
	By    access.Actor `json:"by" show:"all"`
}

func (e *FormTakenBack) apply(s *State, _ time.Time) { s.Form(e.Pause).takeBack(e.By.Email) }

// Replay implements [Input].
func (e *FormTakenBack) Replay() Replay {
	return Replay{Pause: e.Pause, Assignee: e.By, Command: func(pause int, by access.Principal) Command {
		return TakeBack{Pause: pause, By: by}
	}}
}

// FormReassigned replaces a form's assignees. Its answers and exclusions stand. It is its own command.
type FormReassigned struct {
	Pause     int          `json:"pause" show:"all"`
	By        access.Actor `json:"by" show:"all"`
	Assignees []string     `json:"assignees" show:"admin"`
	// Notified is set by the decision, if it requested a notification. It is not stored.
	Notified bool `json:"-"`
}

func (e *FormReassigned) decide(d *decision) error {
	f := d.Form(e.Pause)
	if err := f.Usable(d.env.Now); err != nil {
		return err
	}
	if f.Machine {
		return fault.New(fault.Conflict, "the run waits for a callback, which has no assignees")
	}
	switch reason, err := e.refusal(d, *f); {
	case err != nil:
		return &envError{err}
	case reason != "":
		return fault.From(forms.Errors{"assignees": reason})
	}
	newcomers := slices.DeleteFunc(slices.Clone(e.Assignees), func(person string) bool { return slices.Contains(f.Assignees, person) })
	d.emit(e)
	pending := len(d.Effects)
	err := d.notifyNewcomers(f, newcomers)
	e.Notified = len(d.Effects) > pending
	return err
}

// refusal says why f could not be finished by its new assignees, or is empty.
func (e *FormReassigned) refusal(d *decision, f Form) (string, error) {
	if len(e.Assignees) == 0 || len(e.Assignees) > maxPeople {
		return fmt.Sprintf("must name 1 to %d people or roles", maxPeople), nil
	}
	f.reassign(e.Assignees)
	barred, err := d.expand(f.Exclude)
	if err != nil {
		return "", err
	}
	for _, person := range f.Assignees {
		if slices.Contains(f.Exclude, person) || slices.Contains(barred, person) {
			return person + " started the run or is excluded from the form", nil
		}
	}
	return d.shortfall(&f, f.Assignees)
}

func (e *FormReassigned) apply(s *State, _ time.Time) { s.Form(e.Pause).reassign(e.Assignees) }

// Replay implements [Input].
func (e *FormReassigned) Replay() Replay {
	return Replay{Pause: e.Pause, Command: func(pause int, _ access.Principal) Command {
		return &FormReassigned{Pause: pause, By: e.By, Assignees: e.Assignees}
	}}
}

func (f *Form) reassign(people []string) {
	f.Assignees, f.HandedOver, f.asked, f.moves = people, nil, nil, nil
}
