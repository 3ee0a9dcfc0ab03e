package mcp

import (
	"encoding/json"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/testkit/node"
)

func TestTheInspectorAcceptsTheToolList(t *testing.T) {
	t.Parallel()
	s := newSite(t, everyType)
	cmd := node.Command(t, "node_modules/.bin/mcp-inspector", "--cli", s.BaseURL()+"/mcp", "--transport", "http",
		"--header", "Authorization: Bearer "+s.token(everything).Secret, "--method", "tools/list", "--strict")
	var complaints strings.Builder
	cmd.Env, cmd.Stderr = append(cmd.Environ(), "HOME="+t.TempDir()), &complaints
	list, err := cmd.Output()
	if err != nil || strings.Contains(complaints.String(), `tool "`) || !strings.Contains(string(list), `"every_type"`) {
		t.Errorf("%v: %s", err, &complaints)
	}
}

// fixtures are those of the suite's that a rule set can be.
var fixtures = []string{
	`{name: test_simple_text, rules: [{name: a, do: [{stop: {}}]}]}`,
	`{name: test_error_handling, rules: [{name: a, do: [{fail: on purpose}]}]}`,
	`{name: test, prompts: {
  simple_prompt: {messages: [{role: user, text: Hello}]},
  prompt_with_arguments: {arguments: {arg1: {type: string}, arg2: {type: string}}, messages: [{role: user, text: "{{arg1}} {{arg2}}"}]}}}`,
}

// documentedScenarios reads the manual's two lists, so that it cannot claim more than is tested.
func documentedScenarios() (passing, leftOut []string) {
	_, section, _ := strings.Cut(must(findTopic("mcp")).content, "### Scenarios that pass")
	first, second, _ := strings.Cut(section, "### Scenarios left out")
	names := func(text string) (names []string) {
		for _, match := range regexp.MustCompile("`([a-z0-9*-]+)`").FindAllStringSubmatch(text, -1) {
			names = append(names, match[1])
		}
		return names
	}
	return names(first), names(second)
}

func TestConformance(t *testing.T) {
	t.Parallel()
	s, results := newSite(t, fixtures...), t.TempDir()
	token := s.token(everything, func(r *identity.TokenRequest) { r.InURL = true }) // the suite sends no header
	// It exits with 1 because of the scenarios that are left out.
	output, _ := node.Command(t, "node_modules/.bin/conformance", "server", "--suite", "all", "--output-dir", results,
		"--url", s.BaseURL()+"/mcp/token/"+token.Secret).CombinedOutput()

	passing, leftOut := documentedScenarios()
	var passed []string
	for _, entry := range must(os.ReadDir(results)) {
		scenario := regexp.MustCompile(`^server-(.+)-\d{4}-\d\d-\d\dT`).FindStringSubmatch(entry.Name())[1]
		if !slices.Contains(passing, scenario) {
			if !slices.ContainsFunc(leftOut, func(pattern string) bool { return must(path.Match(pattern, scenario)) }) {
				t.Errorf("docs/mcp.md does not name the scenario %s", scenario)
			}
			continue
		}
		var checks []struct{ ID, Status, ErrorMessage string }
		same(t, json.Unmarshal(must(os.ReadFile(filepath.Join(results, entry.Name(), "checks.json"))), &checks), nil)
		for _, check := range checks {
			if check.Status == "FAILURE" &&
				!strings.HasPrefix(check.ErrorMessage, "Not testable: server does not list the diagnostic tool") {
				t.Errorf("%s: %s: %s", scenario, check.ID, check.ErrorMessage)
			} else if check.Status == "SUCCESS" && !slices.Contains(passed, scenario) {
				passed = append(passed, scenario)
			}
		}
	}
	if len(passed) == 0 {
		t.Fatalf("nothing passed: %s", output)
	}
	same(t, slices.Sorted(slices.Values(passed)), slices.Sorted(slices.Values(passing)))
}
