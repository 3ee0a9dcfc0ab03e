package catalog

import (
	"context"
	"slices"

	"github.com/fermata/fermata/workflow/ruleset"
)

// A Listener brings the messages that triggers wait for.
type Listener interface {
	// Listen returns once the current subscriptions are listened to. A change of rule sets waits for it.
	Listen(context.Context)
	// Gap says when messages on a subject would be missed, or is empty. Publishing warns of it.
	Gap(subject string) string
	// Waiting counts the messages that it keeps until their runs start. A backup tells of them.
	Waiting(context.Context) (uint64, error)
}

// WaitingMessages gives 0 if it cannot tell, since a backup must not depend on NATS.
func (svc *Service) WaitingMessages(ctx context.Context) uint64 {
	if !svc.listens() {
		return 0
	}
	waiting, err := svc.listener.Waiting(ctx)
	if err != nil {
		svc.Logger().Warn("cannot count the NATS messages that wait for triggers, which a backup does not hold", "error", err)
	}
	return waiting
}

// awaitListener lets whoever has published a trigger send it a message at once.
func (svc *Service) awaitListener(ctx context.Context) {
	if svc.listens() {
		svc.listener.Listen(ctx)
	}
}

// listens reports whether there is a listener, and a trigger for it.
func (svc *Service) listens() bool {
	onSubject := func(t *ruleset.Trigger) bool { return t.Subject != "" }
	for _, rs := range svc.Latest().Sets() {
		if slices.ContainsFunc(rs.Triggers, onSubject) {
			return svc.listener != nil
		}
	}
	return false
}

func (svc *Service) listeningGaps(rs *ruleset.RuleSet) (warnings ruleset.Problems) {
	asked := map[string]bool{}
	for _, t := range rs.Triggers {
		if svc.listener == nil || t.Subject == "" || asked[t.Subject] {
			continue
		}
		asked[t.Subject] = true
		if gap := svc.listener.Gap(t.Subject); gap != "" {
			warnings = append(warnings, ruleset.Problem{File: rs.File, Line: t.Line, Column: 1, Message: gap, Warning: true})
		}
	}
	return warnings
}
