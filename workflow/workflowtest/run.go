package workflowtest

import (
	"cmp"
	"fmt"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/access"
)

// A Run is one run of a rule set.
type Run struct {
	e  *Engine
	id string
	// link is that of the last form seen, so that an answer which comes too late gets the engine's own refusal.
	link string
}

// Start starts a run as the operator, and returns when it pauses, waits or ends.
func (e *Engine) Start(ruleset string, inputs map[string]any) *Run {
	e.t.Helper()
	return e.start(access.Operator(), ruleset, inputs)
}

// StartAs is [Engine.Start] by the agent of the person with this address, who is then the run's starter.
func (e *Engine) StartAs(address, ruleset string, inputs map[string]any) *Run {
	e.t.Helper()
	request := identity.TokenRequest{Name: "agent", Owner: address, Grant: access.Grant{AllRulesets: true}}
	token, err := e.all.Identity.CreateToken(e.t.Context(), access.Operator(), request)
	e.check(err, "making a token for "+address)
	agent, err := e.all.Identity.Authenticate(e.t.Context(), token.Secret)
	e.check(err, "making a token for "+address)
	return e.start(agent, ruleset, inputs)
}

func (e *Engine) start(by access.Principal, ruleset string, inputs map[string]any) *Run {
	e.t.Helper()
	result, err := e.all.Runs.Start(e.t.Context(), by, workflow.StartRequest{Ruleset: ruleset, Inputs: inputs})
	e.check(err, "starting "+ruleset)
	r := &Run{e: e, id: result.RunID}
	r.Result()
	return r
}

// Deliver calls back a run that waits in a receive. Its link is among the parameters of what it sent; see [Engine.Performed].
func (e *Engine) Deliver(link string, body any) {
	e.t.Helper()
	e.check(e.all.Runs.Deliver(e.t.Context(), link, body), "delivering")
	synctest.Wait()
}

// Result is the run as the operator sees it now.
func (r *Run) Result() workflow.Result {
	r.e.t.Helper()
	return r.await(0)
}

func (r *Run) await(patience time.Duration) workflow.Result {
	r.e.t.Helper()
	synctest.Wait()
	result, err := r.e.all.Runs.Run(r.e.t.Context(), access.Operator(), r.id, patience)
	r.e.check(err, "reading the run")
	if result.Form != nil {
		r.link = result.Form.URL
	}
	return result
}

// Answer answers the run's form as the person with this address, signed in and with the roles that [Options]
// gives them. An empty address stands for someone who has only the link. It returns as [Engine.Start] does.
func (r *Run) Answer(address string, values map[string]any) {
	r.e.t.Helper()
	r.e.check(r.TryAnswer(address, values), "answering as "+cmp.Or(address, "a link's holder"))
}

// TryAnswer is [Run.Answer] for an answer that may be refused. It returns the refusal, which is a *fault.Error.
func (r *Run) TryAnswer(address string, values map[string]any) error {
	r.e.t.Helper()
	if result := r.Result(); r.link == "" {
		r.e.t.Fatalf("%s has no form to answer: it is %s", result.Ruleset, describe(result))
	}
	by := access.LinkHolder()
	if address != "" {
		by = access.User(address)
		by.Roles = r.e.roles[by.Email]
	}
	if _, err := r.e.all.Runs.Submit(r.e.t.Context(), by, r.link, workflow.Submission{Values: values}); err != nil {
		return err
	}
	if r.Result().Status == workflow.Running { // a person's answer waits less than a start
		r.await(time.Minute)
		r.Result()
	}
	return nil
}

// Want checks the run's status, and those of its outputs that are named.
func (r *Run) Want(status workflow.Status, outputs map[string]any) {
	r.e.t.Helper()
	result := r.Result()
	if result.Status != status {
		r.e.t.Errorf("%s: the status is %s, not %s", result.Ruleset, describe(result), status)
		return
	}
	r.e.compare(result.Ruleset+": outputs", result.Outputs, outputs)
}

// describe gives a status with its reason.
func describe(r workflow.Result) string {
	switch {
	case r.Error != nil:
		return fmt.Sprintf("%s (%s: %s; rule %s, line %d)", r.Status, r.Error.Code, r.Error.Message, r.Error.Rule, r.Error.Line)
	case r.Form != nil:
		return fmt.Sprintf("%s (at %q)", r.Status, r.Form.Title)
	}
	return string(r.Status)
}
