package mcp

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
)

var plainGrant = access.Grant{AllRulesets: true}

const (
	forPeople = `
name: for_people
rules: [{name: ask, do: [{human: {title: Sure?, fields: {ok: {type: boolean}}, into: answer}}]}]
`
	fourEyes = `
name: four_eyes
rules:
  - name: ask
    do: [{human: {title: Sure?, fields: {ok: {type: boolean}}, into: answer, allow_agents: true,
      assignees: [kim@example.com, lee@example.com]}}]
`
	failing = `
name: failing
outputs: {n: {type: integer, required: true}}
rules: [{name: quit, do: [{fail: out of paper}]}]
`
)

func TestCallReadSubmit(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a := s.agent(plainGrant)
		if !strings.Contains(a.InitializeResult().Instructions, "submit_form") {
			t.Error("the instructions do not teach the loop")
		}
		a.call("expense_approval", `{"employee": "Kim", "amount": 19.99}`).has("status", "completed", "outputs.paid", "19.99")

		run := a.call("expense_approval", largeExpense).has("status", "paused", "form.can_submit", "true")
		link, id := run.get("form.url"), run.get("run_id")
		run.says(link)
		a.call("list_forms", `{}`).has("forms.#", "1", "forms.0.url", link)
		a.call("read_form", `{"link": %q}`, link).has("title", "Pay 900 to Kim?", "fields.0.name", "amount",
			"fields.0.value", "900", "schema.type", "object", "uses_left", "1")
		a.call("submit_form", `{"link": %q, "values": {"decision": "reject"}}`, link).
			refuses("invalid_values").has("error.fields.reason", "is required")

		const answer = `{"link": %q, "values": "{\"decision\": \"approve\"}", "submission_id": "one"}` // values as a JSON string
		a.call("submit_form", answer, link).has("status", "completed", "outputs.paid", "900")
		a.call("submit_form", answer, link).has("status", "completed")
		a.call("submit_form", `{"link": %q, "values": {"decision": "approve"}}`, link).refuses("used_up")
		a.call("get_run", `{"run_id": %q}`, id).has("outputs.approved", "true")
		a.call("list_runs", `{"limit": 1}`).has("runs.0.run_id", id).says("There are more")
	})
}

// The Go client reads structured numbers as floats, so this looks at the text.
func TestNumbersStayExact(t *testing.T) {
	onBothRevisions(t, func(_ *testing.T, s *site) {
		a := s.agent(everything)
		run := a.call("expense_approval", `{"employee": "Kim", "amount": 9007199254740993}`)
		a.call("read_form", `{"link": %q}`, run.get("form.url")).says(`"value":9007199254740993`)
		a.call("submit_form", `{"link": %q, "values": {"decision": "approve", "amount": 9007199254740993.01}}`, run.get("form.url")).
			says(`"paid":9007199254740993.01`)
		a.readJSON("fermata://runs/"+run.get("run_id")).has("context.amount", "9007199254740993", "outputs.paid", "9007199254740993.01")
	})
}

func TestBadArgumentsAreRefusedAndStartNothing(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a := s.agent(plainGrant)
		a.call("expense_approval", `null`).refuses("invalid_values").says("employee")
		a.call("expense_approval", `[1]`).refuses("malformed")
		a.call("expense_approval", `{"employee": "Kim", "amount": 1, "amonut": 2}`).refuses("invalid_values").says("amonut")
		a.call("run_ruleset", `{"name": "expense_approvl"}`).refuses("not_found").says("expense_approval")
		a.call("read_form", `{"link": "nonsense"}`).refuses("not_found")
		a.call("get_run", `{"run_id": "nonsense"}`).refuses("not_found")
		a.call("list_runs", `{"limit": 1001}`).refuses("invalid_values")
		if n := s.runCount(); n != 0 {
			t.Errorf("%d runs were started", n)
		}
	})
}

func TestKeysFailuresAndCancelling(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a := s.agent(plainGrant)
		const start = `{"name": "expense_approval", "inputs": %s, "idempotency_key": "k"}`
		run := a.call("run_ruleset", start, largeExpense)
		a.call("run_ruleset", start, largeExpense).has("run_id", run.get("run_id"))
		a.call("run_ruleset", start, `{"employee": "Lee", "amount": 1}`).refuses("key_reused")

		s.agent(everything).call("cancel_run", `{"run_id": %q}`, run.get("run_id")).refuses("forbidden")
		a.call("cancel_run", `{"run_id": %q}`, run.get("run_id")).has("status", "cancelled")
		a.call("read_form", `{"link": %q}`, run.get("form.url")).refuses("cancelled")

		if !a.call("failing", `{}`).has("status", "failed").says("out of paper").isError {
			t.Error("a failed run is no error")
		}
	}, failing)
}

func TestFormsThatAnAgentMayNotAnswer(t *testing.T) {
	onBothRevisions(t, func(_ *testing.T, s *site) {
		ownedBy := func(email string) *agent {
			return s.connect("/mcp", s.token(plainGrant, func(r *identity.TokenRequest) { r.Owner = email }).Secret, nil)
		}
		const answer = `{"link": %q, "values": {"ok": true}}`
		kim := ownedBy("Kim@example.com")
		link := kim.call("for_people", `{}`).has("form.can_submit", "false").says("You may not answer it").get("form.url")
		kim.call("read_form", `{"link": %q}`, link).has("allow_agents", "false")
		kim.call("submit_form", answer, link).refuses("agents_not_allowed")

		link = kim.call("four_eyes", `{}`).get("form.url")
		kim.call("list_forms", `{}`).has("forms.#", "0")
		kim.call("submit_form", answer, link).refuses("excluded")
		ownedBy("sam@example.com").call("submit_form", answer, link).refuses("not_assignee")
		ownedBy("lee@example.com").call("submit_form", answer, link).has("status", "completed")
	}, forPeople, fourEyes)
}

func TestOneOfFiftyRacingAnswersWins(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a, link := s.agent(plainGrant), s.pause().Form.URL
		var accepted, usedUp atomic.Int32
		var racers sync.WaitGroup
		for range 50 {
			racers.Go(func() {
				result := must(a.try("submit_form", `{"link": %q, "values": {"decision": "approve"}}`, link))
				if !result.IsError {
					accepted.Add(1)
				} else if strings.HasPrefix(result.Content[0].(*sdk.TextContent).Text, "used_up") {
					usedUp.Add(1)
				}
			})
		}
		racers.Wait()
		if accepted.Load() != 1 || usedUp.Load() != 49 {
			t.Errorf("%d accepted and %d used up", accepted.Load(), usedUp.Load())
		}
	})
}

func TestAWaitingCallReportsProgressAndSeesTheAnswer(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		handler, progress := signal[*sdk.ProgressNotificationClientRequest]()
		a := s.connect("/mcp", s.token(everything).Secret, &sdk.ClientOptions{ProgressNotificationHandler: handler})
		run := s.pause()
		params := &sdk.CallToolParams{Name: "get_run", Arguments: map[string]any{"run_id": run.RunID, "wait_seconds": 600}}
		params.SetProgressToken("mine")
		done := make(chan *sdk.CallToolResult, 1)
		go func() { done <- must(a.CallTool(t.Context(), params)) }()

		if got := await(t, "progress", progress).Params; got.ProgressToken != "mine" || got.Progress <= 0 {
			t.Errorf("progress %+v", got)
		}
		s.approve(run)
		if got := fmt.Sprint(await(t, "the result", done).StructuredContent); !strings.Contains(got, "status:completed") {
			t.Error(got)
		}
	})
}
