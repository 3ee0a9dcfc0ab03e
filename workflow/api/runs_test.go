package api_test

import (
	"net/url"
	"path"
	"testing"
)

const paused = "run.started form.opened"

func TestRunPausesAndResumesWithExactNumbers(t *testing.T) {
	c := serve(t)
	run, token := c.pause(`{"amount": 9007199254740993.01}`)
	c.call("GET forms", "").is(200).has("forms.*.run_id", run)
	c.call("GET forms/"+token, "").is(200).has("title", "Pay?").has("fields.0.value", "9007199254740993.01")
	c.call("POST forms/"+token, `{"values": {"amount": -1}}`).refuses(422, "invalid_values", "amount")
	c.call("POST forms/"+token, `{"amount": 1}`).refuses(400, "malformed", `"amount"`)
	c.wrote(run, paused)

	for range 2 {
		c.call("POST forms/"+token, `{"submission_id": "a"}`).is(200).has("status", "completed").has("outputs.paid", "9007199254740993.01")
	}
	c.call("POST forms/"+token, "").refuses(410, "used_up")
	c.wrote(run, paused+" form.submitted run.completed")
	c.call("GET runs/"+run+"?wait=50", "").is(200).has("status", "completed")
	c.call("GET runs/"+run+"/detail", "").is(200).has("started_by.kind", "operator").has("context.paid", "9007199254740993.01")
	c.call("GET forms", "").is(200).has("forms", "[]")
}

func TestIdempotencyKey(t *testing.T) {
	c := serve(t)
	start := func(amount string) reply {
		return c.call("POST rulesets/approval/runs", `{"inputs": {"amount": `+amount+`}}`, "Idempotency-Key", "k")
	}
	run := start("1").is(200).text("run_id")
	start("1.0").is(200).has("run_id", run)
	start("2").refuses(409, "key_reused")
	c.call("GET runs", "").has("runs.*.run_id", run)
	c.wrote(run, paused)
}

func TestCancelClosesTheLink(t *testing.T) {
	c := serve(t)
	started := c.call("POST rulesets/approval/runs?wait=false", `{"inputs": {"amount": 1}}`).is(202)
	run := started.text("run_id")
	token := path.Base(c.call("GET runs/"+run+"?wait=0.01", "").is(200).has("status", "paused").text("form.url"))
	c.call("POST runs/"+run+"/cancel", "").is(200).has("status", "cancelled")
	before := c.events(run)
	c.call("POST forms/"+token, "").refuses(410, "cancelled")
	c.call("POST runs/"+run+"/retry", "").refuses(409, "conflict")
	c.wrote(run, before)
	c.call("GET runs/nothing", "").refuses(404, "not_found")
	c.call("GET forms/nothing", "").refuses(404, "not_found")
}

func TestRetryAndLog(t *testing.T) {
	c := serve(t)
	c.call("PUT rulesets/load_rates",
		`{"name": "load_rates", "rules": [{"name": "load", "do": [{"load": {"path": "rates.txt", "into": "rates"}}]}]}`).is(200)
	run := c.call("POST rulesets/load_rates/runs", "").is(200).has("status", "failed").text("run_id")
	c.call("PUT files/storage/rates.txt", "1.1").is(200)
	c.call("POST runs/"+run+"/retry", "").is(200).has("status", "completed")
	c.call("POST runs/"+run+"/log", `{"level": "loud", "message": "Fixed"}`).refuses(422, "invalid_values", "level")
	c.call("POST runs/"+run+"/log", `{"message": "Fixed"}`).is(204)
	c.wrote(run, "run.started effect.requested effect.failed run.failed run.retried effect.requested "+
		"effect.completed run.completed log.written")
}

func TestRunsArePagedNewestFirst(t *testing.T) {
	c := serve(t)
	var runs [3]string
	for i := range runs {
		runs[i], _ = c.pause(`{"amount": 1}`)
	}
	first := c.call("GET runs?limit=2&ruleset=approval&status=Paused", "").is(200).has("runs.*.run_id", runs[2]+" "+runs[1])
	c.pause(`{"amount": 1}`)
	c.call("GET runs?limit=2&ruleset=approval&status=paused&cursor="+url.QueryEscape(first.text("next_cursor")), "").
		is(200).has("runs.*.run_id", runs[0]).has("next_cursor", "")
	c.call("GET runs?status=completed", "").is(200).has("runs", "[]")
}

func TestAgentsAnswerOnlyWhereAllowed(t *testing.T) {
	c := serve(t)
	agent := c.agent(`"rulesets": ["approval"]`)
	run, token := agent.pause(`{"amount": 1, "agents": false}`)
	agent.call("GET forms/"+token, "").is(200).has("can_submit", "false")
	agent.call("POST forms/"+token, "").refuses(403, "agents_not_allowed")
	c.wrote(run, paused)
}

func TestExtendAndRevokeALink(t *testing.T) {
	c := serve(t)
	run, old := c.pause(`{"amount": 1}`)
	before := c.call("GET forms/"+old, "").text("expires_at")
	if after := c.call("POST forms/"+old+"/extend", `{"until": "48h"}`).is(200).text("expires_at"); after <= before {
		t.Errorf("the deadline went from %s to %s", before, after)
	}
	fresh := path.Base(c.call("POST forms/"+run+"/revoke", "").is(200).text("url"))
	c.call("GET forms/"+old, "").refuses(404, "not_found")
	c.call("GET forms/"+fresh, "").is(200)
	c.wrote(run, paused+" form.extended form.revoked")
}

func TestHandOver(t *testing.T) {
	c := serve(t)
	c.call("PUT rulesets/named", `
name: named
rules:
  - name: ask
    do:
      - human: {title: OK?, assignees: [a@example.com], allow_agents: true, fields: {ok: {type: boolean}}, into: answer}
`).is(200)
	started := c.call("POST rulesets/named/runs", "").is(200)
	run, form := started.text("run_id"), "forms/"+path.Base(started.text("form.url"))
	a, b := c.agent(`"all_rulesets": true, "owner": "a@example.com"`), c.agent(`"all_rulesets": true, "owner": "b@example.com"`)
	b.call("POST "+form, "").refuses(403, "not_assignee")
	a.call("POST "+form+"/hand-over", `{"to": "b@example.com"}`).is(204)
	a.call("POST "+form+"/take-back", "").is(204)
	b.call("POST "+form, "").refuses(403, "not_assignee")
	a.call("POST "+form+"/reassign", `{"assignees": ["b@example.com"]}`).refuses(403, "forbidden")
	c.call("POST forms/"+run+"/reassign", `{"assignees": ["b@example.com"]}`).is(200).has("notified", "false")
	b.call("POST "+form, "").is(200).has("status", "completed")
	c.wrote(run, paused+" form.handed_over form.taken_back form.reassigned form.submitted run.completed")
}
