package run

import (
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
)

func init() {
	defineEvent[*FormHandedOver]("form.handed_over", Wording{look.Info, look.Forward, "Handed over to *{to}* by {by}", ""})
	defineEvent[*FormTakenBack]("form.taken_back", Wording{look.Info, look.Forward, "Taken back by *{by}*", ""})
	defineEvent[*FormReassigned]("form.reassigned", Wording{look.Warning, look.Forward, "Reassigned by *{by}*", ""})
}

// Replay implements [Input].
func (e *FormHandedOver) Replay() Replay {
	return Replay{Pause: e.Pause, Assignee: e.By, Command: func(pause int, by access.Principal) Command {
		return HandOver{Pause: pause, By: by, To: e.To}
	}}
}

// Replay implements [Input].
func (e *FormTakenBack) Replay() Replay {
	return Replay{Pause: e.Pause, Assignee: e.By, Command: func(pause int, by access.Principal) Command {
		return TakeBack{Pause: pause, By: by}
	}}
}

// Replay implements [Input].
func (e *FormReassigned) Replay() Replay {
	return Replay{Pause: e.Pause, Command: func(pause int, _ access.Principal) Command {
		return &FormReassigned{Pause: pause, By: e.By, Assignees: e.Assignees}
	}}
}
