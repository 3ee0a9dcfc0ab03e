package workflowtest

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/effect"
)

// A Fake makes one attempt at an action, and returns what into receives. To fail as
// http does on a status of 400 or more, return an [effect.Error] with the code http_status.
type Fake func(effect.Call) (any, error)

// Performed is one attempt at an outbound action.
type Performed struct {
	At time.Time
	effect.Call
}

var defaultFakes = map[string]Fake{
	"http": func(effect.Call) (any, error) {
		return map[string]any{"status": http.StatusOK, "headers": map[string]any{}, "body": nil}, nil
	},
	"email":   func(call effect.Call) (any, error) { return map[string]any{"message_id": call.IdempotencyKey}, nil },
	"publish": func(call effect.Call) (any, error) { return map[string]any{"subject": call.Params["subject"]}, nil },
}

// actions are the standard ones and the program's, faked as o says, and recorded.
func (e *Engine) actions(o Options) []effect.Action {
	e.t.Helper()
	actions := effect.Standard(nil, nil, nil)
	for i, action := range actions {
		actions[i] = e.faked(action, defaultFakes[action.Name])
	}
	actions = append(actions, o.Actions...)
	unused := maps.Clone(o.Fakes)
	for i, action := range actions {
		if fake := o.Fakes[action.Name]; fake != nil {
			action = e.faked(action, fake)
			delete(unused, action.Name)
		}
		actions[i] = e.recorded(action)
	}
	if len(unused) > 0 {
		e.t.Fatalf("Options.Fakes has %q, but a fake is a function for http, email, publish or one of Options.Actions",
			slices.Sorted(maps.Keys(unused)))
	}
	return actions
}

func (e *Engine) faked(action effect.Action, fake Fake) effect.Action {
	action.Missing = ""
	action.Perform = func(_ context.Context, call effect.Call) (any, error) {
		result, err := fake(call)
		response, _ := result.(map[string]any)
		status, _ := strconv.Atoi(fmt.Sprint(response["status"]))
		if err == nil && action.FailsByStatus && status >= http.StatusBadRequest {
			e.t.Errorf("the fake of %s succeeds with the status %d, as the action never does; return an *effect.Error", action.Name, status)
		}
		return result, err
	}
	return action
}

func (e *Engine) recorded(action effect.Action) effect.Action {
	perform := action.Perform
	e.performed[action.Name] = nil
	action.Perform = func(ctx context.Context, call effect.Call) (any, error) {
		e.mu.Lock()
		e.performed[action.Name] = append(e.performed[action.Name], Performed{time.Now(), call})
		e.mu.Unlock()
		return perform(ctx, call)
	}
	return action
}

// Performed lists the attempts so far at an action, oldest first. It knows nothing of save, load and scan,
// which stay inside the engine. Parameters are as the action got them, with secrets and links filled in.
func (e *Engine) Performed(action string) []Performed {
	e.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	attempts, known := e.performed[action]
	if !known {
		e.t.Fatalf("%q is not http, email, publish or one of Options.Actions", action)
	}
	return slices.Clone(attempts)
}

// WantPerformed checks that an action has had one attempt for each of params, in that
// order, with at least these parameters. With none, it checks that it has had no attempt.
func (e *Engine) WantPerformed(action string, params ...map[string]any) {
	e.t.Helper()
	got := e.Performed(action)
	if len(got) != len(params) {
		e.t.Errorf("the number of attempts at %s is %d, not %d", action, len(got), len(params))
	}
	for i := range min(len(got), len(params)) {
		e.compare(fmt.Sprintf("attempt %d at %s: params", i+1, action), got[i].Params, params[i])
	}
}

// compare reports each member of want that got does not match.
func (e *Engine) compare(what string, got, want map[string]any) {
	e.t.Helper()
	for _, key := range slices.Sorted(maps.Keys(want)) {
		value, err := expr.Normalize(want[key])
		e.check(err, what+"."+key)
		for _, difference := range dryrun.Differences(what+"."+key, got[key], value) {
			e.t.Error(difference)
		}
	}
}
