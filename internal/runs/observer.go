package runs

import (
	"context"
	"time"
)

// An Observer hears of an engine's work, for metrics and traces. Its functions
// may be nil. They are called concurrently, hold up the run, and must not call the engine.
type Observer struct {
	// Commit follows each attempt to write one of a run's commits.
	Commit func(context.Context, Observation)
	// Effect follows each attempt at an action.
	Effect func(context.Context, Observation)
}

// An Observation describes one attempt. It holds no value, link or secret.
type Observation struct {
	RunID, Ruleset string
	Began          time.Time
	Failed         bool
	// Action is set for an effect.
	Action string
	// Entered is set for a commit that changed the run's status.
	Entered Status
}

func (r *liveRun) observe(ctx context.Context, hear func(context.Context, Observation), o Observation) {
	if hear != nil {
		o.RunID, o.Ruleset = r.id.String(), r.state.Ruleset
		hear(ctx, o)
	}
}
