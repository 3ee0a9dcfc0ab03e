package api_test

import (
	"fmt"
	"strings"
	"testing"
)

var proposalReach = []reachRow{
	{"GET rules?ruleset=approval", "", "author"},
	{"GET rulesets/{name}/rules/{rule}", "", "author"},
	{"GET rulesets/{name}/compiled", "", "author"},
	{"GET rulesets/{name}/sources", "", "author"},
	{"POST replay", draftOf(approval, ""), ""},
	{"POST proposals", draftOf(approval, `"rationale": "a",`), "author"},
	{"GET proposals", "", "author"},
	{"GET proposals/{id}", "", "author"},
	{"POST proposals/{id}/accept", "", ""},
	{"POST proposals/{id}/reject", "", ""},
	{"GET runs/{id}/test", "", ""},
}

func draftOf(source, members string) string {
	return fmt.Sprintf(`{%s "files": [{"path": "a.yaml", "content": %q}]}`, members, source)
}

func TestProposeReplayAndDecide(t *testing.T) {
	c := serve(t)
	run, token := c.pause(`{"amount": 1}`)
	c.call("POST forms/"+token, "").is(200)
	c.call("GET runs/"+run+"/test?name=one", "").is(200)
	first := c.call("GET rulesets/approval", "").text("version")
	doubled := strings.Replace(approval, "review.amount }}", "review.amount * 2 }}", 1)
	c.call("POST replay", draftOf(doubled, "")).is(200).has("runs.*.run_id", run).has("runs.0.after.outputs.paid", "2")
	c.call("POST replay", draftOf("name: approval\nrulez: []", ""), "Accept", "application/x-ndjson").
		refuses(422, "invalid_ruleset", "rulez")

	c.call("POST proposals", draftOf(doubled, "")).refuses(422, "invalid_values", "rationale")
	propose := func() string {
		return "proposals/" +
			c.call("POST proposals", draftOf(doubled, `"rationale": "Twice.",`)).is(200).has("replay.changed", "1").text("id")
	}
	good, late := propose(), propose()
	c.call("POST "+good+"/accept", "").is(200).has("status", "accepted")
	c.call("POST "+late+"/accept", "").refuses(409, "conflict", "approval has changed")
	c.call("POST "+late+"/reject", `{"reason": "Late."}`).is(200).has("reason", "Late.")
	c.call("GET proposals?status=Rejected", "").is(200).has("proposals.*.reason", "Late.")
	c.call("GET rulesets/approval/sources", "").is(200).has("files.0.content", doubled)
	c.call("GET rulesets/approval/sources?version="+first, "").is(200).has("files.0.content", approval)
}
