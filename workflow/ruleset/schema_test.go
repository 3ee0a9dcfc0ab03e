package ruleset_test

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/workflow/ruleset"
)

func asJSON(t *testing.T, v any) any {
	t.Helper()
	text, err := json.Marshal(v)
	must(t, err)
	v, err = jsonschema.UnmarshalJSON(bytes.NewReader(text))
	must(t, err)
	return v
}

func compile(t *testing.T, schema map[string]any) *jsonschema.Schema {
	t.Helper()
	compiler := jsonschema.NewCompiler()
	must(t, compiler.AddResource("schema.json", asJSON(t, schema)))
	compiled, err := compiler.Compile("schema.json")
	must(t, err)
	return compiled
}

func validate(t *testing.T, schema *jsonschema.Schema, source string) error {
	t.Helper()
	var document any
	must(t, yaml.Unmarshal([]byte(source), &document))
	return schema.Validate(asJSON(t, document))
}

func manual(t *testing.T) string {
	text, err := os.ReadFile("../../docs/language.md")
	must(t, err)
	return string(text)
}

func TestExamplesAndManualPassParserAndSchema(t *testing.T) {
	files, err := ruleset.ReadFiles("../../examples")
	must(t, err)
	sets := []*ruleset.RuleSet{parse(t, everything)}
	for _, f := range ruleset.Bundle(files) {
		set, problems := ruleset.Parse(f, effects)
		meant := func(p ruleset.Problem) bool { // and said so in the example's comment
			const chooses = "the caller chooses who answers"
			return strings.Contains(p.Message, chooses) && strings.Contains(string(f.Content), chooses)
		}
		if problems = slices.DeleteFunc(problems, meant); len(problems) > 0 {
			t.Fatal(problems)
		}
		sets = append(sets, set)
	}
	blocks := regexp.MustCompile("(?s)```yaml\r?\n(.*?)```").FindAllStringSubmatch(manual(t), -1)
	for _, block := range blocks {
		sets = append(sets, parse(t, block[1]))
	}
	if len(files) == 0 || len(blocks) == 0 {
		t.Fatalf("%d examples and %d rule sets in the manual", len(files), len(blocks))
	}
	if problems := ruleset.Link(sets, nil); len(problems) > 0 {
		t.Error(problems)
	}
	schema := compile(t, ruleset.Schema(effects))
	for _, set := range sets {
		if err := validate(t, schema, string(set.Source)); err != nil {
			t.Errorf("%s: %v", set.Name, err)
		}
	}
}

func TestSchemaRefusesMistakes(t *testing.T) {
	schema := compile(t, ruleset.Schema(effects))
	for _, source := range []string{
		"title: no name",
		"name: Capital",
		"{name: a, rule: []}",
		"{name: a, timeout: soon}",
		"{name: a, inputs: {x: {type: list, items: {type: nubmer}}}}",
		"{name: a, inputs: {x: {show_when: y}}}",
		"{name: a, rules: [{do: [{stopp: {}}]}]}",
		"{name: a, rules: [{do: [{stop: {}, fail: x}]}]}",
		"{name: a, rules: [{do: [{do: [{http: {method: GET}}]}]}]}",
		"{name: a, rules: [{do: [{human: {max_uses: many}}]}]}",
	} {
		if validate(t, schema, source) == nil {
			t.Errorf("accepted %s", source)
		}
	}
}

func TestActionSchemasStandAlone(t *testing.T) {
	docs := ruleset.Actions(effects)
	for _, doc := range docs {
		if compile(t, doc.Parameters); doc.Description == "" {
			t.Errorf("%s has no description", doc.Name)
		}
	}
	equal(t, []string{docs[0].Name, docs[len(docs)-1].Name}, []string{"set", "load"})
}

func TestManualNamesEveryKey(t *testing.T) {
	text := manual(t)
	var walk func(v any)
	walk = func(v any) {
		switch v := v.(type) {
		case []any:
			for _, item := range v {
				walk(item)
			}
		case map[string]any:
			properties, _ := v["properties"].(map[string]any)
			for name := range properties {
				if !strings.Contains(text, "`"+name+"`") {
					t.Errorf("the manual does not name %s", name)
				}
			}
			for _, item := range v {
				walk(item)
			}
		}
	}
	walk(ruleset.Schema(nil))
}
