package services_test

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// openOn opens an engine on the log that its configuration already has.
func openOn(t *testing.T, config services.Config) *rig {
	t.Helper()
	config.Dir, config.Key, config.Logger = t.TempDir(), make([]byte, 32), slog.New(slog.NewTextHandler(t.Output(), nil))
	r := &rig{t: t, ctx: t.Context()}
	var err error
	r.All, err = services.Open(r.ctx, config)
	r.check(err)
	t.Cleanup(func() { r.check(r.Close()) })
	return r
}

func (far *remote) actions() []effect.Action {
	spec := ruleset.EffectSpec{Name: "call", Params: forms.Fields{{Name: "text", Type: forms.Text}}}
	return []effect.Action{{EffectSpec: spec, Perform: far.perform}}
}

// An oddNode is one node's handle on a shared log, with the faults that a test gives it.
type oddNode struct {
	eventlog.Log
	// writes may change or refuse a commit.
	writes atomic.Pointer[func(*eventlog.Commit) error]
	// read is called after the node has read a stream to its end.
	read atomic.Pointer[func(stream string)]
	// viewed is called after it has read a view.
	viewed atomic.Pointer[func(view string)]
	// blindSince hides the commits after it from the reads that are as of an earlier time.
	blindSince atomic.Pointer[time.Time]
}

func (n *oddNode) Append(ctx context.Context, c eventlog.Commit) error {
	if writes := n.writes.Load(); writes != nil {
		if err := (*writes)(&c); err != nil {
			return err
		}
	}
	return n.Log.Append(ctx, c)
}

func (n *oddNode) Load(ctx context.Context, stream string, after uint64, limit int) ([]eventlog.Commit, error) {
	commits, err := n.Log.Load(ctx, stream, after, limit)
	if since := n.blindSince.Load(); since != nil && eventlog.Cutoff(ctx).Before(*since) && len(commits) > 0 {
		if commits = commits[:1]; !commits[0].Time.Before(*since) {
			commits = nil
		}
	}
	if read := n.read.Load(); read != nil && len(commits) == 0 {
		(*read)(stream)
	}
	return commits, err
}

func (n *oddNode) View(ctx context.Context, view string, read func(eventlog.Cursor) error) error {
	err := n.Log.View(ctx, view, read)
	if viewed := n.viewed.Load(); viewed != nil {
		(*viewed)(view)
	}
	return err
}

// stallsAfterCatalog holds up the node once, when it next has read the catalog.
func (n *oddNode) stallsAfterCatalog(d time.Duration) {
	var done atomic.Bool
	n.read.Store(new(func(stream string) {
		if strings.HasPrefix(stream, "catalog") && done.CompareAndSwap(false, true) {
			time.Sleep(d)
		}
	}))
}

// noObjects is an object store for tests that keep no files.
type noObjects struct{ blob.Objects }

func (noObjects) ListObjects(context.Context) (_, _ []string, _ error) { return nil, nil, nil }

// onNodes gives a test a way to add nodes to one log, on the fake clock.
func onNodes(t *testing.T, test func(t *testing.T, join func(...effect.Action) (*rig, *oddNode))) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		shared := logtest.NewHostile(1, datadir.Index)
		test(t, func(actions ...effect.Action) (*rig, *oddNode) {
			n := &oddNode{Log: shared.Reopen()}
			return openOn(t, services.Config{Actions: actions}.WithCluster(n, noObjects{})), n
		})
	})
}

func TestANodeTakesUpTheTimersAndEffectsOfOneThatIsCutOff(t *testing.T) {
	onNodes(t, func(_ *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		far := new(remote)
		far.gives("ok", nil)
		a, aLog := join(far.actions()...)
		b, _ := join(far.actions()...)
		aLog.writes.Store(new(func(c *eventlog.Commit) error {
			if c.Version > 1 && strings.HasPrefix(c.Stream, "run/") {
				return errors.New("cut off")
			}
			return nil
		}))
		timer, call := a.launchSteps("timer", ` [{wait: {for: 1s}}]`), a.launchSteps("caller", ` [{call: {}}]`)
		b.pass(time.Second)
		b.expect(timer, runs.Completed)
		b.expect(call, runs.Completed)
		b.pass(time.Second)
		a.same(len(a.stuck(operator)), 0)
	})
}

func TestAClockThatIsBehindDoesNotMakeAnEffectRunTwice(t *testing.T) {
	onNodes(t, func(t *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		far := new(remote)
		far.hangs()
		a, aLog := join(far.actions()...)
		b, bLog := join(far.actions()...)
		claimed := make(chan struct{})
		bLog.writes.Store(new(func(*eventlog.Commit) error { // the first claim must be the slow node's
			<-claimed
			return t.Context().Err()
		}))
		aLog.writes.Store(new(func(c *eventlog.Commit) error { // its claims have run out as it makes them
			if len(c.Events) == 0 || c.Events[0].Type != "effect.claimed" {
				return nil
			}
			var claim, summary values
			if err := errors.Join(json.Unmarshal(c.Events[0].Data, &claim), json.Unmarshal(c.Summary, &summary)); err != nil {
				return err
			}
			until := time.Now().Add(-time.Second)
			claim["until"], summary["d"] = until, values{"1": until.UnixMilli()}
			c.Events, c.Summary = []eventlog.Event{{Type: c.Events[0].Type, Data: []byte(b.json(claim))}}, []byte(b.json(summary))
			return nil
		}))
		a.launchSteps("pay", ` [{call: {text: a}}]`)
		synctest.Wait()
		close(claimed)
		a.pass(16 * time.Second)
		a.heard(far, "0s:a", 1)

		aLog.writes.Store(new(func(*eventlog.Commit) error { return errors.New("cut off") }))
		b.pass(10 * time.Second)
		b.heard(far, "0s:a 24s:a", 1)
	})
}

