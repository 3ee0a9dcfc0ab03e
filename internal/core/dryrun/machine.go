package dryrun

import (
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// maxStops ends a dry run that goes from one wait to the next for ever.
const maxStops = 100_000

// A machine is a run with no engine around it.
type machine struct {
	state   *run.State
	env     run.Env
	observe func(run.Event)
}

func newMachine(
	id uuid.UUID, now time.Time, rulesets map[string]*ruleset.RuleSet, vars map[string]string, observe func(run.Event),
) machine {
	return machine{&run.State{ID: id}, run.Env{
		Now: now, Rulesets: rulesets, Vars: vars, Slice: time.Second,
		Nonce:   func() string { return "" },
		Members: func(string) ([]string, error) { return nil, nil },
	}, observe}
}

func (m *machine) do(ctx context.Context, command run.Command) error {
	began := time.Now()
	m.env.Elapsed = func() time.Duration { return time.Since(began) }
	events, err := run.Decide(ctx, m.state, command, m.env)
	for _, event := range events {
		m.observe(event)
	}
	return err
}

// runUntilStopped calls advance until it has nothing more to give the run.
func runUntilStopped(ctx context.Context, advance func(context.Context) (moved bool, _ error)) error {
	for range maxStops {
		if moved, err := advance(ctx); err != nil || !moved {
			return err
		}
	}
	return fault.New(fault.TooLarge, "a dry run stops and resumes at most %d times", maxStops)
}
