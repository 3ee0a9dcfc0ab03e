package api_test

import (
	"strconv"
	"strings"
	"testing"
)

func TestTokenLifeCycle(t *testing.T) {
	c := serve(t)
	c.call("POST tokens", `{"name": "bot", "logs": "all"}`).refuses(422, "invalid_values", "logs")
	c.call("POST tokens", `{"name": "bot", "ruleset": ["approval"]}`).refuses(400, "malformed", `did you mean "rulesets"`)
	c.call("GET tokens", "").is(200).has("tokens", "[]")

	created := c.call("POST tokens", `{"name": "bot", "rulesets": ["approval"], "expires": "1h"}`).is(200)
	id, secret := created.text("id"), created.text("token")
	if strings.Contains(c.call("GET tokens", "").is(200).has("tokens.*.id", id).body, secret) {
		t.Error("the list shows the secret")
	}
	c.as("").call("GET runs", "", "X-API-Key", secret).is(200)
	c.as("").call("GET runs", "", "Authorization", "bearer  "+secret).is(200)
	c.call("PATCH tokens/"+id, `{"relay_links": true}`).is(200).has("relay_links", "true")
	c.call("PATCH tokens/"+id, `{}`).refuses(422, "invalid_values", "nothing to change")
	c.call("DELETE tokens/"+id, "").is(200).has("id", id)

	missing := c.as("").call("GET runs", "").refuses(401, "unauthorized").sends("WWW-Authenticate", `Bearer realm="fermata"`)
	for _, token := range []string{secret, "wrong"} {
		c.as(token).call("GET runs", "").is(401).has("", missing.text(""))
	}
}

func TestRateLimitSaysWhenToReturn(t *testing.T) {
	agent := serve(t).agent(`"rate": 1`)
	agent.call("GET runs", "").is(200)
	after := agent.call("GET runs", "").refuses(429, "rate_limited").header.Get("Retry-After")
	if seconds, _ := strconv.Atoi(after); seconds < 1 || seconds > 60 {
		t.Errorf("Retry-After: %q", after)
	}
}

func TestGroupsAndTheMCPSwitch(t *testing.T) {
	c := serve(t)
	c.call("PUT groups/review", `{"tools": "froms"}`).refuses(422, "invalid_values", "forms")
	c.call("PUT groups/review", `{"tools": "Forms, get_run"}`).is(200).has("tools", "forms,get_run")
	c.call("GET groups", "").is(200).has("groups.*.name", "review")
	c.call("DELETE groups/review", "").is(204)
	c.call("GET groups", "").is(200).has("groups", "[]")

	c.call("GET settings/mcp", "").is(200).has("enabled", "false")
	c.call("PUT settings/mcp", `{"enabled": true}`).is(200)
	c.call("PUT settings/mcp", "").refuses(400, "malformed", "enabled")
	c.call("GET settings/mcp", "").is(200).has("enabled", "true")
}
