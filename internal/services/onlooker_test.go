package services_test

import (
	"strings"
	"testing"

	"github.com/fermata/fermata/workflow/access"
)

func TestAnothersRunShowsOnlyExposedValues(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(`
name: review
inputs: {salary: {}, broken: {type: boolean}}
outputs: {band: {}, pay: {}}
expose: [band]
rules:
  - do:
      - set: {band: high, pay: "{{ salary }}"}
      - check: {assert: "false", severity: info, message: "{{ salary }} is a lot"}
      - {fail: "{{ salary }} is too much", when: broken == true}
`)
		starter := r.agent(access.Grant{AllRulesets: true})
		onlooker := r.agent(access.Grant{AllRulesets: true, Logs: access.Read})
		for _, broken := range []bool{false, true} {
			own := r.startAs(starter, "review", values{"salary": "PRIVATE", "broken": broken})
			again, err := r.Runs.Run(r.ctx, starter, own.RunID, 0)
			r.check(err)
			r.same(again, own)
			seen, err := r.Runs.Run(r.ctx, onlooker, own.RunID, 0)
			r.check(err)
			detail, err := r.Runs.RunDetail(r.ctx, onlooker, own.RunID)
			r.check(err)
			if shown := r.json([]any{seen, detail}); strings.Contains(shown, "PRIVATE") || !strings.Contains(r.json(own), "PRIVATE") {
				t.Errorf("the starter sees %s, and another token %s", r.json(own), shown)
			}
			if r.same(seen.Findings[0].Severity, "info"); !broken {
				r.same(seen.Outputs, values{"band": "high"})
			}
		}
	})
}
