package mcp

import (
	"context"
	"encoding/json"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/wire"
)

const (
	twice = `
name: twice
outputs: {sum: {type: number}}
rules:
  - name: ask
    do:
      - human: {title: First, fields: {n: {type: number}}, into: a, allow_agents: true}
      - human: {title: Second, fields: {n: {type: number}}, into: b, allow_agents: true}
      - set: {sum: "{{ a.n + b.n }}"}
`
	password = `
name: password
rules: [{name: ask, do: [{human: {title: Password, fields: {word: {type: string, secret: true}}, into: a, allow_agents: true}}]}]
`
)

func eliciting(r *identity.TokenRequest) { r.Elicit = true }

// user gives these replies in order: JSON values to accept, or an action. It records what it was asked.
func user(asked *[]string, replies ...string) *sdk.ClientOptions {
	return &sdk.ClientOptions{ElicitationHandler: func(_ context.Context, req *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
		*asked = append(*asked, req.Params.Message)
		reply := &sdk.ElicitResult{Action: replies[len(*asked)-1]}
		if json.Unmarshal([]byte(reply.Action), &reply.Content) == nil {
			reply.Action = "accept"
		}
		return reply, nil
	}}
}

func TestElicitation(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		secret := s.token(plainGrant, eliciting).Secret
		var asked []string
		answering := func(replies ...string) *agent {
			asked = nil
			return s.connect("/mcp", secret, user(&asked, replies...))
		}

		answering(`{"n": 0.1}`, `{"n": 0.2}`).call("twice", `{}`).has("outputs.sum", "0.3")
		same(t, asked[0], "First")
		same(t, s.runCount(), 1)

		a := answering("decline")
		link := a.call("expense_approval", largeExpense).has("status", "paused").says("did not answer").get("form.url")
		a.call("submit_form", `{"link": %q, "values": {"decision": "approve"}}`, link).has("status", "completed")

		answering(`{"decision": "reject"}`, `{"decision": "reject", "reason": "No receipt"}`).
			call("expense_approval", largeExpense).has("outputs.approved", "false")
		reply{t: t, text: asked[1]}.says("reason")

		answering(`{"decision": "approve", "amount": 9007199254740993}`).
			call("expense_approval", `{"employee": "Kim", "amount": 9007199254740993}`).says(`"paid":9007199254740993`)
		answering(`{"decision": "approve", "amount": 9007199254740993}`, "cancel").
			call("expense_approval", largeExpense).has("status", "paused")
		reply{t: t, text: asked[1]}.says("15 digits")
	}, twice)
}

func TestPausesThatAreNotElicited(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		var asked []string
		willing, secret := user(&asked, "cancel", "cancel", "cancel"), s.token(plainGrant, eliciting).Secret
		s.connect("/mcp", s.token(plainGrant).Secret, willing).call("expense_approval", largeExpense).has("status", "paused")
		s.connect("/mcp", secret, nil).call("expense_approval", largeExpense).has("status", "paused")
		s.connect("/mcp", secret, willing).call("for_people", `{}`).has("status", "paused")
		s.connect("/mcp", secret, willing).call("password", `{}`).has("status", "paused")
		same(t, asked, "[]")
	}, forPeople, password)
}

func TestARequestStateWorksOnlyAsIssued(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	mine, other := s.token(plainGrant, eliciting).Secret, s.token(plainGrant, eliciting).Secret
	call := func(secret, more string) reply {
		_, _, body := s.post("/mcp", secret, `{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {`+more+`
			"name": "expense_approval", "arguments": `+largeExpense+`,
			"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
				"io.modelcontextprotocol/clientCapabilities": {"elicitation": {"form": {}}}}}}`,
			wire.HeaderVersion, wire.FirstStatelessRevision, "Mcp-Method", "tools/call", "Mcp-Name", "expense_approval")
		return parse(t, []byte(body))
	}
	answer := func(state string) string {
		return `"requestState": "` + state + `", "inputResponses": {"form": {"action": "accept", "content": {"decision": "approve"}}}, `
	}
	state := call(mine, "").has("result.resultType", "input_required").get("result.requestState")
	call(other, answer(state)).has("result.structuredContent.error.code", "malformed")
	call(mine, answer("x"+state)).has("result.structuredContent.error.code", "malformed")
	call(mine, answer("")).has("result.structuredContent.error.code", "malformed")
	for range 2 {
		call(mine, answer(state)).has("result.structuredContent.status", "completed")
	}
	same(t, s.runCount(), 1)
}
