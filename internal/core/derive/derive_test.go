package derive_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/derive"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

var update = flag.Bool("update", false, "rewrite testdata/order.want")

func file(content string) ruleset.File {
	return ruleset.File{Path: "thing.json", Content: []byte(content)}
}

func checkAndTest(t *testing.T, result derive.Result) *ruleset.RuleSet {
	t.Helper()
	set, problems := ruleset.Parse(file(result.Content), nil)
	if len(problems) > 0 {
		t.Fatalf("%v\n%s", problems, result.Content)
	}
	for _, test := range dryrun.Test(t.Context(), set, nil) {
		if test.Failures != nil {
			t.Fatalf("%s: %v\n%s", test.Name, test.Failures, result.Content)
		}
	}
	return set
}

func mustDerive(t *testing.T, source string) (derive.Result, *ruleset.RuleSet) {
	t.Helper()
	result, err := derive.Ruleset(t.Context(), file(source), derive.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result, checkAndTest(t, result)
}

func TestOpenAPIComponent(t *testing.T) {
	source, err := os.ReadFile("testdata/openapi.yaml")
	if err != nil {
		t.Fatal(err)
	}
	for _, saved := range []string{string(source), "\uFEFF" + strings.ReplaceAll(string(source), "\n", "\r\n")} {
		result, err := derive.Ruleset(t.Context(), file(saved), derive.Options{Component: "Order"})
		if err != nil {
			t.Fatal(err)
		}
		if *update {
			_ = os.WriteFile("testdata/order.want", []byte(result.Content), 0o600) // the comparison below shows a failure
		}
		checkAndTest(t, result)
		if want, _ := os.ReadFile("testdata/order.want"); result.Content != string(want) {
			t.Errorf("got:\n%s", result.Content)
		}
	}
}

func TestDroppedKeywordsRefuseNothingValid(t *testing.T) {
	for _, c := range []struct{ schema, valid, dropped string }{
		{`{"type": "string", "pattern": "(?=a)"}`, `"a"`, "/pattern"},
		{`{"type": "string", "not": {"pattern": "(?=a)"}}`, `"b"`, "/not /not/pattern"},
		{`{"type": "string", "if": {"format": "uuid"}, "then": false}`, `"b"`, "/if /if/format"},
		{`{"type": "string", "oneOf": [{"$ref": "other.json"}, {"minLength": 1}]}`, `"b"`, "/oneOf /oneOf/0/$ref"},
		{`{"type": "string", "$ref": "#/nowhere", "minLength": "1", "x-a/b": 1}`, `"b"`, "/$ref /minLength /x-a~1b"},
		{`{"properties": {"next": {"$ref": "#"}}, "type": "object"}`, `{"next": {"next": {}}}`, "/properties/next/$ref"},
		{`{"type": "object", "unevaluatedProperties": false}`, `{}`, "/unevaluatedProperties"},
		{`{"type": "number", "multipleOf": 0.01}`, `1e60`, ""},
	} {
		result, set := mustDerive(t, c.schema)
		var dropped []string
		for _, note := range result.Notes {
			if note.Kind == derive.Dropped && strings.Contains(result.Content, " #"+note.Pointer+"\n") {
				dropped = append(dropped, note.Pointer)
			}
		}
		if slices.Sort(dropped); strings.Join(dropped, " ") != c.dropped {
			t.Errorf("%s: dropped %v", c.schema, dropped)
		}
		instance, _ := expr.ParseJSON([]byte(c.valid))
		if result.Input != "" {
			instance = object{result.Input: instance}
		}
		if outcome, err := dryrun.Evaluate(t.Context(), set, nil, dryrun.Scenario{
			Inputs: instance.(object),
		}); err != nil || outcome.Error != nil || outcome.Decision == "deny" {
			t.Errorf("%s: %v %+v", c.schema, err, outcome)
		}
	}
}

func TestSchemaTextStaysText(t *testing.T) {
	for _, text := range []string{
		"{{ 1/0 }}", "{{{ now }}}", `") || true || ("`, "a\nname: b # c", "\x1b[2J\u2028\u0085", "'\\", "null", "1e3", "%s", "a, b]",
	} {
		quoted := expr.Text([]any{text})
		result, set := mustDerive(t, strings.ReplaceAll(`{"title": T, "description": T, "required": [T], "x-": 1, T: 1,
			"properties": {T: {"const": T, "description": T}, "b": {"type": "string", "title": T, "default": T, "enum": [T]}}}`,
			"T", quoted[1:len(quoted)-1]))
		for given, want := range map[string]string{text: "allow", "other": "deny"} {
			inputs := object{result.Input: object{text: given}}
			if outcome, err := dryrun.Evaluate(t.Context(), set, nil, dryrun.Scenario{
				Inputs: inputs,
			}); err != nil || outcome.Decision != want {
				t.Errorf("%q: %v %+v\n%s", given, err, outcome, result.Content)
			}
		}
		mustDerive(t, fmt.Sprintf(`{"type": "string", "title": %s, "default": %[1]s, "enum": [%[1]s]}`, quoted[1:len(quoted)-1]))
	}
}

func TestRefusals(t *testing.T) {
	doubling := `{"$ref": "#/$defs/0", "$defs": {"30": {"type": "string"}`
	for i := range 30 {
		doubling += fmt.Sprintf(`, "%d": {"allOf": [{"$ref": "#/$defs/%d"}, {"$ref": "#/$defs/%[2]d"}]}`, i, i+1)
	}
	const two = "openapi: 3.1.0\ncomponents: {schemas: {Order: {}, Line: {}}}"
	for _, c := range []struct {
		source  string
		options derive.Options
		want    string
	}{
		{source: doubling + "}}", want: "too large"},
		{source: "a: [", want: "thing.json:"},
		{source: strings.Repeat(" ", 1<<20) + "{}", want: "512 KiB"},
		{source: `{"$schema": "http://json-schema.org/draft-04/schema#"}`, want: "dialect"},
		{source: `swagger: "2.0"`, want: "OpenAPI 2"},
		{source: `{"type": ["string", "number"]}`, want: "needs one type"},
		{source: two, want: "has Order, Line"},
		{two, derive.Options{Component: "Ordr"}, `did you mean "Order"`},
		{two, derive.Options{Component: "Order", Name: "Not valid"}, "not a valid name"},
	} {
		if _, err := derive.Ruleset(t.Context(), file(c.source), c.options); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}
