package api_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	scoped    = `"rulesets": ["approval"]`
	allAccess = `"logs": "write", "log_files": "write", "storage": "write", "context_files": "write", "prompts": true`
)

var grants = map[string]string{
	"scoped":    scoped,
	"reader":    scoped + `, ` + strings.ReplaceAll(allAccess, "write", "read"),
	"writer":    scoped + `, ` + allAccess,
	"author":    scoped + `, "tools": "authoring"`,
	"manager":   `"all_rulesets": true, "tools": "manage"`,
	"coder":     `"tools": "scan", "projects": ["approval"]`,
	"elsewhere": `"rulesets": ["callee"], "projects": ["other"], "tools": "*", "storage_prefix": "other", ` + allAccess,
}

// reach lists who gets anything from each route, beside the operator. The run is
// the operator's. Everyone else is refused, or gets an empty list.
var reach = slices.Concat(coreReach, proposalReach, projectReach, userReach, upkeepReach)

type reachRow struct{ route, body, who string }

var coreReach = []reachRow{
	{"GET rulesets", "", "scoped reader writer author elsewhere"},
	{"POST rulesets", `{"files": [{"path": "a.yaml", "content": "{name: approval, rules: [{name: a, do: [{stop: {}}]}]}"}]}`, "manager"},
	{"GET rulesets/{name}", "", "scoped reader writer author"},
	{"PUT rulesets/{name}", approval, "manager"},
	{"GET rulesets/{name}/versions", "", "author"},
	{"POST rulesets/{name}/rollback", "", "manager"},
	{"POST rulesets/{name}/disable", "", "manager"},
	{"POST rulesets/{name}/enable", "", "manager"},
	{"DELETE rulesets/{name}", "", "manager"},
	{"POST rulesets/{name}/runs", `{"inputs": {"amount": 1}}`, "scoped reader writer"},
	{"GET runs", "", "reader writer"},
	{"GET runs/{id}", "", "reader writer"},
	{"GET runs/{id}/detail", "", "reader writer"},
	{"GET runs/{id}/events", "", "reader writer"},
	{"POST runs/{id}/cancel", "", ""},
	{"POST runs/{id}/retry", "", ""},
	{"POST runs/{id}/log", `{"message": "a"}`, "writer"},
	{"GET runs/{id}/files/{name}", "", "reader writer"},
	{"PUT runs/{id}/files/{name}", "a", "writer"},
	{"GET forms", "", "scoped reader writer"},
	{"GET forms/{token}", "", "scoped reader writer"},
	{"POST forms/{token}", "", "scoped reader writer"},
	{"POST forms/{token}/extend", `{"until": "1h"}`, ""},
	{"POST forms/{token}/revoke", "", ""},
	{"POST forms/{token}/hand-over", `{"to": "a@example.com"}`, ""},
	{"POST forms/{token}/take-back", "", ""},
	{"POST forms/{token}/reassign", `{"assignees": ["role:nobody"]}`, ""},
	{"GET files/{kind}", "", "reader writer"},
	{"GET files/{kind}/{path}", "", "reader writer"},
	{"PUT files/{kind}/{path}", "b", "writer"},
	{"DELETE files/{kind}/{path}", "", "writer"},
	{"POST uploads?name=a.txt", "a", "scoped reader writer elsewhere"},
	{"GET tokens", "", ""},
	{"POST tokens", `{"name": "a"}`, ""},
	{"PATCH tokens/{id}", `{"relay_links": true}`, ""},
	{"DELETE tokens/{id}", "", ""},
	{"GET groups", "", ""},
	{"PUT groups/{name}", `{"tools": "forms"}`, ""},
	{"DELETE groups/{name}", "", ""},
	{"GET settings/mcp", "", "scoped reader writer author manager coder elsewhere"},
	{"PUT settings/mcp", `{"enabled": true}`, ""},
}

var emptyList = regexp.MustCompile(`^\{"\w+":\[\]\}\n$`)

func TestEveryRouteAgainstEveryGrant(t *testing.T) {
	c := serve(t)
	c.call("PUT rulesets/callee", callee).is(200)
	c.call("PUT groups/approval", `{"tools": "forms"}`).is(200)
	agents := map[string]client{}
	for name, grant := range grants {
		agents[name] = c.agent(grant)
	}
	spare := c.call("POST tokens", `{"name": "spare"}`).is(200).text("id")

	proposal := c.call("POST proposals", draftOf(approval, `"rationale": "a",`)).is(200).text("id")

	fingerprint := c.openIssue("approval")

	var run, token string
	arrange := func() {
		c.call("PUT rulesets/approval", approval+"title: Earlier").is(200)
		c.call("PUT rulesets/approval", approval).is(200)
		c.call("POST rulesets/approval/enable", "").is(200)
		run, token = c.pause(`{"amount": 1}`)
		c.call("PUT runs/"+run+"/files/approval", "a").is(200)
		c.call("PUT files/storage/approval/a", "a").is(200)
		c.call("PUT files/context/approval/a", "a").is(200)
	}
	arrange()
	for _, row := range reach {
		documented, _, _ := strings.Cut(strings.Replace(row.route, " ", " /api/v1/", 1), "?")
		c.document.operations[documented]["tried"] = true
		for _, kind := range []string{"storage", "context"} {
			target := func() string {
				return strings.NewReplacer("tokens/{id}", "tokens/"+spare, "proposals/{id}", "proposals/"+proposal,
					"{rule}", "ask", "{id}", run, "{name}", "approval", "{token}", token,
					"{fingerprint}", fingerprint, "{kind}", kind, "{path}", "approval/a").Replace(row.route)
			}
			c.as("").call(target(), row.body).refuses(401, "unauthorized")
			for name, agent := range agents {
				// A token sees the runs that it started, so that route is tried with a token of its own.
				if strings.HasSuffix(row.route, "/runs") {
					agent = c.agent(grants[name])
				}
				r := agent.call(target(), row.body)
				reached := r.status < 300 && !emptyList.MatchString(r.body)
				if reached != slices.Contains(strings.Fields(row.who), name) || r.status >= 300 && r.status != 403 && r.status != 404 {
					t.Errorf("%s as %s: %d %.200s", target(), name, r.status, r.body)
				}
				if reached && !strings.HasPrefix(row.route, "GET") {
					arrange()
				}
				c.wrote(run, paused+" file.attached")
			}
			if !strings.Contains(row.route, "{kind}") {
				break
			}
		}
	}
	for route, operation := range c.document.operations {
		if strings.Contains(route, " /api/") && operation["security"] == nil && operation["tried"] == nil {
			t.Errorf("%s has no row", route)
		}
	}
}
