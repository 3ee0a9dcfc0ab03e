// Package demo fills the demo's server with things to explore.
package demo

import (
	"context"
	"errors"
	"fmt"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
)

// visitorEmail is who the demo's link signs in.
const visitorEmail = "you@example.com"

// A sampleRun is a run of an example, with the answers that its first form gets.
type sampleRun struct {
	ruleset string
	inputs  map[string]any
	by      access.Principal
	answers []map[string]any
	cancel  bool
}

func sampleRuns(visitor, agent access.Principal) []sampleRun {
	type values = map[string]any
	colleague := access.User("lee@example.com", "release")
	expense := func(employee string, amount float64, category string, by access.Principal, answers ...values) sampleRun {
		return sampleRun{
			ruleset: "expense_approval", inputs: values{"employee": employee, "amount": amount, "category": category},
			by: by, answers: answers,
		}
	}
	approve := values{"decision": "approve"}
	order := values{"requester": "kim@example.com", "supplier": "Example Office Supplies", "lines": []values{
		{"item": "Chair", "qty": 4, "price": 249.9}, {"item": "Lamp", "qty": 2, "price": 19.99},
	}}
	return []sampleRun{
		expense("Ana", 18.5, "meals", agent),
		expense("Ben", 64, "travel", agent),
		expense("Cho", 420, "hardware", agent, approve),
		expense("Dev", 180, "travel", agent, approve),
		expense("Eli", 340, "meals", visitor, values{"decision": "reject", "reason": "Over the limit for meals"}),
		{ruleset: "expense_approval", inputs: values{"employee": "Fay", "amount": 7200}, cancel: true},
		{
			ruleset: "purchase_order", inputs: order, by: visitor,
			answers: []values{{"decision": "send back", "comment": "Two chairs will do"}},
		},
		{ruleset: "purchase_order", inputs: order},
		{ruleset: "event_signup", inputs: values{"event": "Open day"}},
		{ruleset: "employee_onboarding", inputs: values{"name": "Max", "email": "max@example.com", "manager": visitorEmail}},
		{
			ruleset: "production_deploy", inputs: values{"service": "shop", "sha": "4f2a9c1", "summary": "Show delivery dates at checkout"},
			by: colleague, answers: []values{approve},
		},
		{
			ruleset: "customer_refund", inputs: values{"order": "A-1001", "amount": 35, "reason": "Arrived broken"},
			by: agent, answers: []values{{"decision": "refuse"}},
		},
		// This one fails, since the demo has no payment service.
		{
			ruleset: "customer_refund", inputs: values{"order": "A-1002", "amount": 80, "reason": "Never arrived"},
			by: visitor, answers: []values{{"decision": "refund"}},
		},
		{ruleset: "customer_refund", inputs: values{"order": "A-1003", "amount": 59.9, "reason": "The wrong size was sent"}},
		expense("Gus", 1250, "hardware", visitor, values{"decision": "approve", "amount": 1100}),
	}
}

// Fill makes an administrator and things for them to explore, and returns the link that signs them in.
func Fill(ctx context.Context, e *services.All) (string, error) {
	operator, roles := access.Operator(), []string{access.AdminRole, "purchasing", "release", "support"}
	if _, err := e.Identity.SaveUser(ctx, operator, visitorEmail, identity.UserRequest{Roles: roles}); err != nil {
		return "", err
	}
	if _, err := e.Identity.SaveUser(ctx, operator, "lee@example.com",
		identity.UserRequest{Roles: []string{"release", "support"}}); err != nil {
		return "", err
	}
	token, err := e.Identity.CreateToken(ctx, operator, identity.TokenRequest{
		Name: "assistant", Owner: "lee@example.com", Grant: access.Grant{AllRulesets: true, Tools: access.DefaultSelector + ",authoring"},
	})
	if err != nil {
		return "", err
	}
	agent, err := e.Identity.Authenticate(ctx, token.Secret)
	if err != nil {
		return "", err
	}
	for _, run := range sampleRuns(access.User(visitorEmail, roles...), agent) {
		if err := run.play(ctx, e); err != nil {
			return "", fmt.Errorf("the demo's run of %s: %w", run.ruleset, err)
		}
	}
	if err := errors.Join(addProposal(ctx, e, agent), addProject(ctx, e)); err != nil {
		return "", err
	}
	return e.Identity.SignInLink(ctx, operator, visitorEmail)
}

func (s sampleRun) play(ctx context.Context, e *services.All) error {
	started, err := e.Runs.Start(ctx, access.Operator(), runs.StartRequest{Ruleset: s.ruleset, Inputs: s.inputs})
	if err != nil {
		return err
	}
	for _, answer := range s.answers {
		if started.Form == nil {
			return fmt.Errorf("it did not pause: it is %s", started.Status)
		}
		if _, err := e.Runs.Submit(ctx, s.by, started.Form.URL, runs.Submission{Values: answer}); err != nil {
			return err
		}
	}
	if s.cancel {
		_, err = e.Runs.Cancel(ctx, access.Operator(), started.RunID)
	}
	return err
}
