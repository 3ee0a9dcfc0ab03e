package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strconv"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

func (p *player) answer(ctx context.Context, f *run.Form, a ruleset.Answer) error {
	if a.Expire {
		p.env.Now = f.ExpiresAt
		return p.do(ctx, run.Tick{})
	}
	var command run.Command = run.Submit{Pause: f.Pause, By: principalOf(a), Values: a.Values, Run: uuid.Max}
	if f.Machine {
		command = &run.Received{Pause: f.Pause, Body: a.Values}
	}
	err := p.do(ctx, command)
	p.state.Forks = nil // a dry run does not follow linked runs
	switch refused := err != nil && fault.From(err).Code != fault.Internal; {
	case refused && a.Refused:
		return nil
	case refused:
		return fault.New(fault.InvalidValues, "answer %d was refused: %v", p.answered, err)
	case err == nil && a.Refused:
		return fault.New(fault.InvalidValues, "answer %d was accepted, but should be refused", p.answered)
	}
	return err
}

func principalOf(a ruleset.Answer) access.Principal {
	p := access.User(a.By, a.Roles...)
	switch kind := access.Kind(a.Kind); {
	case kind == access.KindOperator:
		return access.Operator()
	case kind == access.KindLink, kind == "" && a.By == "":
		return access.LinkHolder()
	case kind == access.KindAgent:
		p.Kind, p.Name = kind, cmp.Or(p.Name, "agent")
	}
	return p
}

// resultOf takes the scenario's next result. A notify needs none, and a failure is not retried.
func (p *player) resultOf(e *run.Effect) (report run.Report, known bool) {
	report = run.Report{Effect: e.Number, Attempt: e.Attempt, Permanent: true}
	if e.Pause > 0 && !p.state.Form(e.Pause).Machine {
		return report, true
	}
	if len(p.Effects) == 0 {
		return report, false
	}
	result := p.Effects[0]
	p.Effects, report.Result = p.Effects[1:], result.Value
	response, _ := result.Value.(map[string]any)
	switch status, _ := strconv.Atoi(expr.Text(response["status"])); {
	case result.Error != "":
		report.Failure = &run.Failure{Code: "action_failed", Message: result.Error}
	case stepOf(e, p.env.Rulesets).Spec.FailsByStatus && status >= http.StatusBadRequest:
		report.Failure = &run.Failure{
			Code: "http_status", Message: fmt.Sprintf("the server answered %d", status), Status: status, Body: response["body"],
		}
	}
	return report, true
}
