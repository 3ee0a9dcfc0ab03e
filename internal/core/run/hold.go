package run

import (
	"cmp"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
)

func init() {
	defineEvent[*FormHeld]("form.held", Wording{look.Warning, look.Lock, "The link was put on hold by a *restore*", ""})
	defineEvent[*FormReleased]("form.released", Wording{look.Info, look.Lock, "The link was released by *{by}*", ""})
}

// A Hold keeps what a held link would otherwise act on: its times, and its messages that are yet to be sent.
type Hold struct {
	// Since is when the link's clock stopped.
	Since time.Time

	expiresAt, remindAt, escalateAt time.Time
	effects                         []*Effect
}

// HeldForms returns the open pauses that are held, oldest first.
func (s *State) HeldForms() []*Form {
	return slices.DeleteFunc(s.OpenForms(), func(f *Form) bool { return f.Held == nil })
}

// FormHeld stops a link that a backup brought back, since it may have been used after that.
type FormHeld struct {
	Pause int `json:"pause" show:"all"`
	// Since is the time of the backup. What happened later is lost, so that time does not count.
	Since time.Time `json:"since"`
}

func (e *FormHeld) apply(s *State, _ time.Time) {
	f, isOwn := s.Form(e.Pause), func(effect *Effect) bool { return effect.Pause == e.Pause }
	f.Held = &Hold{Since: e.Since, expiresAt: f.ExpiresAt, remindAt: f.RemindAt, escalateAt: f.EscalateAt}
	f.ExpiresAt, f.RemindAt, f.EscalateAt = time.Time{}, time.Time{}, time.Time{}
	for _, effect := range s.Effects {
		if isOwn(effect) {
			f.Held.effects = append(f.Held.effects, effect)
		}
	}
	s.Effects = slices.DeleteFunc(s.Effects, isOwn)
}

// Release lets a run's held links work again, each for as long as it had left.
type Release struct{ By access.Actor }

func (c Release) decide(d *decision) error {
	for _, f := range d.HeldForms() {
		lost := max(0, d.env.Now.Sub(f.Held.Since))
		d.emit(&FormReleased{Pause: f.Pause, By: c.By, ExpiresAt: f.Held.expiresAt.Add(lost)})
	}
	return nil
}

// FormReleased records a [Release]. Reminders and escalation move as far as the deadline does.
type FormReleased struct {
	Pause     int          `json:"pause" show:"all"`
	By        access.Actor `json:"by" show:"all"`
	ExpiresAt time.Time    `json:"expires_at" show:"all"`
}

func (e *FormReleased) apply(s *State, _ time.Time) {
	f := s.Form(e.Pause)
	held := f.Held
	moved := func(t time.Time) time.Time {
		if t.IsZero() {
			return t
		}
		return t.Add(e.ExpiresAt.Sub(held.expiresAt))
	}
	f.Held, f.ExpiresAt, f.RemindAt, f.EscalateAt = nil, e.ExpiresAt, moved(held.remindAt), moved(held.escalateAt)
	s.Effects = append(s.Effects, held.effects...)
	slices.SortFunc(s.Effects, func(a, b *Effect) int { return cmp.Compare(a.Number, b.Number) })
}

// Replay implements [Input]. To a draft, the hold was time added as it began.
func (e *FormReleased) Replay() Replay {
	return Replay{Pause: e.Pause, Instead: func(f *Form) (Input, time.Time) {
		return &FormExtended{Pause: e.Pause, By: e.By, ExpiresAt: e.ExpiresAt}, f.Held.Since
	}}
}
