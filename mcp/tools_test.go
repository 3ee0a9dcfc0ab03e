package mcp

import (
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/ruleset"
)

const everyType = `
name: every_type
inputs: &all
  s: {type: string, options: [a, b]}
  t: {type: text, pattern: "^x"}
  n: {type: number, min: 0}
  i: {type: integer, options: [1, 2]}
  b: {type: boolean}
  d: {type: date}
  dt: {type: datetime}
  e: {type: email}
  u: {type: url}
  f: {type: file}
  l: {type: list, items: {type: object, fields: {qty: {type: integer, required: true}}}}
  o: {type: object}
outputs: *all
rules: [{name: keep, do: [{log: {message: kept}}]}]
`

func TestSchemasArePortable(t *testing.T) {
	t.Parallel()
	var check func(path string, schema any)
	check = func(path string, value any) {
		schema, _ := value.(map[string]any)
		if _, typed := schema["type"].(string); !typed {
			t.Errorf("%s has no single type: %v", path, value)
		}
		for _, keyword := range []string{"$ref", "oneOf", "anyOf", "allOf"} {
			if schema[keyword] != nil {
				t.Errorf("%s has %s", path, keyword)
			}
		}
		if schema["type"] == "array" {
			check(path+"[]", schema["items"])
		}
		properties, _ := schema["properties"].(map[string]any)
		for name, property := range properties {
			check(path+"."+name, property)
		}
	}
	for _, tool := range must(newSite(t, everyType).agent(everything).ListTools(t.Context(), nil)).Tools {
		if !regexp.MustCompile(`^[a-z][a-z0-9_]{0,63}$`).MatchString(tool.Name) || tool.Description == "" {
			t.Errorf("%s needs a plain name and a description", tool.Name)
		}
		same(t, tool.InputSchema.(map[string]any)["type"], "object")
		if check(tool.Name, tool.InputSchema); tool.OutputSchema != nil {
			check(tool.Name+" output", tool.OutputSchema)
		}
	}
}

func TestTwoHundredToolsComeInOnePage(t *testing.T) {
	t.Parallel()
	var sources []string
	for i := range 200 {
		sources = append(sources, fmt.Sprintf("{name: r%d, rules: [{name: a, do: [{stop: {}}]}]}", i))
	}
	s := newSite(t, sources...)
	grant := plainGrant
	grant.Tools = "r*,-runs,-forms,-authoring"
	same(t, len(slices.DeleteFunc(s.agent(grant).toolNames(), func(name string) bool { return name[1] > '9' })), 200)
}

func TestHints(t *testing.T) {
	t.Parallel()
	type hints struct{ readOnly, destructive bool }
	got := map[string]hints{}
	for _, tool := range must(newSite(t, greet).agent(everything).ListTools(t.Context(), nil)).Tools {
		got[tool.Name] = hints{tool.Annotations.ReadOnlyHint, *tool.Annotations.DestructiveHint}
	}
	for name, want := range map[string]hints{
		"greet": {readOnly: true}, "expense_approval": {}, "read_form": {readOnly: true}, "delete_ruleset": {destructive: true},
	} {
		if have, listed := got[name]; !listed || have != want {
			t.Errorf("%s: listed is %t and the hints are %+v, want %+v", name, listed, have, want)
		}
	}
}

func TestEachToolIsDeclaredAndServedOnce(t *testing.T) {
	declared, served := map[string]int{}, map[string]int{}
	for _, name := range operator.BuiltInTools() {
		declared[name]++
	}
	for _, tool := range builtIn {
		served[tool.name]++
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(declared)), slices.Sorted(maps.Keys(served))) {
		if declared[name] != 1 || served[name] != 1 {
			t.Errorf("%s has %d rows in workflow/access/tools.go and is registered %d times; want one of each",
				name, declared[name], served[name])
		}
	}
}

func TestARuleSetCannotTakeAToolsName(t *testing.T) {
	for _, name := range append(operator.BuiltInTools(), "action_http", "ignore_issue") {
		source := "{name: " + name + ", rules: [{do: [{stop: {}}]}]}"
		_, problems := ruleset.Parse(ruleset.File{Path: "a.yaml", Content: []byte(source)}, nil)
		if refused, want := problems.Failed(), name != "replay"; refused != want {
			t.Errorf("the name %s: refused is %t, want %t: %v", name, refused, want, problems)
		}
	}
}

