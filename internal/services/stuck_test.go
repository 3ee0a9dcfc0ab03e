package services_test

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// startMany starts runs at once, and waits for none of them.
func (r *rig) startMany(p access.Principal, name string, inputs values, n int) []runs.Result {
	r.t.Helper()
	ended, errs := make([]runs.Result, n), make([]error, n)
	var starts sync.WaitGroup
	for i := range n {
		starts.Go(func() {
			ended[i], errs[i] = r.Runs.Start(r.ctx, p, runs.StartRequest{Ruleset: name, Inputs: inputs, NoWait: true})
		})
	}
	starts.Wait()
	r.check(errors.Join(errs...))
	return ended
}

// stuck lists the stuck runs, over several pages.
func (r *rig) stuck(p access.Principal) (all []runs.RunSummary) {
	r.t.Helper()
	for filter := (runs.RunFilter{Status: runs.Stuck, Page: journal.Page{Limit: 100}}); ; {
		page, err := r.Runs.List(r.ctx, p, filter)
		r.check(err)
		if all, filter.Cursor = append(all, page.Runs...), page.NextCursor; filter.Cursor == "" {
			return all
		}
	}
}

const needsCall = `
name: later
inputs: {pin: {secret: true}}
rules: [{do: [{wait: {for: 1m}}, {call: {}}]}]`

func TestRunsThatCannotLoadBackOffAloneAndGoOnOnceTheyCan(t *testing.T) {
	const many = 260
	withRemote(t, func(_ *testing.T, r *rig, _ *remote) {
		r.publish(needsCall)
		ended, actions := r.startMany(operator, "later", nil, many), r.config.Actions
		r.config.Actions = nil
		r.restart(time.Hour)

		timer := r.launchSteps("timer", ` [{wait: {for: 1s}}]`)
		r.pass(time.Second)
		r.expect(timer, runs.Completed)
		census, err := r.Console.Census(r.ctx)
		r.check(err)
		r.same(census.Stuck, many)
		r.same(len(r.stuck(operator)), many)
		r.same(len(r.stuck(r.agent(access.Grant{AllRulesets: true}))), 0)

		r.config.Actions = actions
		r.restart(0)
		r.same(r.expect(ended[0], runs.Completed).Stuck, "")
		r.same(len(r.stuck(operator)), 0)
	})
}

func TestAStuckRunIsReadCancelledAndErasedWithoutItsRuleset(t *testing.T) {
	withRemote(t, func(t *testing.T, r *rig, _ *remote) {
		r.publish(needsCall)
		agent := r.agent(access.Grant{AllRulesets: true})
		run := r.startAs(agent, "later", values{"pin": "8675309"})
		r.config.Actions = nil
		r.restart(time.Hour)

		census, err := r.Console.Census(r.ctx)
		r.check(err)
		r.same(census.OutOfService, 1)
		if _, err := r.Runs.Start(r.ctx, agent, runs.StartRequest{Ruleset: "later"}); !strings.Contains(fmt.Sprint(err), "out of service") {
			t.Errorf("a start gives %v", err)
		}

		own, err := r.Runs.Run(r.ctx, agent, run.RunID, 0)
		r.check(err)
		cause, told := strings.CutPrefix(r.expect(run, runs.Waiting).Stuck, own.Stuck)
		if own.Stuck == "" || !told || !strings.Contains(cause, "call") {
			t.Errorf("its starter is told %q, and an administrator also %q", own.Stuck, cause)
		}
		list, err := r.Runs.List(r.ctx, agent, runs.RunFilter{})
		r.check(err)
		r.same(list.Runs[0].Stuck, own.Stuck)

		detail, err := r.Runs.RunDetail(r.ctx, operator, run.RunID)
		r.check(err)
		outline, err := r.Runs.RunOutline(r.ctx, operator, run.RunID)
		r.check(err)
		r.same(outline.Stuck, detail.Stuck)
		shown := []any{detail, outline, r.events(operator, run)}
		r.check(r.Runs.Timeline(r.ctx, operator, run.RunID, 1, func(entry runs.TimelineEntry) bool {
			shown = append(shown, entry.Event, entry.Read)
			return true
		}))
		if text := r.json(shown); strings.Contains(text, "8675309") {
			t.Errorf("the secret input is shown: %s", text)
		}

		r.check(errOf(r.Runs.Cancel(r.ctx, agent, run.RunID)))
		r.same(r.expect(run, runs.Cancelled).Stuck, "")
		r.same(len(r.stuck(operator)), 0)
		r.check(r.Runs.EraseRun(r.ctx, operator, run.RunID))
		r.refused(fault.NotFound, errOf(r.Runs.Run(r.ctx, operator, run.RunID, 0)))
	})
}

func TestARunWhoseCommitsFailIsStuckUntilOneSucceeds(t *testing.T) {
	for _, steps := range []string{` [{wait: {for: 1s}}]`, ` [{call: {}}]`} {
		withRemote(t, func(t *testing.T, r *rig, _ *remote) {
			full := func(c eventlog.Commit) error {
				if c.Version > 1 && strings.HasPrefix(c.Stream, "run/") {
					return errors.New("the disk is full")
				}
				return nil
			}
			r.refuseAppends(full)
			run := r.launchSteps("pay", steps)
			r.pass(2 * time.Second)
			if stuck := r.stuck(operator); len(stuck) != 1 || !strings.Contains(stuck[0].Stuck, "the disk is full") {
				t.Errorf("the stuck runs are %+v", stuck)
			}
			r.refuseAppends(func(eventlog.Commit) error { return nil })
			r.pass(time.Minute)
			r.same(r.expect(run, runs.Completed).Stuck, "")
			r.same(len(r.stuck(operator)), 0)
		})
	}
}
