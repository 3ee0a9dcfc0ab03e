package services_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// refuses makes the calls with these texts fail for good, and the others give their text.
func (far *remote) refuses(texts ...string) {
	far.responds(func(_ context.Context, call effect.Call) (any, error) {
		if text, _ := call.Params["text"].(string); !slices.Contains(texts, text) {
			return text, nil
		}
		return nil, &effect.Error{Message: "refused", Permanent: true}
	})
}

// retry restarts the engine first, so that the run comes from its stored events alone.
func (r *rig) retry(run runs.Result, want runs.Status) runs.Result {
	r.t.Helper()
	r.restart(0)
	r.check(errOf(r.Runs.Retry(r.ctx, operator, run.RunID)))
	return r.expect(run, want)
}

func (r *rig) runSteps(name, actions string) runs.Result {
	r.t.Helper()
	r.publish(fmt.Sprintf(`{name: %s, outputs: {got: {}}, rules: [{do: %s}]}`, name, actions))
	return r.start(name, nil)
}

func TestAnIdempotencyKeyBelongsToItsAction(t *testing.T) {
	for name, actions := range map[string]string{
		"another action": `[{call: {text: charge}, when: vars.MODE == "charge"}, {call: {text: refund}}]`,
		"another item":   `[{each: {in: "['charge', 'refund']", as: x, do: [{call: {text: "{{ x }}"}, when: x == vars.MODE}]}}]`,
	} {
		t.Run(name, func(t *testing.T) {
			withRemote(t, func(_ *testing.T, r *rig, far *remote) {
				r.config.Vars = map[string]string{"MODE": "charge"}
				r.restart(0)
				far.refuses("charge")
				run := r.runSteps("pay", actions)
				r.config.Vars["MODE"] = "refund"
				r.retry(run, runs.Completed)
				r.heard(far, "0s:charge 0s:refund", 2)
			})
		})
	}
}

func TestAFailedSetLeavesNoWrites(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		run := r.runSteps("add", `[
			{set: {total: 1, list: "{{ lists.range(9) }}"}},
			{set: {total: "{{ total + 10 }}", list: "{{ list + [total] }}", x: "{{ vars.RATE }}"}},
			{set: {got: "{{ total }} {{ size(list) }}"}}]`)
		r.expect(run, runs.Failed)
		r.config.Vars = map[string]string{"RATE": "2"}
		r.same(r.retry(run, runs.Completed).Outputs["got"], "11 10")
	})
}

func TestARetryGoesBackToTheFailureThatLedToFail(t *testing.T) {
	const handler = `on_error: [{set: {n: "{{ n + 100 }}"}}, {fail: "No charge: {{ error.message }}"}]`
	for name, step := range map[string]string{
		"the action":  `{call: {text: hold}}, {call: {text: charge}, ` + handler + `}`,
		"in a block":  `{do: [{call: {text: hold}}, {call: {text: charge}}], ` + handler + `}`,
		"in a loop":   `{each: {in: "['hold', 'charge']", as: x, do: [{call: {text: "{{ x }}"}}]}, ` + handler + `}`,
		"in a callee": `{rule: {ruleset: inner}, ` + handler + `}`,
	} {
		t.Run(name, func(t *testing.T) {
			withRemote(t, func(_ *testing.T, r *rig, far *remote) {
				r.publish(`{name: inner, rules: [{do: [{call: {text: hold}}, {call: {text: charge}, on_error: [{fail: declined}]}]}]}`)
				far.refuses("charge")
				run := r.runSteps("pay", `[{set: {n: 1}}, `+step+`, {set: {got: "{{ string(n) }}"}}]`)
				r.retry(run, runs.Failed)
				far.refuses()
				r.same(r.retry(run, runs.Completed).Outputs["got"], "1")
				r.heard(far, "0s:hold 0s:charge 0s:charge 0s:charge", 2)
			})
		})
	}
	inBusyFolder(t, "stored in format 1", func(_ *testing.T, f busyFolder) {
		retried, err := f.Runs.Retry(f.ctx, operator, f.RunIDs["pay_or_fail"])
		f.check(err)
		f.same(retried.Outputs["receipt"], f.RunIDs["pay_or_fail"]+"-1")
	})
}

func TestAHandlerInALoopSaysWhatFollows(t *testing.T) {
	const loop = `[{set: {got: ""}}, {each: {in: "['a', 'b', 'c']", as: x, do: [
		{call: {text: "{{ x }}", into: reply}, on_error: [{%s: {}}]},
		{set: {got: "{{ got }}[{{ reply }}]"}}]}}, {set: {got: "{{ got }}."}}]`
	withRemote(t, func(t *testing.T, r *rig, far *remote) {
		far.refuses("b")
		for word, want := range map[string]string{"next": "[a][c].", "break": "[a].", "resume": "[a][][c]."} {
			if got := r.runSteps(word+"_it", fmt.Sprintf(loop, word)).Outputs["got"]; got != want {
				t.Errorf("%s gives %v, want %s", word, got, want)
			}
		}
		for actions, want := range map[string]string{
			fmt.Sprintf(loop, "continue"):            "use next for its next round, break to leave it, or resume",
			`[{next: {}}]`:                           "next stands only inside each or repeat",
			`[{human: {on_expire: [{resume: {}}]}}]`: "resume stands only in on_error",
			`[{call: {}, on_error: [{human: {on_expire: [{resume: {}}]}}, {stop: {}}]}]`: "resume stands only in on_error",
			`[{human: {on_expire: [{fail: x, on_error: [{resume: {}}]}]}}]`:              "cannot be resumed",
			`[{each: {in: "[1]", as: x, do: []}, on_error: [{break: {}}]}]`:              "break stands only inside",
		} {
			r.unpublishable(`{name: a, rules: [{do: `+actions+`}]}`, want)
		}
	})
}

func (r *rig) unpublishable(source, want string) {
	r.t.Helper()
	if _, err := r.Catalog.Publish(r.ctx, operator, sourceFiles(source)...); err == nil || !strings.Contains(r.json(fault.From(err)), want) {
		r.t.Errorf("publishing %s gives %v, want %q", source, err, want)
	}
}