func (r *rig) runsOf(name string) []runs.RunSummary {
	r.t.Helper()
	page, err := r.Runs.List(r.ctx, operator, runs.RunFilter{Ruleset: name})
	r.check(err)
	return page.Runs
}

func TestACronTimeStartsOneRunThoughItsKeyReadsTheClock(t *testing.T) {
	onNodes(t, func(_ *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		a, aLog := join()
		a.publish(`{name: report, key: "{{ at }}", inputs: {at: {}}, triggers: [{cron: {at: "@hourly", inputs: {at: "{{ now }}"}}}]}`)
		b, bLog := join()
		a.pass(59*time.Minute + 59*time.Second)
		aLog.stallsAfterCatalog(time.Second)
		bLog.stallsAfterCatalog(2 * time.Second)
		a.pass(time.Minute)
		b.same(len(b.runsOf("report")), 1)
	})
}

func TestACronTimeStartsTheVersionThatHadTheTrigger(t *testing.T) {
	onNodes(t, func(_ *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		a, aLog := join()
		a.publish(scheduled(`{at: "@hourly", inputs: {tag: old}}`))
		a.pass(59*time.Minute + 59*time.Second)
		aLog.stallsAfterCatalog(10 * time.Second)
		a.pass(2 * time.Second)
		a.publish(strings.Replace(strings.Split(scheduled(), "triggers")[0], "{{ tag }}", "{{ tag }} new", 1))
		a.pass(2 * time.Hour)
		a.reported("01:00old")
	})
}

func TestACronTimeThatComesAfterDisablingStartsNothing(t *testing.T) {
	onNodes(t, func(_ *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		a, aLog := join()
		a.publish(scheduled(`{at: "* * * * *", inputs: {tag: "-for-{{ now.getMinutes() }}"}}`))
		a.pass(59 * time.Second)
		aLog.stallsAfterCatalog(90 * time.Second)
		a.pass(2 * time.Second)
		a.check(errOf(a.Catalog.SetEnabled(a.ctx, operator, "report", false)))
		a.pass(time.Hour)
		a.reported("00:02-for-1") // that start was under way
	})
}

func TestANodeThatCannotLoadARulesetLeavesItsScheduleToTheOthers(t *testing.T) {
	onNodes(t, func(_ *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		far := new(remote)
		far.gives("ok", nil)
		a, _ := join(far.actions()...)
		a.publish(`{name: report, triggers: [{cron: {at: "@hourly"}}], rules: [{do: [{call: {}}]}]}`)
		a.pass(time.Minute)
		join()
		a.pass(2 * time.Hour)
		a.heard(far, "0s: 1h0m0s:", 2)
	})
}

func TestAScheduleThatCannotBeStoredHoldsUpNoOther(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.refuseAppends(func(c eventlog.Commit) error {
			if strings.HasPrefix(c.Stream, "schedule/broken") {
				return errors.New("damaged")
			}
			return nil
		})
		r.publish(scheduled(`{at: "* * * * *"}`), `{name: broken, triggers: [`+strings.Repeat(`{cron: {at: "@yearly"}},`, 40)+`]}`)
		r.pass(time.Minute)
		r.reported("00:01")
	})
}

func TestAnAnswerIsNotCalledLateOnACopyThatLacksTheExtension(t *testing.T) {
	onNodes(t, func(_ *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		a, _ := join()
		a.publish(`{name: ask, rules: [{do: [{human: {expires_in: 1m, allow_agents: true}}]}]}`)
		b, bLog := join()
		paused := a.start("ask", nil)
		longCall := eventlog.AsOf(b.ctx, time.Now()) // its body takes a while to arrive
		a.pass(59 * time.Second)
		bLog.blindSince.Store(new(time.Now()))
		a.check(errOf(a.Runs.Extend(a.ctx, operator, paused.Form.URL, "1h")))
		a.pass(1500 * time.Millisecond)
		b.check(errOf(b.Runs.Submit(longCall, operator, paused.Form.URL, runs.Submission{})))
		a.expect(paused, runs.Completed)
	})
}

func TestRetentionSparesARunThatANodeWithASlowClockRetried(t *testing.T) {
	onNodes(t, func(_ *testing.T, join func(...effect.Action) (*rig, *oddNode)) {
		far := new(remote)
		far.gives(nil, errors.New("refused"))
		a, aLog := join(far.actions()...)
		run := a.launchSteps("pay", ` [{call: {}}, {wait: {for: 30d}}]`)
		a.pass(time.Hour)
		a.expect(run, runs.Failed)
		far.gives("ok", nil)
		b, bLog := join(far.actions()...)
		bLog.writes.Store(new(func(c *eventlog.Commit) error { //nolint:unparam // the hook's signature
			c.Time = c.Time.Add(-2 * time.Hour)
			return nil
		}))
		// The retry comes after retention has listed the run, and before it reads it.
		var once atomic.Bool
		aLog.viewed.Store(new(func(view string) {
			if view == "runs" && once.CompareAndSwap(false, true) {
				b.check(errOf(b.Runs.Retry(b.ctx, operator, run.RunID)))
			}
		}))
		tidying, stop := context.WithTimeout(a.ctx, 90*time.Second)
		defer stop()
		a.Upkeep.Tidy(tidying, 10*time.Minute)
		a.expect(run, runs.Waiting)
	})
}
