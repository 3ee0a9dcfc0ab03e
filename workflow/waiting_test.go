package workflow_test

import (
	"testing"
	"time"

	"github.com/fermata/fermata/workflow"
)

func TestPastTheLimitOfWaitersACallGetsTheResultSoFar(t *testing.T) {
	const limit, more = 512, 3 // half of what all callers may
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: ask, rules: [{do: [{human: {allow_agents: true}}]}]}`)
		for range 2 { // the first round must give its room back
			run, statuses := r.start("ask", nil), make(chan workflow.Status, limit+more)
			for range limit + more {
				go func() {
					result, _ := r.Run(r.ctx, operator, run.RunID, time.Minute)
					statuses <- result.Status
				}()
			}
			r.pass(time.Second)
			r.answer(run, nil)
			counts := map[workflow.Status]int{}
			for range limit + more {
				counts[<-statuses]++
			}
			r.same(counts, map[workflow.Status]int{workflow.Paused: more, workflow.Completed: limit})
		}
	})
}
