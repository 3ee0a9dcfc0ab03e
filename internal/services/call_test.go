package services_test

import (
	"context"
	"testing"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
)

// A caller sends calls whose replies the test then writes, loses or leaves open.
type caller struct {
	*rig
	p access.Principal
}

func asCaller(t *testing.T, test func(caller)) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: pay, rules: [{do: [{human: {allow_agents: true, max_uses: 9}}]}]}`)
		test(caller{r, r.agent(access.Grant{AllRulesets: true, Tools: "*,actions"})})
	}, func(c *services.Config) { c.Actions = append(c.Actions, idleAction("charge")) })
}

func (c caller) send(request string, do func(context.Context) (runs.Result, error)) (runs.Result, *runs.Call) {
	c.t.Helper()
	ctx, call, err := c.Runs.BeginCall(c.ctx, c.p, request)
	c.check(err)
	result, err := do(ctx)
	c.check(err)
	return result, call
}

func (c caller) pay(ctx context.Context) (runs.Result, error) {
	return c.Runs.Start(ctx, c.p, runs.StartRequest{Ruleset: "pay"})
}

// pays sends a call, ends it, and returns its run's id.
func (c caller) pays(request string, replied bool) string {
	c.t.Helper()
	result, call := c.send(request, c.pay)
	call.End(replied)
	return result.RunID
}

// crash restarts the engine, which writes nothing more.
func (c caller) crash(downtime time.Duration) {
	c.refuseAppends(func(eventlog.Commit) error { return eventlog.ErrClosed })
	c.restart(downtime)
}

func TestACallJoinsOneWhoseReplyWasLostOnceWithinFiveMinutes(t *testing.T) {
	asCaller(t, func(c caller) {
		lost := c.pays("a", false)
		other := caller{c.rig, c.agent(access.Grant{AllRulesets: true})}
		c.same(other.pays("a", true) == lost, false)
		c.same(c.pays("b", true) == lost, false)
		c.pass(4 * time.Minute)
		c.same(c.pays("a", false), lost)
		c.restart(4 * time.Minute)
		c.same(c.pays("a", true), lost)
		again := c.pays("a", true)
		c.same(again == lost, false)
		c.same(c.pays("a", true) == again, false)

		lost = c.pays("a", false)
		c.pass(5*time.Minute + time.Second)
		c.same(c.pays("a", true) == lost, false)
	})
}

func TestIdenticalCallsUnderWayStayApart(t *testing.T) {
	asCaller(t, func(c caller) {
		first, firstCall := c.send("a", c.pay)
		second, secondCall := c.send("a", c.pay)
		c.same(first.RunID == second.RunID, false)
		firstCall.End(false)
		time.AfterFunc(time.Millisecond, func() { secondCall.End(false) }) // its resend comes first
		joined := map[string]bool{c.pays("a", true): true, c.pays("a", true): true}
		c.same(joined, map[string]bool{first.RunID: true, second.RunID: true})
	})
}

func TestACallJoinsOneThatACrashLeftWithoutAReply(t *testing.T) {
	asCaller(t, func(c caller) {
		c.pays("long ago", true)
		c.pass(time.Hour)
		slow, _ := c.send("slow", c.pay)
		replied := c.pays("replied", true)
		c.pass(time.Minute)
		sudden, _ := c.send("sudden", c.pay)
		late, _ := c.send("late", c.pay)
		c.answer(sudden, nil)
		c.crash(time.Minute)

		c.same(c.pays("slow", true), slow.RunID)
		c.same(c.pays("sudden", true), sudden.RunID)
		c.same(c.pays("replied", true) == replied, false)
		c.same(c.pays("slow", true) == slow.RunID, false)
		resent, _ := c.send("late", c.pay)
		c.crash(0)
		c.same(resent.RunID, late.RunID)
		c.same(c.pays("late", true), late.RunID)

		tooOld, _ := c.send("too old", c.pay)
		c.crash(5*time.Minute + time.Second)
		c.same(c.pays("too old", true) == tooOld.RunID, false)
	})
}

func TestAResentAnswerOrActionCountsOnce(t *testing.T) {
	asCaller(t, func(c caller) {
		paused := c.startAs(c.p, "pay", nil)
		c.answer(paused, nil)
		for request, do := range map[string]func(context.Context) (runs.Result, error){
			"answer": func(ctx context.Context) (runs.Result, error) {
				return c.Runs.Submit(ctx, c.p, paused.Form.URL, runs.Submission{})
			},
			"action": func(ctx context.Context) (runs.Result, error) { return c.Runs.Perform(ctx, c.p, "charge", nil) },
		} {
			first, _ := c.send(request, do)
			c.crash(0)
			second, call := c.send(request, do)
			call.End(true)
			third, call := c.send(request, do)
			call.End(true)
			c.sameFor(request, second.RunID, first.RunID)
			c.sameFor(request, third.RunID == first.RunID, false)
		}
	})
}

func TestCallsShareOneCommitAfterTheirReplies(t *testing.T) {
	asCaller(t, func(c caller) {
		c.pays("first", true)
		c.pass(time.Second)
		before := len(c.commits())
		for _, request := range []string{"a", "b", "c"} {
			c.pays(request, true)
		}
		c.pass(time.Second)
		c.same(len(c.commits())-before, 3+1)
	})
}
