package mcp

import (
	"strings"
	"testing"

	"github.com/fermata/fermata/workflow/access"
)

const rateTable = `
name: rate
inputs: {tier: {type: string, default: gold}}
outputs: {terms: {type: object}}
rules: [{name: look_up, do: [{table: {csv: rates.csv, into: terms}}]}]`

func TestAProposalTellsWhatToDoNext(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a := s.agent(access.Grant{AllRulesets: true, Tools: "authoring"})
	same(t, strings.Contains(a.InitializeResult().Instructions, "propose_ruleset"), true)
	same(t, strings.Contains(s.agent(access.Grant{}).InitializeResult().Instructions, "propose_ruleset"), false)

	a.call("propose_ruleset", `{"rationale": "New.", "content": %q}`, rateTable).
		has("status", "invalid").says("propose again").says("rates.csv")
	id := a.call("propose_ruleset",
		`{"rationale": "New.", "files": [{"path": "rate.yaml", "content": %q}, {"path": "rates.csv", "content": `+
			`"tier,then.rate\ngold,2"}]}`, rateTable).
		has("status", "pending").says("you cannot accept it").says("+gold,2").get("id")
	must(s.Review.AcceptProposal(t.Context(), operator, id))
	a.call("get_proposal", `{"id": %q}`, id).has("status", "accepted")
	a.call("get_ruleset", `{"name": "rate"}`).has("files.0.path", "rates.csv").says("gold,2")
	a.call("propose_ruleset",
		`{"rationale": "Again.", "files": [{"path": "rate.yaml", "content": %q}, {"path": "rates.csv", "content": `+
			`"tier,then.rate\ngold,2"}]}`, rateTable).says("changes nothing")

	id = a.call("propose_ruleset",
		`{"rationale": "Tell.", "content": "{name: tell, rules: [{do: [{http: {url: 'http://127.0.0.1:1/'}}]}]}"}`).
		says("NOTICE: tell now contacts the host 127.0.0.1:1").get("id")
	must(s.Review.RejectProposal(t.Context(), operator, id, "Not that host."))
	a.call("get_proposal", `{"id": %q}`, id).says("Not that host.")
	a.call("list_proposals", `{"status": "invalid"}`).has("proposals.#", "1")
}

func TestRulesAreFoundAndExplained(t *testing.T) {
	t.Parallel()
	a := newSite(t, `
name: order
entity: Order
operations: [create, cancel]
inputs: {operation: {type: string}, total: {type: number}}
rules:
  - {name: positive, operations: [create], tags: [money], do: [{check: {assert: total > 0, message: Too low, client: true}}]}
  - {name: high, do: [{check: {assert: total < 9000, message: Too high}}]}`).
		agent(access.Grant{Rulesets: []string{"order", "expense_approval"}, Tools: "authoring"})
	a.call("list_rules", `{"entity": "order", "operation": "cancel"}`).has("rules.#", "1", "rules.0.id", "order/high")
	a.call("list_rules", `{"entity": "order", "tag": "Money"}`).has("rules.#", "1", "rules.0.id", "order/positive")
	cursor := a.call("list_rules", `{"ruleset": "order", "limit": 1}`).get("next_cursor")
	a.call("list_rules", `{"ruleset": "order", "cursor": %q}`, cursor).has("rules.#", "1", "rules.0.id", "order/high")
	a.call("explain_rule", `{"id": "high"}`).has("reads.0", "total", "checks.0.message", "Too high")
	a.call("explain_rule", `{"id": "order/hihg"}`).refuses("not_found").says("order/high")
	a.call("compile_ruleset", `{"name": "order"}`).has("manifest.checks.#", "1", "manifest.checks.0.assert", "total > 0")
	a.call("compile_ruleset", `{"name": "expense_approval"}`).refuses("forbidden")
}
