package services_test

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const remoteSecret = `s3cret "key"/a&b`

// A remote is the other end of the action call.
type remote struct {
	mu      sync.Mutex
	calls   []effect.Call
	times   []time.Time
	respond func(context.Context, effect.Call) (any, error)
}

// withRemote is onBothLogs with the action call, which succeeds until the test says otherwise.
func withRemote(t *testing.T, test func(*testing.T, *rig, *remote)) {
	t.Helper()
	var far *remote
	onBothLogs(t, func(t *testing.T, r *rig) { test(t, r, far) }, func(c *services.Config) {
		far = &remote{respond: func(context.Context, effect.Call) (any, error) { return "ok", nil }}
		spec := ruleset.EffectSpec{Name: "call", Params: forms.Fields{{Name: "text", Type: forms.Text}}}
		c.Actions, c.Secrets = []effect.Action{{EffectSpec: spec, Perform: far.perform}}, map[string]string{"KEY": remoteSecret}
	})
}

func (far *remote) perform(ctx context.Context, call effect.Call) (any, error) {
	far.mu.Lock()
	far.calls, far.times = append(far.calls, call), append(far.times, time.Now())
	respond := far.respond
	far.mu.Unlock()
	return respond(ctx, call)
}

func (far *remote) responds(respond func(context.Context, effect.Call) (any, error)) {
	far.mu.Lock()
	defer far.mu.Unlock()
	far.respond = respond
}

func (far *remote) gives(result any, err error) {
	far.responds(func(context.Context, effect.Call) (any, error) { return result, err })
}

// hangs gives a channel that hears of each call that is cut off.
func (far *remote) hangs() <-chan error {
	ended := make(chan error, 100)
	far.responds(func(ctx context.Context, _ effect.Call) (any, error) {
		<-ctx.Done()
		ended <- ctx.Err()
		return nil, ctx.Err()
	})
	return ended
}

// heard lists the calls so far as TIME:TEXT, timed from the first, and counts their idempotency keys.
func (far *remote) heard() (calls []string, keys int) {
	far.mu.Lock()
	defer far.mu.Unlock()
	seen := map[string]bool{}
	for i, call := range far.calls {
		seen[call.IdempotencyKey] = true
		calls = append(calls, fmt.Sprintf("%s:%s", far.times[i].Sub(far.times[0]), expr.Text(call.Params["text"])))
	}
	return calls, len(seen)
}

func (r *rig) heard(far *remote, want string, wantKeys int) {
	r.t.Helper()
	r.pass(0)
	calls, keys := far.heard()
	r.same(strings.Join(calls, " "), want)
	r.same(keys, wantKeys)
}

// launchSteps publishes a rule set of the given actions, and starts it without waiting.
func (r *rig) launchSteps(name, actions string) runs.Result {
	r.t.Helper()
	r.publish("name: " + name + "\noutputs: {got: {type: text}}\nrules:\n  - do:" + actions)
	run, err := r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: name, NoWait: true})
	r.check(err)
	r.pass(0)
	return run
}

// neverStored wants none of the texts in the log.
func (r *rig) neverStored(texts ...string) {
	r.t.Helper()
	for _, c := range r.commits() {
		for _, event := range c.Events {
			for _, text := range texts {
				if strings.Contains(string(event.Data)+string(c.Summary), text) {
					r.t.Errorf("%s holds %q: %s", event.Type, text, event.Data)
				}
			}
		}
	}
}

func TestEffectKeepsItsKeyThroughRetriesRestartAndRetry(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.gives(nil, errors.New("refused"))
		run := r.launchSteps("pay", `
    - {call: {text: a, into: got}, retry: {attempts: 3, backoff: 1m}}
    - call: {text: b}`)
		far.hangs()
		r.pass(time.Minute)
		far.gives(nil, errors.New("refused"))
		r.restart(58 * time.Second) // closing waits 2 s for the attempt in flight
		r.pass(2 * time.Minute)
		r.heard(far, "0s:a 1m0s:a 2m0s:a 4m0s:a", 1)
		r.same(r.expect(run, runs.Failed).Error.Code, "action_failed")

		far.gives("paid", nil)
		r.check(errOf(r.Runs.Retry(r.ctx, operator, run.RunID)))
		r.heard(far, "0s:a 1m0s:a 2m0s:a 4m0s:a 4m0s:a 4m0s:b", 2)
		r.same(r.expect(run, runs.Completed).Outputs["got"], "paid")
	})
}

func TestEffectFollowsItsIntentAndIsNotRepeatedForAFullDisk(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.responds(func(_ context.Context, call effect.Call) (any, error) {
			r.refuseAppends(func(eventlog.Commit) error { return errors.New("the disk is full") })
			return r.history(runs.Result{RunID: call.RunID}), nil
		})
		run := r.launchSteps("pay", ` [{call: {text: a, into: got}}]`)
		r.pass(2 * time.Second)
		r.refuseAppends(func(eventlog.Commit) error { return nil })
		r.pass(time.Minute)
		r.heard(far, "0s:a", 1)
		r.same(r.expect(run, runs.Completed).Outputs["got"], "run.started effect.requested")
	})
}

