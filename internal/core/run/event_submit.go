package run

import (
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
)

func init() {
	defineEvent[*Linked]("run.linked", Wording{look.Info, look.Forward, "Started a *linked run*", ""})
	defineEvent[*FormSubmitted]("form.submitted", Wording{look.Success, look.Person, "Answered by *{by}*", ""}).
		when("vetoed", true, Wording{look.Danger, look.Person, "Vetoed by *{by}*", ""})
}

// Replay implements [Input].
func (e *FormSubmitted) Replay() Replay {
	return Replay{Pause: e.Pause, Assignee: e.By, Command: func(pause int, by access.Principal) Command {
		return Submit{Pause: pause, By: by, Values: e.Values}
	}}
}
