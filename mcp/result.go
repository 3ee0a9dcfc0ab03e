package mcp

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/runs"
)

var statuses = func() (names []any) {
	for _, status := range runs.Statuses {
		names = append(names, string(status))
	}
	return names
}()

// runSchema describes a run result. It requires nothing, so it fits every status, and refusals.
func runSchema(outputs forms.Fields) map[string]any {
	return forms.Fields{
		{Name: "run_id", Type: forms.String},
		{Name: "ruleset", Type: forms.String},
		{Name: "version", Type: forms.String},
		{Name: "status", Type: forms.String, Options: statuses},
		{Name: "stuck", Type: forms.String},
		{Name: "outputs", Type: forms.Object, Fields: outputs},
		{Name: "decision", Type: forms.String, Options: []any{"allow", "deny"}, Description: "What the rule set's checks decided."},
		{Name: "findings", Type: forms.List, Description: "The checks that did not hold.",
			Items: &forms.Field{Type: forms.Object, Fields: forms.Fields{
				{Name: "rule", Type: forms.String},
				{Name: "severity", Type: forms.String},
				{Name: "field", Type: forms.String},
				{Name: "message", Type: forms.String},
				{Name: "fix", Type: forms.String},
				{Name: "status", Type: forms.String},
			}}},
		{Name: "form", Type: forms.Object, Description: "What a paused run waits on.", Fields: forms.Fields{
			{Name: "url", Type: forms.String},
			{Name: "title", Type: forms.String},
			{Name: "person_only", Type: forms.Boolean},
			{Name: "assigned", Type: forms.Boolean},
			{Name: "waiting_for", Type: forms.List, Items: &forms.Field{Type: forms.String}},
			{Name: "expires_at", Type: forms.String},
			{Name: "uses_left", Type: forms.Integer},
			{Name: "allow_agents", Type: forms.Boolean},
			{Name: "can_submit", Type: forms.Boolean},
		}},
		{Name: "error", Type: forms.Object, Fields: forms.Fields{
			{Name: "code", Type: forms.String},
			{Name: "message", Type: forms.String},
		}},
	}.OutputSchema()
}

var anyRunSchema = runSchema(nil)

// answerRun gives a run result, after any notes on how it came about.
func (c *call) answerRun(r runs.Result, notes ...string) *sdk.CallToolResult {
	if r.Outputs != nil {
		r.Outputs = forms.WithoutNulls(r.Outputs) // portable schemas cannot allow null
	}
	if dropped := dropMasked(r.Outputs, c.output); dropped != nil {
		notes = append(notes, "These outputs are left out, since they hold a secret: "+strings.Join(dropped, ", ")+".")
	}
	return answer(r, "%s", strings.Join(append(notes, c.narrate(r)), " "))
}

// answerOutcome is answerRun for a call that made the run go on: if the run failed, so did the call.
func (c *call) answerOutcome(r runs.Result, notes ...string) *sdk.CallToolResult {
	result := c.answerRun(r, notes...)
	result.IsError = r.Status == runs.Failed || r.Status == runs.TimedOut
	return result
}

// narrate says where a run stands and what to do next.
func (c *call) narrate(r runs.Result) string {
	run := fmt.Sprintf("Run %s of %s", r.RunID, r.Ruleset)
	follow := ""
	if c.p.CanUse("get_run") {
		follow = " Follow it with get_run and wait_seconds; do not start it again."
	}
	switch {
	case r.Held && !r.Status.Ended():
		return fmt.Sprintf("%s is on hold, because the server was restored from a backup. "+
			"Nobody can answer until the operator releases it.%s", run, follow)
	case r.Stuck != "" && !r.Status.Ended():
		return fmt.Sprintf("%s is stuck: %s. The server keeps trying. Tell the operator; do not start it again.", run, r.Stuck)
	case r.Status == runs.Paused && r.Form != nil:
		return run + " is paused" + c.narrateForm(r.Form, follow)
	case r.Status == runs.Waiting && !r.WaitingUntil.IsZero():
		return fmt.Sprintf("%s is waiting until %s.%s", run, r.WaitingUntil.Format(time.RFC3339), follow)
	case r.Status == runs.Running, r.Status == runs.Waiting, r.Status == runs.Paused:
		return fmt.Sprintf("%s is %s.%s", run, r.Status, follow)
	case r.Error != nil:
		return fmt.Sprintf("%s ended as %s. %s: %s", run, r.Status, r.Error.Code, r.Error.Message)
	case r.Status == runs.Completed:
		return run + " completed." + narrateDecision(r.Decision, len(r.Findings))
	}
	return fmt.Sprintf("%s ended as %s.", run, r.Status)
}

func narrateDecision(decision string, findings int) string {
	switch {
	case decision == "deny":
		return " The decision is deny: do not go ahead. The findings say why, and what to fix."
	case decision != "" && findings > 0:
		return " The decision is allow, with findings that do not block."
	case decision != "":
		return " The decision is allow."
	}
	return ""
}

func narrateOutcome(o dryrun.Outcome) string {
	return fmt.Sprintf("The dry run of %s stopped as %s.%s Nothing was stored or sent.",
		o.Ruleset, o.Status, narrateDecision(o.Decision, len(o.Findings)))
}

func (c *call) narrateForm(f *runs.FormSummary, follow string) string {
	if f.URL == "" {
		who := cmp.Or(strings.Join(f.WaitingFor, " or "), "a person")
		return fmt.Sprintf(" until %s answers its form.%s", who, follow)
	}
	form := fmt.Sprintf(" on the form %q, open until %s: %s\n", f.Title, f.ExpiresAt.Format(time.RFC3339), f.URL)
	if f.CanSubmit && c.p.CanUse("submit_form") {
		return form + "Answer it with read_form and submit_form, or give the link to your user."
	}
	return form + "You may not answer it. " + describeWait(f) + follow
}

// describeWait words a form that waits for people, for the model to pass on.
func describeWait(f *runs.FormSummary) string {
	say := "This needs a decision from a person. Open this link to answer."
	switch {
	case f.Assigned:
		who := cmp.Or(strings.Join(f.WaitingFor, " or "), "someone who is yet to be asked")
		say = "This waits for " + who + ", who must sign in at this link to answer."
	case f.PersonOnly:
		say = "This needs your decision. Open this link and sign in to Fermata to answer."
	}
	return `Do not open the link yourself. Give it to your user, and tell them: "` + say + `"`
}
