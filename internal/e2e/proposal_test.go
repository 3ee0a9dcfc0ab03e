package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/node"
)

// storeExpenses makes a run for each amount from 1 to 1,000. A reviewer rejects those that pause, but for pausedAmount.
func storeExpenses(t *testing.T, s *binary.Server) []runs.Result {
	const clients = 20
	runs, operator := make([]runs.Result, 1000), &http.Client{Transport: withBearer(s.AdminToken)}
	var all sync.WaitGroup
	for first := range clients {
		all.Go(func() {
			for i := first; i < len(runs); i += clients {
				status, body := postTo(operator, s.URL+"/api/v1/rulesets/expense_approval/runs", "application/json", fmt.Sprintf(`{"inputs": {"employee": "Kim", "amount": %d}}`, i+1))
				if json.Unmarshal([]byte(body), &runs[i]) == nil && runs[i].Form != nil && i+1 != pausedAmount {
					status, body = answerOverAPI(s, s.AdminToken, runs[i].Form.URL, `{"decision": "reject", "reason": "No receipt."}`)
				}
				if status != http.StatusOK {
					t.Errorf("%d %s", status, body)
					return
				}
			}
		})
	}
	all.Wait()
	return runs
}

const pausedAmount = 150

func TestAnAgentProposesAndTheOperatorAccepts(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	token := tokenWith(s, "--ruleset", "expense_approval,expense_risk", "--tools", "*,replay", "--logs", "read")
	agent, ended := node.Connect(t, node.Client, s.URL+"/mcp", token.Secret), storeExpenses(t, s)
	says := func(result node.Result, text string) {
		t.Helper()
		if !strings.Contains(result.Content[0].Text, text) {
			t.Fatalf("%q lacks %q", result.Content[0].Text, text)
		}
	}
	says(agent.Call("read_docs", map[string]any{"topic": "proposals"}, nil), "propose_ruleset")
	var current catalog.RulesetInfo
	agent.Call("get_ruleset", map[string]any{"name": "expense_risk"}, &current)

	draft := strings.Replace(current.Source, "amount > 100", "amuont > 250", 1)
	checked := agent.Call("check_ruleset", map[string]any{"content": draft}, nil)
	says(checked, "amuont")
	_, suggestion, _ := strings.Cut(checked.Content[0].Text, `did you mean "`)
	suggestion, _, _ = strings.Cut(suggestion, `"`)
	draft = strings.Replace(draft, "amuont", suggestion, 1)
	says(agent.Call("check_ruleset", map[string]any{"content": draft}, nil), "0 problems")

	var proposal review.Proposal
	says(agent.Call("propose_ruleset", map[string]any{"content": draft, "rationale": "The limit is now 250."}, &proposal), "1000 stored runs: 850 same, 150 changed, 0 unknown")
	var flips, named []string
	for _, run := range ended[100:250] {
		flips = append(flips, run.RunID+" expense_risk/medium true")
	}
	for _, run := range proposal.Replay.Runs {
		named = append(named, fmt.Sprintf("%s %s/%s %v", run.RunID, run.RuleIn, run.Rule, run.After.Outputs["approved"]))
	}
	slices.Sort(flips)
	slices.Sort(named)
	same(t, strings.Join(named, "\n"), strings.Join(flips, "\n"))

	same(t, slices.ContainsFunc(agent.Tools, func(tool string) bool { return strings.Contains(tool, "accept") || tool == "save_ruleset" }), false)
	refused := s.Try("proposals", "accept", proposal.ID, "--token", token.Secret)
	same(t, refused.Code == 1 && strings.Contains(refused.Stderr, "only an administrator"), true)
	same(t, strings.Contains(s.Run("proposals", "list", "--status", "pending"), proposal.ID), true)
	same(t, strings.Contains(s.Run("proposals", "show", proposal.ID), "+    when: amount > 250"), true)
	s.Run("proposals", "accept", proposal.ID)
	says(agent.Call("get_proposal", map[string]any{"id": proposal.ID}, nil), "is accepted")

	var fresh, resumed runs.Result
	agent.Call("expense_approval", map[string]any{"employee": "Kim", "amount": pausedAmount}, &fresh)
	same(t, outputsOf(t, fresh), `completed {"approved":true,"paid":150}`)
	link := ended[pausedAmount-1].Form.URL
	var form struct{ Description string }
	agent.Call("read_form", map[string]any{"link": link}, &form)
	same(t, strings.Contains(form.Description, "medium"), true)
	agent.Call("submit_form", map[string]any{"link": link, "values": map[string]any{"decision": "approve", "amount": 120}}, &resumed)
	same(t, outputsOf(t, resumed), `completed {"approved":true,"paid":120}`)
	same(t, strings.Contains(s.Run("runs", "log", resumed.RunID, "--json"), proposal.Rulesets[0].Base), true)
}
