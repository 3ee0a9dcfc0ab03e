package services_test

import (
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
)

func TestPastTheLimitOfWaitersACallGetsTheResultSoFar(t *testing.T) {
	const limit, more = 512, 3 // half of what all callers may
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: ask, rules: [{do: [{human: {allow_agents: true}}]}]}`)
		for range 2 { // the first round must give its room back
			run, statuses := r.start("ask", nil), make(chan runs.Status, limit+more)
			for range limit + more {
				go func() {
					result, _ := r.Runs.Run(r.ctx, operator, run.RunID, time.Minute)
					statuses <- result.Status
				}()
			}
			r.pass(time.Second)
			r.answer(run, nil)
			counts := map[runs.Status]int{}
			for range limit + more {
				counts[<-statuses]++
			}
			r.same(counts, map[runs.Status]int{runs.Paused: more, runs.Completed: limit})
		}
	})
}