func TestFileTools(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a := s.agent(everything)
		const text = "\uFEFF a,b\r\n1,2\r\n\n"
		a.call("save_file", `{"path": "a/b.csv", "content": %q}`, text).has("size", "15")
		a.call("read_file", `{"path": "a/b.csv"}`).has("content", text)
		a.call("save_file", `{"path": "empty", "content": ""}`).has("size", "0")
		a.call("read_file", `{"path": "empty"}`).has("size", "0", "content", "")
		a.call("save_file", `{"kind": "context", "path": "expense_risk/b.bin", "content_base64": "AP\r\n8="}`)
		a.call("read_file", `{"kind": "context", "path": "expense_risk/b.bin"}`).has("content_base64", "AP8=")

		a.call("save_file", `{"path": "x"}`).refuses("invalid_values")
		a.call("save_file", `{"path": "x", "content": "a", "content_base64": "YQ=="}`).refuses("invalid_values")
		a.call("save_file", `{"path": "x", "content_base64": "!"}`).refuses("invalid_values")
		a.call("save_file", `{"path": "a/../x", "content": "a"}`).refuses("invalid_values")
		a.call("read_file", `{"path": "empty", "offset": 1}`).refuses("invalid_values")
		a.call("list_files", `{}`).has("files.#", "2")

		id := s.pause().RunID
		a.call("add_log_entry", `{"run_id": %q, "message": "looked at it"}`, id)
		a.call("read_log", `{"run_id": %q}`, id).says("looked at it")
		a.call("attach_log_file", `{"run_id": %q, "name": "my note.txt", "content": "hi"}`, id)
		same(t, must(a.read("fermata://runs/"+id+"/files/my%20note.txt")).Text, "hi")
	})
}

func TestALargeFileComesInWholeCharacters(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, text := s.agent(everything), strings.Repeat("€", maxPartBytes/2)
	s.save(files.Storage, "big.txt", text)
	first := a.call("read_file", `{"path": "big.txt"}`)
	second := a.call("read_file", `{"path": "big.txt", "offset": %s}`, first.get("next_offset")).has("next_offset", "")
	if first.get("content")+second.get("content") != text {
		t.Error("the parts differ from the file")
	}
	s.save(files.Storage, "huge", strings.Repeat("x", maxResourceBytes+1))
	_, err := a.read("fermata://storage/huge")
	wantError(t, err, "read_file")
}

func TestAFileAsAnInput(t *testing.T) {
	onBothRevisions(t, func(_ *testing.T, s *site) {
		a := s.agent(everything)
		run := a.call("every_type", `{"f": {"name": "a.txt", "content_base64": %q}}`, base64.StdEncoding.EncodeToString([]byte("hello")))
		run.has("status", "completed", "outputs.f.size", "5")
		a.call("every_type", `{"f": %s}`, wire.Encode(run.data.(map[string]any)["outputs"].(map[string]any)["f"])).refuses("invalid_values")
	}, everyType)
}

func TestAuthoringTools(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a := s.agent(everything)
		a.call("list_rulesets", `{"query": "REVIEWER expense_approval"}`).has("rulesets.#", "1")
		source := a.call("get_ruleset", `{"name": "expense_approval"}`).get("source")
		a.call("check_ruleset", `{"content": %q}`, source).has("ok", "true").says("3 of 3 tests passed")
		a.call("check_ruleset", `{"content": %q}`, strings.Replace(source, "paid: 750", "paid: 751", 1)).
			has("ok", "false").says("the reviewer lowers the amount")
		a.call("check_ruleset", `{"files": [{"path": "a.yaml", "content": "\n\nname: a\nrulez: []"}]}`).
			has("ok", "false").says("a.yaml:4:1")
		a.call("check_ruleset", `{}`).refuses("invalid_values")

		a.call("evaluate_ruleset", `{"name": "expense_approval", "inputs": %s}`, largeExpense).has("status", "paused")
		a.call("evaluate_ruleset", `{"name": "expense_approval", "inputs": %s, "answers": [{"values": {"decision": "approve"}}]}`,
			largeExpense).has("outputs.paid", "900")
		a.call("evaluate_ruleset", `{"content": %q}`, greet).has("outputs.text", "Hello, you")
		same(t, s.runCount(), 0)

		a.call("list_actions", `{}`).says(`"human"`)
		a.call("read_docs", `{}`).says(`"language"`)
		a.call("read_docs", `{"topic": "docs/Language.md#values"}`).has("topic", "language")
		a.call("read_docs", `{"topic": "lnguage"}`).refuses("not_found").says("language")
	})
}

func TestManageTools(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		a := s.agent(everything)
		a.call("save_ruleset", `{"content": "name: a\nrulez: []"}`).refuses("invalid_ruleset").says("rulez")
		a.call("save_ruleset", `{"content": %q}`, greet).has("rulesets.0.name", "greet")
		a.call("greet", `{}`).has("outputs.text", "Hello, you")
		a.call("set_ruleset_enabled", `{"name": "greet", "enabled": false}`).has("enabled", "false")
		a.call("run_ruleset", `{"name": "greet"}`).refuses("disabled")
		a.call("set_ruleset_enabled", `{"name": "greet"}`).refuses("invalid_values")
		a.call("delete_ruleset", `{"name": "greet"}`).has("deleted", "true")
		_, err := a.try("greet", `{}`)
		wantError(t, err, "unknown tool")
	})
}

func TestAnActionIsARecordedRun(t *testing.T) {
	onBothRevisions(t, func(_ *testing.T, s *site) {
		echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = w.Write(must(io.ReadAll(r.Body)))
		}))
		defer echo.Close()
		a := s.agent(everything)
		run := a.call("action_http", `{"method": "POST", "url": %q, "body": "{{ secrets.KEY }}"}`, echo.URL)
		run.has("status", "completed", "outputs.result.body", "{{ secrets.KEY }}")
		a.call("get_run", `{"run_id": %q}`, run.get("run_id")).has("status", "completed")
		a.call("action_http", `{}`).refuses("invalid_values")
	})
}
