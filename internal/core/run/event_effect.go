package run

import (
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction(func(d *decision, a *ruleset.Action, _ *ruleset.Effect) error { return d.await(a) })
	defineEvent[*Retried]("run.retried", Wording{look.Info, look.Play, "Retried by *{by}*", ""})
	defineEvent[*EffectRequested]("effect.requested", Wording{look.Neutral, look.Forward, "Requested *{action}* (effect {effect})", ""})
	defineEvent[*EffectCompleted]("effect.completed",
		Wording{look.Success, look.Check, "Attempt {attempt} of *{action}* succeeded (effect {effect})", ""})
	defineEvent[*EffectFailed]("effect.failed",
		Wording{look.Danger, look.Alert, "Attempt {attempt} of *{action}* failed (effect {effect})", "{error}"})
}
