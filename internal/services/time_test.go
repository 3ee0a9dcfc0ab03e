package services_test

import (
	"context"
	"testing"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// withToil adds the action toil, which takes some seconds of the fake clock.
func withToil(c *services.Config) {
	c.Actions = append(c.Actions, effect.New("toil", "", forms.Fields{{Name: "seconds", Type: forms.Integer}},
		func(ctx context.Context, _ effect.Call, p struct{ Seconds int }) (any, error) {
			select {
			case <-time.After(time.Duration(p.Seconds) * time.Second):
			case <-ctx.Done():
			}
			return "done", ctx.Err()
		}))
}

func TestTheBudgetCountsEachActiveStretch(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`
name: outer
timeout: 10s
inputs: {own: {type: integer}, inner: {type: integer}}
outputs: {caught: {}}
rules:
  - do:
      - toil: {seconds: 9}
      - human: {}
      - toil: {seconds: "{{ own }}"}
      - rule: {ruleset: inner, with: {seconds: "{{ inner }}"}}
        on_error: [{set: {caught: "{{ error.code }}"}}, {stop: {}}]
`, `{name: inner, timeout: 5s, inputs: {seconds: {type: integer}}, rules: [{do: [{toil: {seconds: "{{ seconds }}"}}]}]}`)
		for _, c := range []struct {
			own, inner int
			took       time.Duration
			status     runs.Status
			caught     any
		}{
			{5, 4, 9, runs.Completed, nil},
			{1, 60, 6, runs.Completed, "timeout"},
			{7, 4, 10, runs.TimedOut, nil},
			{60, 0, 10, runs.TimedOut, nil},
		} {
			paused := r.start("outer", values{"own": c.own, "inner": c.inner})
			r.pass(time.Hour)
			began := time.Now()
			end := r.answer(paused, nil)
			r.same(end.Status, c.status)
			r.same(end.Outputs["caught"], c.caught)
			r.same(time.Since(began), c.took*time.Second)
		}
	}, withToil)
}

func TestWaitsSurviveRestarts(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: nap, timeout: 1s, rules: [{do: [{wait: {for: 30d}}, {wait: {until: "2000-03-01T14:00:00+14:00"}}]}]}`)
		napping := r.start("nap", nil)
		r.same(napping.WaitingUntil, "2000-01-31T00:00:00Z")
		r.restart(40 * 24 * time.Hour)
		until := r.expect(napping, runs.Waiting).WaitingUntil
		r.same(until, "2000-03-01T00:00:00Z")
		r.restart(time.Until(until) - time.Millisecond)
		r.expect(napping, runs.Waiting)
		r.pass(time.Millisecond)
		r.same(r.history(napping), "run.started wait.started wait.ended wait.started wait.ended run.completed")
	})
}

func TestWaitingForARun(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		waited := func(ctx context.Context, event func(runs.Result)) (time.Duration, runs.Status, error) {
			paused, began := r.start("ask", nil), time.Now()
			time.AfterFunc(3*time.Second, func() { event(paused) })
			result, err := r.Runs.Run(ctx, operator, paused.RunID, time.Hour)
			return time.Since(began) / time.Second, result.Status, err
		}
		all := func(results ...any) []any { return results }
		r.same(all(waited(r.ctx, func(runs.Result) {})), all(50, runs.Paused, nil))
		r.same(all(waited(r.ctx, func(paused runs.Result) { r.answer(paused, sayYes) })), all(3, runs.Completed, nil))
		ctx, leave := context.WithCancel(r.ctx)
		took, _, err := waited(ctx, func(runs.Result) { leave() })
		r.same(took, 3)
		r.refused(fault.Unavailable, err)
		r.same(all(waited(r.ctx, func(runs.Result) { r.Drain() })), all(3, runs.Paused, nil))
	})
}

func TestCancellingAndRetrying(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource, `{name: nap, rules: [{do: [{wait: {for: 1h}}]}]}`,
			`{name: needy, outputs: {n: {}}, rules: [{name: only, do: [{log: {message: once}}, {set: {n: "{{ vars.N }}"}}]}]}`)
		paused, napping := r.start("ask", nil), r.start("nap", nil)
		for _, run := range []runs.Result{paused, napping, paused} {
			r.check(errOf(r.Runs.Cancel(r.ctx, operator, run.RunID)))
		}
		r.pass(2 * time.Hour)
		r.refused(fault.Cancelled, errOf(r.submit(operator, paused, sayYes)))
		r.same(r.history(paused), "run.started form.opened form.closed run.cancelled")
		r.same(r.history(napping), "run.started wait.started run.cancelled")

		failed := r.start("needy", nil)
		r.same(failed.Status, runs.Failed)
		r.same(failed.Error.Code, "expression")
		r.same(failed.Error.Rule, "only")
		r.config.Vars = map[string]string{"N": "set"}
		r.restart(0)
		retried, err := r.Runs.Retry(r.ctx, operator, failed.RunID)
		r.check(err)
		r.same(retried.Outputs, values{"n": "set"})
		r.same(r.history(failed), "run.started log.written run.failed run.retried run.completed")
	})
}
