package run

import (
	"time"

	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func init() {
	defineEvent[*FormExtended]("form.extended", Wording{look.Info, look.Clock, "The deadline was moved by *{by}*", ""})
	defineEvent[*FormRevoked]("form.revoked", Wording{look.Warning, look.Lock, "The link was replaced by *{by}*", ""})
}

// FormExtended moves a link's deadline later. It is its own command.
type FormExtended struct {
	Pause     int          `json:"pause" show:"all"`
	By        access.Actor `json:"by" show:"all"`
	ExpiresAt time.Time    `json:"expires_at" show:"all"`
}

func (e *FormExtended) decide(d *decision) error {
	f := d.Form(e.Pause)
	if err := f.Usable(d.env.Now); err != nil {
		return err
	}
	if !e.ExpiresAt.After(f.ExpiresAt) {
		return fault.New(fault.InvalidValues, "the link already lasts until %s", f.ExpiresAt.Format(time.RFC3339)).
			WithHint("Name a later time.")
	}
	d.emit(e)
	return nil
}

func (e *FormExtended) apply(s *State, _ time.Time) { s.Form(e.Pause).ExpiresAt = e.ExpiresAt }

// Replay implements [Input].
func (e *FormExtended) Replay() Replay {
	return Replay{Pause: e.Pause, Command: func(pause int, _ access.Principal) Command {
		return &FormExtended{Pause: pause, By: e.By, ExpiresAt: e.ExpiresAt}
	}}
}

// FormRevoked replaces a link and leaves its form open. It is its own command.
type FormRevoked struct {
	Pause int          `json:"pause" show:"all"`
	By    access.Actor `json:"by" show:"all"`
	Nonce string       `json:"nonce"`
}

func (e *FormRevoked) decide(d *decision) error {
	f := d.Form(e.Pause)
	if err := f.Usable(d.env.Now); err != nil && !fault.Is(err, fault.Held) {
		return err
	}
	e.Nonce = d.env.Nonce()
	d.emit(e)
	if f.Held != nil {
		return nil
	}
	// Without assignees nobody is told, since it may be notify that sent the link astray.
	return d.notifyNewcomers(f, f.WaitingFor())
}

func (e *FormRevoked) apply(s *State, _ time.Time) { s.Form(e.Pause).Nonce = e.Nonce }
