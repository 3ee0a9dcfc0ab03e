package workflowtest

import (
	"context"
	"io"
	"slices"
	"time"

	"github.com/fermata/fermata/workflow/effect"
)

// realTime performs actions outside synctest's bubble. Inside it, a connection that an action
// kept open would stop the fake clock for good. Its channels are made outside too: a goroutine
// that waits on one counts as busy, so the fake clock stands still until the action returns.
type realTime struct {
	jobs    chan func()
	errands chan chan func()
}

// inRealTime must be called outside the bubble. The actions that it gives work until ctx ends.
func inRealTime(ctx context.Context, actions []effect.Action) []effect.Action {
	outside := realTime{make(chan func()), make(chan chan func())}
	go outside.serve(ctx)
	actions = slices.Clone(actions)
	for i, action := range actions {
		actions[i].Perform = func(fake context.Context, call effect.Call) (any, error) {
			deadline, _ := fake.Deadline() // the engine always sets one
			return outside.perform(ctx, time.Until(deadline), action, call)
		}
	}
	return actions
}

func (r realTime) serve(ctx context.Context) {
	for {
		select {
		case job := <-r.jobs:
			go job()
		case r.errands <- make(chan func()):
		case <-ctx.Done():
			return
		}
	}
}

// perform is called inside the bubble, and stays there to run the errands that touch the engine.
func (r realTime) perform(ctx context.Context, budget time.Duration, action effect.Action, call effect.Call) (result any, err error) {
	errands, open := <-r.errands, call.Open
	call.Open = func(file any) (content io.ReadCloser, err error) {
		done := make(chan struct{})
		errands <- func() {
			defer close(done)
			content, err = open(file)
		}
		<-done
		return content, err
	}
	r.jobs <- func() {
		defer close(errands)
		defer func() {
			if cause := recover(); cause != nil {
				errands <- func() { panic(cause) } // for the engine to catch, as on a server
			}
		}()
		ctx, cancel := context.WithTimeout(ctx, budget)
		defer cancel()
		result, err = action.Perform(ctx, call)
	}
	for errand := range errands {
		errand()
	}
	return result, err
}
