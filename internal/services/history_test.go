package services_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
)

func TestARunsHistoryIsBounded(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, nil)
		r.publish(fmt.Sprintf(`
name: spin
rules:
  - do:
      - set: {pad: %s}
      - repeat: {max: 1000000000, until: "false", do: [{set: {big: "{{ now }}{{ pad }}"}}, {wait: {for: 1s}}]}
`, strings.Repeat("x", 200<<10)))
		spinning := r.start("spin", nil)
		r.pass(280 * time.Second)
		r.expect(spinning, runs.Waiting)
		r.refused(fault.TooLarge, r.Runs.AddLogEntry(r.ctx, operator, spinning.RunID, "info", "one more"))
		r.pass(time.Hour)
		r.same(r.expect(spinning, runs.Failed).Error.Message, "a run stores at most 250000 events and 64 MiB")
		r.refused(fault.TooLarge, errOf(r.Runs.Retry(r.ctx, operator, spinning.RunID)))
		stored := 0
		for _, c := range r.commits() {
			for _, event := range c.Events {
				stored += len(event.Data)
			}
		}
		if stored > run.MaxStoredBytes+1<<20 {
			t.Errorf("%d bytes were stored", stored)
		}
	})
}

// Allocations stand for time here, since they do not depend on the machine.
func TestAddingToAValueInALoopCostsInProportion(t *testing.T) {
	r := newRig(t, nil)
	for name, step := range map[string]string{"list": `"{{ acc + [x] }}"`, "text": `"{{ acc }}{{ x }}, "`, "secrets": `"{{ acc + [pin] }}"`} {
		first := map[bool]string{true: `""`, false: "[]"}[name == "text"]
		r.publish(fmt.Sprintf(`{name: %s, inputs: {n: {type: integer}, pin: {secret: true, default: "1"}}, outputs: {long: {type: boolean}}, rules: [{do: [
			{set: {acc: %s}}, {each: {in: lists.range(n), as: x, do: [{set: {acc: %s}}]}}, {set: {long: "{{ size(acc) >= n }}"}}]}]}`, name, first, step))
		small, large := allocated(func() { r.start(name, values{"n": 2000}) }), allocated(func() {
			r.same(r.start(name, values{"n": 20_000}).Outputs["long"], true)
		})
		if large > 20*small {
			t.Errorf("%s: 2,000 items allocate %d bytes, and 20,000 items %d", name, small, large)
		}
	}
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