func TestEffectHonoursRetryAfterAndPermanentErrors(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.gives(nil, &effect.Error{Status: 429, RetryAfter: time.Hour})
		run := r.launchSteps("pay", `
    - call: {text: a}
      retry: {attempts: 9}
      on_error: [{set: {got: "{{ error.status }} {{ error.body.why }}"}}, {stop: {}}]`)
		far.gives(nil, &effect.Error{Status: 404, Body: values{"why": "gone"}, Permanent: true})
		r.pass(24 * time.Hour)
		r.heard(far, "0s:a 1h0m0s:a", 1)
		r.same(r.expect(run, runs.Completed).Outputs["got"], "404 gone")
	})
}

func TestEffectIsCutOffByBudgetAndByCancelling(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		ended := far.hangs()
		const steps = ` [{call: {text: a}, retry: {attempts: 3}, on_error: [{stop: {}}]}]`
		late, unwanted := r.launchSteps("late", steps), r.launchSteps("unwanted", steps)
		r.check(errOf(r.Runs.Cancel(r.ctx, operator, unwanted.RunID)))
		r.pass(29 * time.Second)
		r.same(len(ended), 1)
		r.expect(late, runs.Running)
		r.pass(time.Second)
		r.same(len(ended), 2)
		r.expect(late, runs.TimedOut)
		r.pass(time.Hour)
		r.expect(unwanted, runs.Cancelled)
		r.heard(far, "0s:a 0s:a", 2)

		far.gives("ok", nil)
		r.check(errOf(r.Runs.Retry(r.ctx, operator, late.RunID)))
		r.heard(far, "0s:a 0s:a 1h0m30s:a", 2)
	})
}

func TestSlowEffectsDelayOnlyTheirOwnRuns(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.hangs()
		slow := r.launchSteps("slow", ` [{call: {}}]`)
		for range 40 {
			r.check(errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "slow", NoWait: true})))
		}
		r.pass(0)
		far.gives("ok", nil)
		quick := r.launchSteps("quick", ` [{wait: {for: 1s}}, {call: {}}]`)
		r.pass(time.Second)
		r.expect(quick, runs.Completed)
		r.expect(slow, runs.Running)
	})
}

func TestSecretsAreMaskedInResultsAndErrors(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.responds(func(_ context.Context, call effect.Call) (any, error) {
			text := call.Params["text"].(string)
			echo := strings.Join([]string{text, url.QueryEscape(text), url.PathEscape(text), html.EscapeString(text), r.json(text), expr.Text([]any{text})}, " ")
			if call.Attempt == 1 {
				return nil, &effect.Error{Message: echo, Body: values{text: echo}}
			}
			return echo, nil
		})
		run := r.launchSteps("echo", ` [{call: {text: "{{ secrets.KEY }}", into: got}, retry: {attempts: 2}}]`)
		r.pass(time.Second)
		r.heard(far, "0s:"+remoteSecret+" 1s:"+remoteSecret, 1)
		r.same(strings.Count(r.expect(run, runs.Completed).Outputs["got"].(string), forms.Masked), 6)
		r.neverStored("s3cret")

		unset := r.launchSteps("unset", ` [{call: {text: "{{ secrets.UNSET }}"}, retry: {attempts: 2}}]`)
		r.same(r.expect(unset, runs.Failed).Error.Code, "missing_secret")
	})
}

func TestUnstorableOutcomesFailTheRun(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		huge := strings.Repeat("\x01", 256<<10) // six times as long in JSON
		for _, respond := range []func(context.Context, effect.Call) (any, error){
			func(context.Context, effect.Call) (any, error) { return huge, nil },
			func(context.Context, effect.Call) (any, error) { return nil, &effect.Error{Message: huge, Body: huge} },
			func(context.Context, effect.Call) (any, error) { return make(chan int), nil },
			func(context.Context, effect.Call) (any, error) { panic("a bug") },
		} {
			far.responds(respond)
			r.expect(r.launchSteps("odd", ` [{call: {into: got}}]`), runs.Failed)
		}
	})
}

func TestPerformNeedsItsGrantAndReadsNoTemplates(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		params := values{"text": "{{ secrets.KEY }}"}
		r.refused(fault.NotFound, errOf(r.Runs.Perform(r.ctx, r.agent(access.Grant{AllRulesets: true, Tools: "*"}), "call", params)))
		agent := r.agent(access.Grant{Tools: "actions"})
		r.refused(fault.NotFound, errOf(r.Runs.Perform(r.ctx, agent, "save", params)))
		r.refused(fault.InvalidValues, errOf(r.Runs.Perform(r.ctx, agent, "call", values{"into": "x"})))
		run, err := r.Runs.Perform(r.ctx, agent, "call", params)
		r.check(err)
		r.same(run.Outputs, values{"result": values{"value": "ok"}})
		r.heard(far, "0s:{{ secrets.KEY }}", 1)
		r.restart(0)
		r.same(r.expect(run, runs.Completed).Ruleset, "action_call")
	})
}
