package services_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// onTwoNodes is part of the suite that [TestTheSuitePassesOnThreeReplicas] runs. Both nodes have far's action, call.
func onTwoNodes(t *testing.T, test func(a, b *rig, far *remote)) {
	if *clusterURL == "" {
		t.Skip("skipped: part of the soak TestTheSuitePassesOnThreeReplicas")
	}
	site, far := newSite(t), new(remote)
	withCall := func(c *services.Config) {
		c.Actions = []effect.Action{{EffectSpec: ruleset.EffectSpec{Name: "call"}, Perform: far.perform}}
	}
	synctest.Test(t, func(t *testing.T) {
		a, b := site.newRig(t, sameKey, withCall), site.newRig(t, sameKey, withCall)
		a.publish(askSource, `{name: calls, timeout: 5m, outputs: {got: {type: integer}}, rules: [{do: [{call: {into: got}}]}]}`)
		test(a, b, far)
	})
}

func (r *rig) startCalls() runs.Result {
	r.t.Helper()
	started, err := r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "calls", NoWait: true})
	r.check(err)
	r.pass(0)
	return started
}

func TestALongEffectStaysWithItsNode(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, far *remote) {
		far.responds(func(context.Context, effect.Call) (any, error) {
			time.Sleep(40 * time.Second)
			return 1, nil
		})
		ended, err := b.Runs.Run(b.ctx, operator, a.startCalls().RunID, 50*time.Second)
		b.check(err)
		b.same(ended.Status, runs.Completed)
		b.same(len(far.calls), 1)
		b.same(time.Since(far.times[0]), 40*time.Second)
	})
}

func TestAnotherNodeTakesOverAnEffectAndTheLateResultIsRefused(t *testing.T) {
	onTwoNodes(t, func(a, _ *rig, far *remote) {
		var attempts atomic.Int32
		far.responds(func(context.Context, effect.Call) (any, error) {
			attempt := attempts.Add(1)
			time.Sleep(time.Duration(attempt*attempt) * 4 * time.Second)
			return attempt, nil
		})
		run := a.startCalls()
		// The first node's result is on its way until the second has begun.
		a.refuseAppends(func(eventlog.Commit) error { return errDiskFull })
		a.pass(12 * time.Second)
		a.refuseAppends(func(eventlog.Commit) error { return nil })
		a.pass(time.Minute)
		calls, keys := far.heard()
		a.same(a.expect(run, runs.Completed).Outputs, values{"got": 2})
		a.same(calls, []string{"0s:", "9s:"})
		a.same(keys, 1)
	})
}

func TestCancellingStopsAnEffectOnAnotherNode(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, far *remote) {
		stopped := far.hangs()
		b.check(errOf(b.Runs.Cancel(b.ctx, operator, a.startCalls().RunID)))
		b.pass(0)
		b.same(len(stopped), 1)
	})
}

func TestTimersAndSchedulesFireOnceAndOutliveTheirNode(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, _ *remote) {
		a.publish(`{name: hourly, triggers: [{cron: {at: "0 * * * *"}}]}`)
		early, late := a.start("ask", values{"life": "1h"}), a.start("ask", values{"life": "3h"})
		a.pass(150 * time.Minute)
		a.check(a.Close())
		b.pass(time.Hour)
		for _, run := range []runs.Result{early, late} {
			b.same(strings.Count(b.history(b.expect(run, runs.Expired)), "form.expired"), 1)
		}
		ticks, err := b.Runs.List(b.ctx, operator, runs.RunFilter{Ruleset: "hourly"})
		b.check(err)
		b.same(len(ticks.Runs), 3)
	})
}

func TestWatchersHearOfOtherNodesChanges(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, _ *remote) {
		p, paused := a.agent(access.Grant{AllRulesets: true}), a.start("ask", nil)
		b.pass(0)
		valid, cancel := b.Identity.WhileValid(b.ctx, p)
		defer cancel()
		answered, release := b.Runs.RunChanged(paused.RunID)
		defer release()
		for _, step := range []struct {
			heard  <-chan struct{}
			change func()
		}{
			{answered, func() { a.answer(paused, sayYes) }},
			{b.Catalog.Changed(), func() { a.publish(`{name: another}`) }},
			{b.Files.Changed(), func() { a.check(a.saveFile(operator, files.Storage, "a", "text")) }},
			{valid.Done(), func() { a.check(errOf(a.Identity.RevokeToken(a.ctx, operator, p.ID))) }},
		} {
			b.pass(0)
			select {
			case <-step.heard:
				b.t.Fatal("a watcher was woken before its change")
			default:
			}
			step.change()
			<-step.heard
		}
		b.refused(fault.Unauthorized, errOf(b.Identity.Self(b.ctx, p)))
	})
}
