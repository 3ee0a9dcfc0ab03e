package runs

import (
	"cmp"
	"context"
	"errors"
	"io"
	"sync"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// backgroundTimeout bounds an attempt at a notify or send, which no budget covers.
const backgroundTimeout = time.Minute

// perform makes the due attempt at an effect, and commits its outcome.
func (r *liveRun) perform(ctx context.Context, number int) error {
	intent, err := r.claim(ctx, number)
	if intent == nil {
		return err
	}
	patience := backgroundTimeout
	if number == r.state.Awaiting {
		patience = r.state.Remaining(r.rulesets)
	}
	report := run.Report{Effect: number, Attempt: intent.Attempt, Claimant: intent.Claimant}
	action := r.service.actions[intent.Action]
	call, hidden, err := r.prepare(ctx, action, intent)
	if err == nil {
		began := time.Now()
		report.Result, err = r.whileWanted(
			ctx,
			intent,
			patience,
			func(ctx context.Context) (any, error) { return r.service.invoke(ctx, action, call) },
		)
		report.Took = time.Since(began)
		r.observe(ctx, r.service.observer.Effect, Observation{Began: began, Action: intent.Action, Failed: err != nil})
	}
	if ctx.Err() != nil { // the engine is closing, and the next one tries again
		return ctx.Err()
	}
	report.Result = hidden.value(report.Result)
	if err != nil {
		describeFailure(&report, err, hidden)
	}
	var lost error
	// Giving up here would perform the effect again, for as long as the disk is full.
	r.unlocked(func() {
		r.service.scheduler.Persist(ctx, "record an effect of run "+r.id.String(), func() error {
			r.mu.Lock()
			defer r.mu.Unlock()
			if err := r.catchUp(ctx); err != nil {
				return err
			}
			err := r.do(files.BringingResult(ctx, r.service.actions[intent.Action], call, report.Result), report)
			if errors.Is(err, files.ErrCollected) { // the file was replaced or deleted meanwhile, so its action is done again
				lost, err = err, nil
			}
			return err
		})
	})
	return lost
}

// prepare fills in the secrets and the link, and returns what hides them again.
func (r *liveRun) prepare(ctx context.Context, action effect.Action, intent *run.Effect) (effect.Call, redactor, error) {
	var used []string
	var missing error
	params, parts := intent.Params(r.rulesets, func(ref expr.Ref) any {
		if ref.Name == "link" {
			return r.link(r.state.Form(intent.Pause))
		}
		secret, set := r.service.Secrets[ref.Field]
		if !set {
			missing = &effect.Error{
				Code:      "missing_secret",
				Message:   "the secret " + ref.Field + " is not set on the server",
				Permanent: true,
			}
		}
		used = append(used, secret)
		return secret
	})
	if intent.Pause > 0 {
		used = append(used, r.token(r.state.Form(intent.Pause)))
	}
	params, err := action.Params.Validate(ctx, params, nil)
	if err != nil {
		err = &effect.Error{Code: "invalid_parameters", Message: err.Error(), Permanent: true}
	}
	return effect.Call{
		RunID: r.id.String(), Ruleset: intent.Ruleset, IdempotencyKey: r.id.String() + "-" + intent.Key(),
		Attempt: intent.Attempt, Hops: r.state.Hops + 1, Params: params, Parts: parts,
		ResultUnused: r.rulesets[intent.Ruleset].Action(intent.At).Step.(*ruleset.Effect).Into == "",
		Open:         func(file any) (io.ReadCloser, error) { return r.service.openValue(ctx, r.id, file) },
	}, r.redactor(used...), cmp.Or(missing, err)
}

// whileWanted calls f without the run's lock, until the time is up or the run drops the effect.
func (r *liveRun) whileWanted(
	ctx context.Context,
	intent *run.Effect,
	patience time.Duration,
	f func(context.Context) (any, error),
) (result any, err error) {
	wanted, stop := context.WithTimeout(ctx, patience)
	if r.inFlight == nil {
		r.inFlight = map[int]attempt{}
	}
	r.inFlight[intent.Number] = attempt{intent.Claimant, stop}
	defer delete(r.inFlight, intent.Number)
	var keeper sync.WaitGroup
	if r.service.Shared {
		claim := claimOn(intent, intent.Claimant)
		keeper.Go(func() { r.keepClaim(ctx, claim, wanted.Done()) })
	}
	r.unlocked(func() {
		defer keeper.Wait()
		defer stop()
		result, err = f(wanted)
	})
	return result, err
}

// An attempt is an effect that this engine is performing.
type attempt struct {
	claimant string
	stop     context.CancelFunc
}

// stopUnwanted stops the effects that the run has dropped, or that another node has taken over.
func (r *liveRun) stopUnwanted() {
	for number, a := range r.inFlight {
		if intent := r.state.Effect(number); intent == nil || intent.Claimant != a.claimant {
			a.stop()
		}
	}
}

// invoke returns when ctx ends, even if the action does not.
func (svc *Service) invoke(ctx context.Context, action effect.Action, call effect.Call) (any, error) {
	var result any
	done := make(chan error, 1)
	go func() {
		var failure error
		if crash := host.WithoutPanic(func() error { result, failure = action.Perform(ctx, call); return nil }); crash != nil {
			svc.Logger().Error("an action panicked", "action", action.Name, "run", call.RunID, "error", crash)
			failure = &effect.Error{Message: "the action crashed; the server's log has the cause", Permanent: true}
		}
		done <- failure
	}()
	select {
	case <-ctx.Done():
		return nil, &effect.Error{Code: "timeout", Message: action.Name + " did not finish in time"}
	case err := <-done:
		if err != nil || call.ResultUnused {
			return nil, err
		}
	}
	value, err := expr.Normalize(result)
	if err != nil {
		return nil, &effect.Error{Code: "invalid_result", Message: "the result cannot be stored: " + err.Error(), Permanent: true}
	}
	return value, nil
}

func describeFailure(report *run.Report, err error, hidden redactor) {
	failure, ok := errors.AsType[*effect.Error](err)
	if !ok {
		failure = &effect.Error{Message: err.Error()}
	}
	body, _ := expr.Normalize(failure.Body) // one with no JSON form is left out
	report.Failure = &run.Failure{
		Code: cmp.Or(failure.Code, "action_failed"), Message: hidden.text(failure.Error()),
		Status: failure.Status, Body: hidden.value(body),
	}
	report.Permanent, report.RetryAfter = failure.Permanent, failure.RetryAfter
}
