package workflow

import (
	"context"

	"github.com/fermata/fermata/workflow/ruleset"
)

// A Listener brings the messages of [Engine.Subscriptions] to [Engine.Consume].
type Listener interface {
	// Listen returns once the current subscriptions are listened to. A change of rule sets waits for it.
	Listen(context.Context)
	// Gap says when messages on a subject would be missed, or is empty. Publishing warns of it.
	Gap(subject string) string
	// Waiting counts the messages that it keeps until their runs start. A backup tells of them.
	Waiting(context.Context) (uint64, error)
}

// waitingMessages gives 0 if it cannot tell, since a backup must not depend on NATS.
func (e *Engine) waitingMessages(ctx context.Context) uint64 {
	if e.config.Listener == nil || len(e.Subscriptions()) == 0 {
		return 0
	}
	waiting, err := e.config.Listener.Waiting(ctx)
	if err != nil {
		e.Logger().Warn("cannot count the NATS messages that wait for triggers, which a backup does not hold", "error", err)
	}
	return waiting
}

// awaitListener lets whoever has published a trigger send it a message at once.
func (e *Engine) awaitListener(ctx context.Context) {
	if e.config.Listener != nil && len(e.Subscriptions()) > 0 {
		e.config.Listener.Listen(ctx)
	}
}

func (e *Engine) listeningGaps(rs *ruleset.RuleSet) (warnings ruleset.Problems) {
	asked := map[string]bool{}
	for _, t := range rs.Triggers {
		if e.config.Listener == nil || t.Subject == "" || asked[t.Subject] {
			continue
		}
		asked[t.Subject] = true
		if gap := e.config.Listener.Gap(t.Subject); gap != "" {
			warnings = append(warnings, ruleset.Problem{File: rs.File, Line: t.Line, Column: 1, Message: gap, Warning: true})
		}
	}
	return warnings
}
