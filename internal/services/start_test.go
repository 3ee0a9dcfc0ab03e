package services_test

import (
	"strings"
	"sync"
	"testing"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func TestARepeatedStartReturnsTheCurrentResult(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(askSource)
		request := runs.StartRequest{Ruleset: "ask", IdempotencyKey: "k", Inputs: values{"note": "n"}}
		results := make([]runs.Result, 10)
		var racers sync.WaitGroup
		for i := range results {
			racers.Go(func() { results[i], _ = r.Runs.Start(r.ctx, operator, request) })
		}
		racers.Wait()
		r.same(len(r.allRuns(operator, runs.RunFilter{})), 1)
		for _, result := range results {
			r.same(result, results[0])
		}
		done := r.answer(results[0], sayYes)

		theirs, err := r.Runs.Start(r.ctx, r.agent(access.Grant{AllRulesets: true}), request)
		if r.check(err); theirs.RunID == done.RunID {
			t.Error("two callers share a key")
		}
		r.check(r.Catalog.DeleteRuleset(r.ctx, operator, "ask"))
		r.restart(0)
		again, err := r.Runs.Start(r.ctx, operator, request)
		r.check(err)
		r.same(again, done)
		request.Inputs = nil
		r.refused(fault.KeyReused, errOf(r.Runs.Start(r.ctx, operator, request)))
	})
}

func TestAKeyedStartJoinsAnyonesRun(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: once, key: "{{ order }}", inputs: {order: {type: number}, note: {}}, rules: [{do: [{human: {}}]}]}`)
		first := r.start("once", values{"order": 7})
		reader, stranger := r.agent(access.Grant{AllRulesets: true, Logs: access.Read}), r.agent(access.Grant{AllRulesets: true})
		joined := r.startAs(reader, "once", values{"order": "7.0", "note": "other"})
		r.same(joined.RunID, first.RunID)
		r.same(joined.Form.URL, "")
		r.refused(fault.Conflict, errOf(r.Runs.Start(r.ctx, stranger, runs.StartRequest{Ruleset: "once", Inputs: values{"order": 7}})))
		r.refused(fault.InvalidValues, errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "once"})))
		r.start("once", values{"order": 8})
		r.same(len(r.allRuns(operator, runs.RunFilter{})), 2)
	})
}

func TestARepeatedSubmissionCountsOnce(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		link := r.start("ask", values{"uses": 2}).Form.URL
		for _, id := range []string{"first", "later"} {
			s := runs.Submission{ID: id, Values: values{"word": id}}
			result, err := r.Runs.Submit(r.ctx, operator, link, s)
			r.check(err)
			r.restart(0)
			before := len(r.commits())
			again, err := r.Runs.Submit(r.ctx, operator, link, s)
			r.check(err)
			r.same(again, result)
			r.same(len(r.commits()), before)
			r.refused(fault.KeyReused, errOf(r.Runs.Submit(r.ctx, operator, link, runs.Submission{ID: id, Values: sayYes})))
		}
		r.refused(fault.UsedUp, errOf(r.Runs.Submit(r.ctx, linkHolder, link, runs.Submission{ID: "first", Values: values{"word": "first"}})))
	})
}

func TestARefusalStoresNothingAndUsesNothingUp(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource, `{name: helper, internal: true}`, `{name: off}`)
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "off", false)))
		agent, paused := r.agent(access.Grant{AllRulesets: true}), r.start("ask", values{"agents": false})
		before, long := len(r.commits()), strings.Repeat("k", 1025)
		for code, requests := range map[fault.Code][]runs.StartRequest{
			fault.NotFound:      {{Ruleset: "aks"}, {}},
			fault.Forbidden:     {{Ruleset: "helper"}},
			fault.Disabled:      {{Ruleset: "off"}},
			fault.TooLarge:      {{Ruleset: "ask", IdempotencyKey: long}},
			fault.InvalidValues: {{Ruleset: "ask", Inputs: values{"uses": 1.5}}, {Ruleset: "ask", Inputs: values{"x": 1}}, {Ruleset: "ask", Inputs: values{"note": r.t.Name}}},
		} {
			for _, request := range requests {
				r.refused(code, errOf(r.Runs.Start(r.ctx, operator, request)))
			}
		}
		r.same(len(r.refused(fault.InvalidValues, errOf(r.submit(operator, paused, values{"wrod": "x"}))).Fields), 2)
		r.refused(fault.AgentsNotAllowed, errOf(r.submit(agent, paused, sayYes)))
		r.refused(fault.TooLarge, errOf(r.Runs.Submit(r.ctx, operator, paused.Form.URL, runs.Submission{ID: long, Values: sayYes})))
		r.refused(fault.InvalidRuleset, errOf(r.Catalog.Publish(r.ctx, operator, sourceFiles(`{name: good}`, `{name: bad, rules: [{when: nope}]}`)...)))
		r.refused(fault.Conflict, errOf(r.Runs.Retry(r.ctx, operator, paused.RunID)))
		r.refused(fault.InvalidValues, r.Runs.AddLogEntry(r.ctx, operator, paused.RunID, "loud", "x"))

		r.refuseAppends(func(eventlog.Commit) error { return errDiskFull })
		r.refused(fault.Unavailable, errOf(r.submit(operator, paused, sayYes)))
		r.refused(fault.Unavailable, errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "ask"})))
		r.same(r.expect(paused, runs.Paused), paused)
		r.same(len(r.commits()), before)
		r.refuseAppends(func(eventlog.Commit) error { return nil })
		r.same(r.answer(paused, sayYes).Status, runs.Completed)
	})
}
