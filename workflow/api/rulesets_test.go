package api_test

import (
	"encoding/json"
	"io"
	"mime/multipart"
	"strings"
	"testing"
)

const (
	caller = "name: caller\nrules: [{name: a, do: [{rule: {ruleset: callee}}]}]"
	callee = "name: callee\nrules: [{name: a, do: [{stop: {}}]}]"
)

func TestRulesetLifeCycle(t *testing.T) {
	c := serve(t)
	const one = "rulesets/approval"
	first := c.call("PUT "+one, "\uFEFF"+strings.ReplaceAll(approval, "\n", "\r\n")).
		is(200).has("name", "approval").has("changed", "false").text("version")
	c.call("PUT "+one, approval+"title: Second").is(200).has("changed", "true")
	c.call("PUT "+one, approval+"titel: Third").
		refuses(422, "invalid_ruleset", "titel").has("problems.0.file", "approval.yaml").has("problems.0.line", "18")
	c.call("PUT rulesets/other", approval).refuses(422, "invalid_ruleset", "other")
	c.call("GET "+one, "").is(200).has("title", "Second").has("source", approval+"title: Second")
	if versions := c.call("GET "+one+"/versions", "").is(200).text("versions.*.version"); len(strings.Fields(versions)) != 2 {
		t.Errorf("versions: %s", versions)
	}
	c.call("POST "+one+"/rollback", "").is(200).has("version", first)

	c.call("POST "+one+"/disable", "").is(200).has("enabled", "false")
	c.call("POST "+one+"/runs", `{"inputs": {"amount": 1}}`).refuses(409, "disabled")
	c.call("POST "+one+"/enable", "").is(200).has("enabled", "true")
	c.call("GET rulesets?query=approv", "").is(200).has("rulesets.*.name", "approval")
	c.call("GET rulesets?query=nothing", "").is(200).has("rulesets", "[]")
	c.call("DELETE "+one, "").is(204)
	c.call("GET "+one, "").refuses(404, "not_found")
}

func TestPublishSeveralAsJSON(t *testing.T) {
	c := serve(t)
	publish := func(calleeSource string) reply {
		body, _ := json.Marshal(object{
			"files": []object{{"path": "a.yaml", "content": caller}, {"path": "b.yaml", "content": calleeSource}},
		})
		return c.call("POST rulesets", string(body))
	}
	publish(callee+"\nmatch: some").refuses(422, "invalid_ruleset", "b.yaml")
	c.call("POST rulesets", "").refuses(400, "malformed")
	c.call("GET rulesets", "").has("rulesets.*.name", "approval")
	publish(callee).is(200).has("rulesets.*.name", "caller callee")
}

func TestPublishSeveralAsMultipart(t *testing.T) {
	c := serve(t)
	publish := func(field string, cut int, sources ...string) reply {
		var body strings.Builder
		parts := multipart.NewWriter(&body)
		for i, source := range sources {
			part, _ := parts.CreateFormFile(field, string(rune('a'+i))+".yaml")
			_, _ = io.WriteString(part, source)
		}
		_ = parts.Close()
		return c.call("POST rulesets", body.String()[:body.Len()-cut], "Content-Type", parts.FormDataContentType())
	}
	publish("file", 0, callee).refuses(400, "malformed", `"file"`)
	publish("files", 4, callee).refuses(400, "malformed")
	publish("files", 70, callee).refuses(400, "malformed")
	publish("files", 0, strings.Repeat("#", 5<<20)).refuses(413, "too_large")
	c.call("GET rulesets", "").has("rulesets.*.name", "approval")
	publish("files", 0, caller, callee).is(200).has("rulesets.*.name", "caller callee")
}
