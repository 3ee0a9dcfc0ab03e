package services_test

import (
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const riskSource = `
name: risk
inputs: {percent: {type: number}, customer: {default: PRIVATE}, total: {type: number, default: 10}, note: {}}
rules:
  - name: large
    when: total > 5
    do:
      - check: {assert: percent <= 20, field: percent, message: "Too much for {{ customer }}", fix: PRIVATE, accept: {by: "role:finance", for: 90d}}
`

var (
	requester, acceptor = access.User("kim@example.com", "finance", access.AdminRole), access.User("lee@example.com", "finance", access.AdminRole)
	accepting           = values{"decision": "accept", "reason": "PRIVATE"}
)

func TestAnAcceptanceStandsForItsRuleAndValuesUntilItExpires(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(riskSource)
		first := r.startAs(requester, "risk", values{"percent": 30})
		r.refused(fault.Excluded, errOf(r.submit(requester, first, accepting)))
		r.refused(fault.NotAssignee, errOf(r.submit(operator, first, accepting)))
		r.refused(fault.Conflict, r.Runs.HandOver(r.ctx, acceptor, first.Form.URL, "other@example.com"))
		r.restart(time.Hour)
		r.check(errOf(r.submit(acceptor, first, accepting)))
		r.same(r.expect(first, runs.Completed).Decision, "allow")

		asks := func(p access.Principal, inputs values) bool { return r.startAs(p, "risk", inputs).Form != nil }
		r.same(asks(requester, values{"percent": 30, "note": "which the rule does not read"}), false)
		for _, other := range []values{{"percent": 31}, {"percent": 30, "customer": "b"}, {"percent": 30, "total": 11}} {
			r.same(asks(requester, other), true)
		}
		r.same(asks(acceptor, values{"percent": 30}), true)
		r.publish(strings.Replace(riskSource, "<= 20", "<= 21", 1))
		r.same(asks(requester, values{"percent": 30}), true)
		r.publish(riskSource + "  - {name: unrelated, do: [{stop: {}}]}")

		r.restart(89 * 24 * time.Hour)
		later := r.startAs(requester, "risk", values{"percent": "30.0"})
		f := later.Findings[0]
		r.same(later.Decision, "allow")
		r.same(f.Status, "accepted")
		r.same(f.AnsweredBy, acceptor.Email)
		r.same(f.AnsweredIn, first.RunID)
		r.pass(24 * time.Hour)
		r.same(asks(requester, values{"percent": 30}), true)
	})
}

func TestARefusalDeniesOnlyItsOwnRun(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(riskSource)
		run := r.start("risk", values{"percent": 30})
		r.check(errOf(r.submit(acceptor, run, values{"decision": "refuse"})))
		r.restart(0)
		r.same(r.expect(run, runs.Completed).Decision, "deny")
		r.same(r.history(run), "run.started finding.added form.opened form.submitted gate.decided run.completed")
		r.expect(r.start("risk", values{"percent": 30}), runs.Paused)
	})
}

func TestEventsTellOfAFindingButNotItsValues(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(riskSource)
		agent := r.agent(access.Grant{AllRulesets: true, Logs: access.Read})
		run := r.start("risk", values{"percent": 30})
		r.check(errOf(r.submit(acceptor, run, accepting)))
		r.start("risk", values{"percent": 30})
		var published strings.Builder
		for _, commit := range r.commits() {
			messages, err := r.Runs.Messages(r.ctx, commit)
			r.check(err)
			for _, message := range messages {
				published.Write(message.Data)
			}
		}
		for _, shown := range []string{r.json(r.events(agent, run)), published.String()} {
			if !strings.Contains(shown, `"severity":"error"`) || !strings.Contains(shown, `"decision":"allow"`) ||
				strings.Contains(shown, "PRIVATE") || strings.Contains(shown, run.Findings[0].Fingerprint) {
				t.Error(shown)
			}
		}
		r.same(strings.Contains(r.json(r.events(operator, run)), "Too much for PRIVATE"), true)
	})
}

func TestATablesFileIsPartOfItsVersion(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		publish := func(rate string) string {
			published, err := r.Catalog.Publish(r.ctx, operator,
				ruleset.File{Path: "rules/a.yaml", Content: []byte(`{name: a, outputs: {rate: {type: number}}, rules: [{do: [{human: {}}, {table: {csv: tables/t.csv, into: rate}}]}]}`)},
				ruleset.File{Path: "rules/tables/t.csv", Content: []byte("1 + 1;then\r\n3;0\r\n2;" + rate)})
			r.check(err)
			return published.Rulesets[0].Version
		}
		rate := func(run runs.Result) any { return r.answer(run, nil).Outputs["rate"] }
		old, paused := publish("0,1"), r.start("a", nil)
		publish("0,2")
		r.restart(0)
		r.same(rate(paused), 0.1)
		r.same(rate(r.start("a", nil)), 0.2)
		r.check(errOf(r.Catalog.Rollback(r.ctx, operator, "a", old)))
		r.restart(0)
		r.same(rate(r.start("a", nil)), 0.1)
		if trace := r.json(r.events(operator, paused)); !strings.Contains(trace, `"rows":[2]`) {
			t.Error(trace)
		}
	})
}

func TestErasingARunEndsItsAcceptance(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(riskSource)
		first := r.start("risk", values{"percent": 30})
		r.check(errOf(r.submit(acceptor, first, accepting)))
		r.expect(r.start("risk", values{"percent": 30}), runs.Completed)
		r.check(r.Runs.EraseRun(r.ctx, operator, first.RunID))
		r.expect(r.start("risk", values{"percent": 30}), runs.Paused)
	})
}
