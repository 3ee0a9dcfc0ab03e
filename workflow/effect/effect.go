// Package effect holds the outbound actions, and lets a program add its own.
//
// The engine commits an effect as an intent, performs it, then commits its
// result. So it runs at least once: after a crash it runs again, with the same
// [Call.IdempotencyKey].
package effect

import (
	"cmp"
	"context"
	"io"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

// An Action is an outbound action that rule sets can use by its name.
type Action struct {
	ruleset.EffectSpec
	// Perform makes one attempt, and returns what into receives: anything with a
	// JSON form. ctx ends with the run's budget, or when the run is cancelled. An
	// error is retried as the rule set says, unless it is an [Error] that is Permanent.
	Perform func(ctx context.Context, call Call) (any, error)
	// Destination, if set, names where a call goes, and how many may be under way there at once.
	// The others wait in line before Perform, at no cost to their runs' budgets. Zero is no limit.
	Destination func(call Call) (name string, atOnce int)
	// Missing, if set, names a server setting without which the action fails.
	// Publishing warns of it.
	Missing string
}

// HopsHeader carries [Call.Hops] to a trigger, which ends a chain of runs that has grown too long.
const HopsHeader = "Fermata-Hops"

// A Call is one attempt at an action.
type Call struct {
	RunID, Ruleset string
	// IdempotencyKey is the same on every attempt, and on no other effect.
	IdempotencyKey string
	// Attempt counts from 1.
	Attempt int
	// Hops counts this run and those that led to it through triggers. Send it as [HopsHeader] with whatever may start another.
	Hops int
	// Params have passed the action's fields. Secrets and the link are filled in.
	Params map[string]any
	// Parts holds each text parameter split into the author's text and the values
	// in its holes, for actions that must escape the values. A list's items are
	// under names such as "to[0]".
	Parts map[string][]expr.Part
	// ResultUnused means that the action has no into, so its result is dropped.
	ResultUnused bool
	// Open reads the content of a file value.
	Open func(file any) (io.ReadCloser, error)
}

// An Error is a failed attempt, as on_error sees it.
type Error struct {
	Code, Message string
	// Status and Body are those of an HTTP response.
	Status int
	Body   any
	// Permanent means that trying again cannot help.
	Permanent bool
	// RetryAfter is the least time before the next attempt.
	RetryAfter time.Duration
}

func (e *Error) Error() string { return cmp.Or(e.Message, "the action failed") }

// New returns an action whose parameters are decoded, by their JSON names, into a P.
// A field without a tag also takes its name with underscores: CostCentre takes cost_centre.
func New[P, R any](name, description string, params forms.Fields, perform func(context.Context, Call, P) (R, error)) Action {
	return Action{
		EffectSpec: ruleset.EffectSpec{Name: name, Description: description, Params: params},
		Perform: func(ctx context.Context, call Call) (any, error) {
			p, err := decode[P](call.Params)
			if err != nil {
				return nil, &Error{Code: "invalid_parameters", Message: err.Error(), Permanent: true}
			}
			return perform(ctx, call, p)
		},
	}
}
