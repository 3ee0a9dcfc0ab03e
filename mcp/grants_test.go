package mcp

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

func kindsOfGrant() map[string]access.Grant {
	ours := []string{"expense_approval", "greet", "spare"}
	elsewhere := everything
	elsewhere.AllRulesets, elsewhere.Rulesets, elsewhere.StoragePrefix = false, []string{"expense_risk"}, "invoices/20"
	return map[string]access.Grant{
		"none":      {},
		"plain":     {Rulesets: ours},
		"star":      {AllRulesets: true, Tools: "*,-submit_form,-greet"},
		"logs":      {Rulesets: ours, Logs: access.Read},
		"logs+":     {Rulesets: ours, Logs: access.Write},
		"attached":  {Rulesets: ours, LogFiles: access.Read},
		"attached+": {Rulesets: ours, LogFiles: access.Write},
		"storage":   {Storage: access.Read},
		"storage+":  {Storage: access.Write, StoragePrefix: "invoices/2025"},
		"context":   {Rulesets: ours, ContextFiles: access.Read},
		"context+":  {Rulesets: ours, ContextFiles: access.Write},
		"prompts":   {Rulesets: ours, Prompts: true},
		"author":    {Rulesets: ours, Tools: "authoring"},
		"replayer":  {Rulesets: ours, Tools: "replay"},
		"manager":   {Rulesets: ours, Tools: "manage"},
		"scanner":   {Tools: "scan", Projects: []string{"other"}},
		"coder":     coder,
		"actor":     {Tools: "actions"},
		"elsewhere": elsewhere, // every right, on other rule sets and another folder
	}
}

// usual are the grants of our rule sets with the default tools.
const usual = "plain logs logs+ attached attached+ context context+ prompts"

// A grantRow names a tool, prompt or resource template, a use of it, and the kinds of grant that it works for.
type grantRow struct{ name, use, allowed string }

// RUN and LINK are those of a paused run that the operator started, and OWN is one that the token did.
var toolRows = []grantRow{
	{"expense_approval", largeExpense, usual + " star"},
	{"greet", `{}`, usual},
	{"spare", `{}`, usual + " star"},
	{"run_ruleset", `{"name": "greet"}`, usual},
	{"get_run", `{"run_id": "RUN"}`, "logs logs+"},
	{"get_run", `{"run_id": "OWN"}`, usual + " star"},
	{"list_runs", `{} RUN`, "logs logs+"},
	{"read_log", `{"run_id": "RUN"}`, "logs logs+"},
	{"cancel_run", `{"run_id": "RUN"}`, ""},
	{"cancel_run", `{"run_id": "OWN"}`, usual + " star"},
	{"list_forms", `{} LINK`, usual + " star"},
	{"read_form", `{"link": "LINK"}`, usual + " star"},
	{"submit_form", `{"link": "LINK", "values": {"decision": "approve"}}`, usual},
	{"list_files", `{} invoices/2025/a`, "storage storage+"},
	{"list_files", `{} invoices/2025-old/a`, "storage"},
	{"list_files", `{"kind": "context"} greet/a`, "context context+"},
	{"read_file", `{"path": "invoices/2025/a"}`, "storage storage+"},
	{"read_file", `{"path": "invoices/2025-old/a"}`, "storage"},
	{"read_file", `{"path": "invoices/2025/../2025-old/a"}`, ""},
	{"read_file", `{"kind": "context", "path": "greet/a"}`, "context context+"},
	{"save_file", `{"path": "invoices/2025/b", "content": "b"}`, "storage+"},
	{"save_file", `{"path": "invoices/2025-old/b", "content": "b"}`, ""},
	{"save_file", `{"kind": "context", "path": "greet/b", "content": "b"}`, "context+"},
	{"add_log_entry", `{"run_id": "RUN", "message": "b"}`, "logs+"},
	{"attach_log_file", `{"run_id": "RUN", "name": "b", "content": "b"}`, "attached+"},
	{"list_rulesets", `{} greet`, "star author"},
	{"get_ruleset", `{"name": "greet"}`, "star author"},
	{"check_ruleset", `{"content": "{name: a, rules: [{name: a, do: [{rule: {ruleset: greet}}]}]}"} "ok":true`, "star author"},
	{"evaluate_ruleset", `{"name": "greet"}`, "star author"},
	{"list_rules", `{} greet/`, "star author"},
	{"explain_rule", `{"id": "spare/a"}`, "star author"},
	{"compile_ruleset", `{"name": "greet"}`, "star author"},
	{"propose_ruleset", `{"rationale": "a", "content": "` + spare + `"}`, "star author"},
	{"replay", `{"content": "` + spare + `"}`, "replayer"},
	{"list_proposals", `{} PROPOSAL`, "star author"},
	{"get_proposal", `{"id": "PROPOSAL"}`, "star author"},
	{"list_actions", `{}`, "star author elsewhere"},
	{"read_docs", `{}`, "star author elsewhere"},
	{"derive_ruleset", `{"content": "type: string"}`, "star author elsewhere"},
	{"analyze_source", `{"files": [{"path": "a.go"}]}`, "star author elsewhere"},
	{"scan_files", `{"path": "a.go", "content": "package a"}`, "star elsewhere scanner coder"},
	{"suggest_fix", `{"path": "a.go", "content": "package a", "fingerprint": "a"} has no finding`, "star elsewhere scanner coder"},
	{"verify_fix", `{"path": "a.go", "content": "package a"}`, "star elsewhere scanner coder"},
	{"list_projects", `{} shop`, "coder"},
	{"report_scan", `{"project": "shop", "files": [{"path": "a.go", "content": "package a"}]}`, "coder"},
	{"get_issues", `{"project": "shop"}`, "coder"},
	{"resolve_issue", `{"project": "shop", "fingerprint": "a", "content": "package a"} has no issue`, "coder"},
	{"action_http", `{"url": "SINK"}`, "actor elsewhere"},
	{"action_email", `{} invalid_values`, "actor elsewhere"},
	{"action_publish", `{} invalid_values`, "actor elsewhere"},
	{"save_ruleset", `{"content": "` + spare + `"}`, "manager"},
	{"set_ruleset_enabled", `{"name": "spare", "enabled": false}`, "manager"},
	{"delete_ruleset", `{"name": "spare"}`, "manager"},
}

