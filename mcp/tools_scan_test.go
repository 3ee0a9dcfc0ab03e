package mcp

import (
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/workflow/access"
)

// It opens with a blank line and has CRLF, which must reach the scanner and the hash as they are.
const trustingClient = "\r\nimport https from 'https'\r\n\r\nexport function agentFor(url) {\r\n  return new https.Agent({ url, " +
	"rejectUnauthorized: false })\r\n}\r\n"

var coder = access.Grant{Tools: "scan", Projects: []string{"shop"}}

func TestScanReportFixVerifyResolve(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		for _, name := range []string{"shop", "other"} {
			must(s.Projects.CreateProject(t.Context(), operator, projects.ProjectSettings{Name: name, Frameworks: []string{"PCI DSS"}}))
		}
		a := s.agent(coder)
		same(t, a.toolNames(),
			"[explain_rule get_issues list_projects list_rules report_scan resolve_issue scan_files suggest_fix verify_fix]")
		prompt := must(a.GetPrompt(t.Context(),
			&sdk.GetPromptParams{Name: "compliance_review", Arguments: map[string]string{"project": "shop"}}))
		for _, text := range []string{a.InitializeResult().Instructions, prompt.Messages[0].Content.(*sdk.TextContent).Text} {
			if !strings.Contains(text, "verify_fix") || !strings.Contains(text, "resolve_issue") {
				t.Errorf("this does not teach the loop: %s", text)
			}
		}

		files := fmt.Sprintf(`[{"path": "api/client.js", "content": %q}]`, trustingClient)
		scanned := a.call("scan_files", `{"files": %s}`, files).has("findings.#", "1", "findings.0.line", "5", "findings.0.cwe", "295")
		rule, fingerprint := scanned.get("findings.0.rule"), scanned.get("findings.0.fingerprint")
		a.call("list_projects", `{}`).has("projects.#", "1", "projects.0.open", "0", "projects.0.frameworks.0", "pci-dss")
		a.call("report_scan", `{"project": "other", "files": %s}`, files).refuses("not_found")
		a.call("report_scan", `{"project": "shop", "branch": "main", "commit": "c0ffee", "files": %s}`, files).has("opened", "1")
		a.call("get_issues", `{"project": "shop"}`).has("issues.0.fingerprint", fingerprint, "issues.0.opened.commit", "c0ffee")

		verify := func(content string) reply {
			return a.call("verify_fix", `{"path": "api/client.js", "content": %q, "rule": %q, "fingerprint": %q}`,
				content, rule, fingerprint)
		}
		resolve := func(content string) reply {
			return a.call("resolve_issue", `{"project": "shop", "fingerprint": %q, "content": %q}`, fingerprint, content)
		}
		disguised := strings.ReplaceAll(trustingClient, "url", "address")
		verify(trustingClient).has("status", "not-resolved")
		verify(disguised).has("status", "unclear")
		resolve(trustingClient).refuses("conflict").says("still fires at api/client.js:5")
		resolve(disguised).refuses("conflict")
		resolve("").refuses("conflict").says("a person must decide")
		a.call("get_issues", `{"project": "shop"}`).has("issues.0.status", "open")

		edit := a.call("suggest_fix", `{"path": "api/client.js", "content": %q, "fingerprint": %q}`, trustingClient, fingerprint)
		fixed := strings.Replace(trustingClient, edit.get("edit.old"), edit.get("edit.new"), 1)
		verify(fixed).has("status", "resolved")
		resolve(fixed).has("status", "resolved")
		a.call("get_issues", `{"project": "shop", "status": "resolved"}`).
			has("issues.0.evidence.rule", rule, "issues.0.evidence.content_hash", fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(fixed))))

		a.call("report_scan", `{"project": "shop", "files": %s}`, files).has("reopened", "1")
		a.call("resolve_issue", `{"project": "shop", "fingerprint": %q, "ignore_reason": "A test server"}`, fingerprint).
			has("status", "paused", "form.can_submit", "false", "form.waiting_for.0", "role:admin")
	})
}

func TestScanFilesSkipsWhatItCannotRead(t *testing.T) {
	t.Parallel()
	a := newSite(t).agent(access.Grant{Tools: "scan"})
	a.call("scan_files",
		`{"files": [{"path": "a.py", "content": "\u0000"}, {"path": "../b\n.py", "content": ""}, {"path": "c.py", "content": `+
			`%q}, {"path": "d.js", "content": %q}]}`,
		strings.Repeat("a\n", 300<<10), trustingClient).has("files", "1", "skipped.#", "3", "findings.0.path", "d.js")
	a.call("scan_files", `{"language": "JavaScript", "content": %q}`, trustingClient).has("findings.#", "1")
	a.call("scan_files", `{"content": "a"}`).refuses("invalid_values").says("language")
	a.call("scan_files", `{"path": "a.py", "content": "a", "frameworks": ["gdrp"]}`).refuses("invalid_values").says("gdpr")
	a.call("scan_files", `{"files": [%s{}]}`, strings.Repeat(`{"path": "a.py", "content": ""},`, 200)).refuses("invalid_values").says("200")
	a.call("scan_files", `{}`).refuses("invalid_values")
}

func TestAnAnswerListsOnlyTheGravestFindings(t *testing.T) {
	t.Parallel()
	a := newSite(t).agent(access.Grant{Tools: "scan"})
	content := strings.Repeat("md5.New()\n", 1001) + "des.NewCipher(key)"
	a.call("scan_files", `{"path": "a.go", "content": %q}`, content).says("1002 findings").
		has("findings.#", "1000", "findings.999.severity", "error", "omitted", "2", "counts.warning", "1001")
	a.call("verify_fix", `{"path": "a.go", "content": %q}`, content).has("remaining.#", "1000", "new.#", "1000", "omitted", "2")
}

func TestTheScanCategoryShowsOnlyPatternRules(t *testing.T) {
	t.Parallel()
	a := newSite(t, greet).agent(access.Grant{AllRulesets: true, Tools: "scan"})
	a.call("list_rules", `{"ruleset": "greet"}`).has("rules.#", "0")
	a.call("explain_rule", `{"id": "greet/say"}`).refuses("not_found")
	id := a.call("list_rules", `{"tag": "gdpr"}`).get("rules.0.id")
	a.call("explain_rule", `{"id": %q}`, id).has("id", id)
	a.call("explain_rule", `{"id": %q}`, id+"x").refuses("not_found").says(`"` + id + `"`)
}
