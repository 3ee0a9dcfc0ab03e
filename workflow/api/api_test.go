package api_test

import (
	"io"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/host"
)

func TestUnknownRoutesAndMethodsAreProblems(t *testing.T) {
	c := serve(t)
	c.call("GET nothing", "").refuses(404, "not_found")
	c.call("GET runs/", "").refuses(404, "not_found")
	c.call("PATCH rulesets/approval", "").refuses(405, "method_not_allowed").sends("Allow", "DELETE, GET, HEAD, PUT")
	c.call("GET /r/abc", "").refuses(405, "method_not_allowed").sends("Allow", "POST")
	c.call("GET runs/../tokens", "").refuses(400, "malformed")
	c.call("HEAD runs", "").is(200).sends("Cache-Control", "no-store")
}

func TestBadBodiesNameTheCauseAndStartNothing(t *testing.T) {
	c := serve(t)
	const start = "POST rulesets/approval/runs"
	for body, mention := range map[string]string{
		"{\n \"inputs\": {,}}":         "line 2, column 13",
		`{"inputs": {"amount": 1}`:     "ends too early",
		`{"inputs": {"amount": 1}} {}`: "more text follows",
		`{"input": {"amount": 1}}`:     `unknown key "input"; did you mean "inputs"?`,
		`{"inputs": []}`:               `"inputs" holds a JSON array where an object belongs`,
		`[]`:                           "the body holds a JSON array",
		"\xff\xfe{\x00}\x00":           "not UTF-8",
	} {
		c.call(start, body).refuses(400, "malformed", mention)
	}
	c.call(start, "").refuses(422, "invalid_values").has("fields.amount", "is required")
	c.call(start, `{"inputs": {"amount": 1, "amont": 1}}`).refuses(422, "invalid_values", "amont")
	c.call(start+"?wait=soon", `{"inputs": {"amount": 1}}`).refuses(400, "malformed", "wait")
	c.call("POST rulesets/nothing/runs", "").refuses(404, "not_found")

	large := `{"inputs": {"amount": 1}}` + strings.Repeat(" ", host.MaxRequestBytes)
	c.call(start, large).refuses(413, "too_large", "4 MiB")
	c.stream(start, io.MultiReader(strings.NewReader(large))).refuses(413, "too_large", "4 MiB") // of unknown length
	c.call("GET runs", "").is(200).has("runs", "[]")

	c.call(start, "\uFEFF{\"inputs\": {\"amount\": 1}}\r\n").is(200)
}

func TestBadQueries(t *testing.T) {
	c := serve(t)
	run, _ := c.pause(`{"amount": 1}`)
	for _, target := range []string{
		"runs?limit=many", "runs?limit=1001", "runs?limit=-1", "runs?cursor=!", "runs?status=asleep",
		"runs/" + run + "?wait=-1", "runs/" + run + "?wait=NaN",
	} {
		c.call("GET "+target, "").refuses(400, "malformed")
	}
}