var resourceRows = []grantRow{
	{runsResource.template, "fermata://runs RUN", "logs logs+"},
	{runResource.template, "fermata://runs/RUN", "logs logs+"},
	{logResource.template, "fermata://runs/RUN/log", "logs logs+"},
	{runFileResource.template, "fermata://runs/RUN/files/a", "attached attached+"},
	{storageResource.template, "fermata://storage/invoices/2025/a", "storage storage+"},
	{storageResource.template, "fermata://storage/invoices/2025-old/a", "storage"},
	{contextResource.template, "fermata://context/greet/a", "context context+"},
	{rulesetResource.template, "fermata://rulesets/greet", "star author"},
	{docsResource.template, "fermata://docs/language", "star author elsewhere"},
}

var promptRows = []grantRow{{"greet_toast", "", "prompts"}, {"compliance_review", "", "star elsewhere scanner coder"}}

const spare = `{name: spare, rules: [{name: a, do: [{stop: {}}]}]}`

func TestEveryToolResourceAndPromptAgainstEveryGrant(t *testing.T) {
	t.Parallel()
	sink := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(sink.Close)
	for kind, grant := range kindsOfGrant() {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, greet, spare)
			run, a := s.pause(), s.agent(grant)
			s.save(files.Storage, "invoices/2025/a", "a")
			s.save(files.Storage, "invoices/2025-old/a", "a")
			s.save(files.Context, "greet/a", "a")
			must(s.Runs.AttachFile(t.Context(), operator, run.RunID, "a", "", strings.NewReader("a")))
			must(s.Projects.CreateProject(t.Context(), operator, projects.ProjectSettings{Name: "shop"}))
			own := "none"
			if slices.Contains(a.toolNames(), "expense_approval") {
				own = a.call("expense_approval", largeExpense).get("run_id")
			}
			proposal := must(s.Review.Propose(t.Context(), operator,
				review.ProposalRequest{Rationale: "a", Files: []ruleset.File{{Path: "a.yaml", Content: []byte(greet)}}}))
			fill := strings.NewReplacer("PROPOSAL", proposal.ID, "RUN", run.RunID, "OWN", own, "LINK", run.Form.URL, "SINK", sink.URL).
				Replace
			judge := func(row grantRow, worked bool, outcome ...any) {
				if want := slices.Contains(strings.Fields(row.allowed), kind); worked != want {
					t.Errorf("%s %s: worked is %t: %.300s", row.name, row.use, worked, fmt.Sprint(outcome...))
				}
			}

			listed := string(wire.Encode(must(a.ListResources(t.Context(), nil))))
			for _, row := range resourceRows {
				uri, shows, _ := strings.Cut(fill(row.use), " ")
				contents, err := a.read(uri)
				worked := err == nil && strings.Contains(contents.Text, shows)
				if judge(row, worked, err); !worked && strings.Contains(listed, `"`+uri+`"`) {
					t.Errorf("%s is listed", uri)
				}
			}
			listed = string(wire.Encode(must(a.ListPrompts(t.Context(), nil))))
			for _, row := range promptRows {
				_, err := a.GetPrompt(t.Context(), &sdk.GetPromptParams{Name: row.name, Arguments: map[string]string{"who": "Kim"}})
				judge(row, err == nil, err)
				judge(row, strings.Contains(listed, row.name), listed)
			}
			for _, row := range toolRows {
				// What follows the arguments must be in the answer. Without it, the answer must be no refusal.
				use := fill(row.use)
				end := strings.LastIndex(use, "}") + 1
				shows := strings.TrimSpace(use[end:])
				offered := slices.Contains(a.toolNames(), row.name)
				result, err := a.try(row.name, "%s", use[:end])
				if offered != (err == nil) {
					t.Errorf("%s: listed is %t, and calling gave %v", row.name, offered, err)
				}
				answer := string(wire.Encode(result))
				judge(row, err == nil && (shows != "" || !result.IsError) && strings.Contains(answer, shows), answer, err)
			}
		})
	}
}

func TestEverythingOfferedHasAGrantRow(t *testing.T) {
	t.Parallel()
	s := newSite(t, greet, spare)
	a := s.agent(everything)
	need := func(rows []grantRow, name string) {
		if !slices.ContainsFunc(rows, func(row grantRow) bool { return row.name == name }) {
			t.Errorf("%s has no row", name)
		}
	}
	rulesets := must(s.Catalog.Rulesets(t.Context(), operator, ""))
	for _, name := range a.toolNames() {
		if !slices.ContainsFunc(rulesets, func(rs catalog.RulesetInfo) bool { return rs.Name == name }) { // the examples are alike
			need(toolRows, name)
		}
	}
	for _, template := range must(a.ListResourceTemplates(t.Context(), nil)).ResourceTemplates {
		need(resourceRows, template.URITemplate)
	}
	for _, prompt := range must(s.agent(kindsOfGrant()["prompts"]).ListPrompts(t.Context(), nil)).Prompts {
		need(promptRows, prompt.Name)
	}
}
