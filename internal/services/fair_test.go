package services_test

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
)

const callOrSave = `
name: %s
inputs: {host: {}}
rules:
  - when: host == null
    do: [{save: {path: note.txt, content: hello}}]
    else: [{call: {text: "{{ host }}"}}]`

// silentUntil makes the calls to the host "silent" wait for a value from the channel.
func (far *remote) silentUntil() chan<- struct{} {
	answer := make(chan struct{})
	far.responds(func(ctx context.Context, call effect.Call) (any, error) {
		if call.Params["text"] == "silent" {
			select {
			case <-answer:
			case <-ctx.Done():
			}
		}
		return "ok", ctx.Err()
	})
	return answer
}

func (r *rig) calls(far *remote) int {
	r.pass(0)
	heard, _ := far.heard()
	return len(heard)
}

func TestOneTokensSlowEffectsLeaveRoomForOthers(t *testing.T) {
	t.Parallel()
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		answer, greedy := far.silentUntil(), r.agent(access.Grant{AllRulesets: true})
		for i, want := range []int{1024, 1792, 2048, 2048} { // of 4,096: a quarter of what is left for each, and half for all
			name := fmt.Sprint("slow", i)
			r.publish(fmt.Sprintf(callOrSave, name))
			r.startMany(greedy, name, values{"host": "silent"}, 1025)
			r.same(r.calls(far), want)
		}
		r.expect(r.start("slow0", nil), runs.Completed)
		timer := r.launchSteps("timer", ` [{wait: {for: 1s}}]`)
		r.pass(time.Second)
		r.expect(timer, runs.Completed)
		close(answer)
		r.same(r.calls(far), 4*1025)
	})
}

func TestRunsWaitInLineForTheirHostAndHoldNothingElse(t *testing.T) {
	t.Parallel()
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		r.config.Actions[0].Destination = func(call effect.Call) (string, int) { return expr.Text(call.Params["text"]), 4 }
		r.restart(0)
		r.publish(fmt.Sprintf(callOrSave, "ask"))
		answer, silent := far.silentUntil(), values{"host": "silent"}
		ended := r.startMany(operator, "ask", silent, 1100)
		r.same(r.calls(far), 3)
		r.expect(r.start("ask", nil), runs.Completed)
		r.expect(r.start("ask", values{"host": "another"}), runs.Completed)

		other := r.agent(access.Grant{AllRulesets: true})
		others := r.startMany(other, "ask", silent, 2)
		r.same(r.calls(far), 5) // the last slot was kept for it
		for range 8 {
			answer <- struct{}{}
			r.pass(0)
		}
		r.expect(others[0], runs.Completed)
		r.expect(others[1], runs.Completed)

		r.pass(time.Minute) // only those under way meanwhile run out of time
		close(answer)
		r.pass(0)
		ends := map[runs.Status]int{}
		for _, run := range ended {
			result, err := r.Runs.Run(r.ctx, operator, run.RunID, 0)
			r.check(err)
			ends[result.Status]++
		}
		r.same(ends, map[runs.Status]int{runs.Completed: 1094, runs.TimedOut: 6})
	})
}

// A countingLog counts the rows of the due view that are read.
type countingLog struct {
	eventlog.Log
	rows *atomic.Int64
}

type countingCursor struct {
	eventlog.Cursor
	rows *atomic.Int64
}

func (l countingLog) View(ctx context.Context, view string, read func(eventlog.Cursor) error) error {
	return l.Log.View(ctx, view, func(rows eventlog.Cursor) error {
		if view == "due" {
			rows = countingCursor{rows, l.rows}
		}
		return read(rows)
	})
}

func (c countingCursor) Next() (k, v []byte) {
	c.rows.Add(1)
	return c.Cursor.Next()
}

func TestWakingReadsNoneOfTheBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var rows atomic.Int64
		store, err := eventlog.Open(t.TempDir()+"/log", datadir.Index)
		if err != nil {
			t.Fatal(err)
		}
		far := new(remote)
		r := openOn(t, services.Config{Actions: far.actions()}.WithLog(countingLog{store, &rows}))
		defer close(far.silentUntil())
		r.publish(fmt.Sprintf(callOrSave, "ask"))
		r.startMany(operator, "ask", values{"host": "silent"}, 500)
		timer := r.launchSteps("timer", ` [{each: {in: "lists.range(20)", as: i, do: [{wait: {for: 1s}}]}}]`)
		r.pass(time.Second)
		rows.Store(0)
		r.pass(19 * time.Second)
		r.expect(timer, runs.Completed)
		if n := rows.Load(); n > 100 {
			t.Errorf("19 timers read %d rows", n)
		}
	})
}

// On the real clock, since the fake one stands still while a decision computes. Each heavy run takes many times
// as long as the others' whole cycle, so the order of their ends says whether those had to wait.
func TestHeavyRunsOfOneTokenLeaveOthersTheirTurn(t *testing.T) {
	r := newRig(t, nil)
	r.publish(askSource, `{name: timer, rules: [{do: [{wait: {for: 10ms}}]}]}`, `
name: heavy
timeout: 1h
rules: [{do: [{repeat: {max: 50000, until: "lists.range(1000).exists(a, lists.range(100).exists(b, a + b < 0))", do: [{set: {x: 1}}]}}]}]`)
	greedy := r.agent(access.Grant{AllRulesets: true})
	heavy := r.startMany(greedy, "heavy", nil, 300)
	for _, p := range []access.Principal{operator, greedy} {
		timer := r.startAs(p, "timer", nil)
		r.check(errOf(r.Runs.Run(r.ctx, p, timer.RunID, time.Minute)))
		r.expect(timer, runs.Completed)
		r.same(r.answer(r.expect(r.startAs(p, "ask", nil), runs.Paused), sayYes).Status, runs.Completed)
	}
	stretches := 0
	for _, c := range r.commits() {
		if c.Version > 1 && c.Events[len(c.Events)-1].Type == "run.yielded" {
			stretches++
		}
	}
	if stretches >= len(heavy)/2 {
		t.Errorf("the others waited for %d stretches of the heavy runs", stretches)
	}
	r.check(errOf(r.Runs.Cancel(r.ctx, operator, heavy[len(heavy)-1].RunID)))
}
