package derive_test

import (
	"bytes"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/derive"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/workflow/fault"
)

var schemaCount = flag.Int("schemas", 250, "how many random schemas to compare with a validator")

type object = map[string]any

type generator struct {
	*rand.Rand
	draft string
}

func pick[T any](g generator, choices ...T) T { return choices[g.IntN(len(choices))] }

var (
	memberNames = []string{"a", "b", "size"}
	numbers     = []any{-1, 0, 1, 2, 3, 6, 0.5, 1.5, 0.3}
	texts       = []any{"x", "xy", "abc", "é😀", "{{ 1 }}", `q"\'`, "X", "", "1"}
	keywordsOf  = map[string][]string{
		"number":  {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
		"integer": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
		"string":  {"minLength", "maxLength", "pattern"},
		"array":   {"minItems", "maxItems", "uniqueItems", "contains", "minContains", "maxContains", "tuple", "items"},
		"object": {
			"required", "minProperties", "maxProperties", "additionalProperties", "patternProperties",
			"propertyNames", "dependentRequired", "dependentSchemas", "dependencies", "properties",
		},
		"boolean": {"const"},
	}
)

func (g generator) kind() string {
	return pick(g, "number", "integer", "string", "string", "boolean", "array", "object")
}

// schema mostly describes one kind of value. A typed one declares it, with its members or items.
func (g generator) schema(kind string, depth int, typed, refers bool) any {
	if !typed && g.IntN(15) == 0 {
		return g.IntN(2) == 0
	}
	s := object{}
	sub := func() any { return g.schema(kind, depth-1, false, refers) }
	other := func() any { return g.schema(g.kind(), depth-1, false, refers) }
	if typed || g.IntN(3) == 0 {
		s["type"] = pick[any](g, kind, kind, kind, kind, kind, kind, kind, kind, []any{kind, "null"})
	}
	if typed && depth >= 0 && kind == "array" {
		s["items"] = g.schema(g.kind(), depth-1, true, refers)
	}
	if typed && depth >= 0 && kind == "object" {
		properties := object{}
		for _, name := range memberNames {
			properties[name] = g.schema(g.kind(), depth-1, g.IntN(20) > 0, refers)
		}
		s["properties"] = properties
	}
	for range 1 + g.IntN(2) {
		keyword := pick(g, keywordsOf[kind]...)
		if g.IntN(3) == 0 {
			keyword = pick(g, "allOf", "anyOf", "oneOf", "not", "if", "$ref", "enum", "const")
		}
		if s[keyword] != nil || depth < 0 {
			continue
		}
		g.addKeyword(s, keyword, kind, sub, other)
	}
	if !refers {
		delete(s, "$ref")
	}
	if s["$ref"] != nil && g.draft == "draft-07" { // the validator applies this sibling, which the draft says to ignore
		delete(s, "const")
	}
	return s
}

func (g generator) addKeyword(s object, keyword, kind string, sub, other func() any) {
	switch keyword {
	case "minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum":
		s[keyword] = pick(g, numbers...)
	case "multipleOf":
		s[keyword] = pick(g, 2, 3, 0.5, 0.1)
	case "pattern":
		s[keyword] = pick(g, "^x", "^[a-z]+$", "{{", `\\`)
	case "uniqueItems":
		s[keyword] = true
	case "contains", "items", "additionalProperties":
		s[keyword] = pick(g, other(), false)
	case "tuple":
		if g.draft == "draft/2020-12" {
			s["prefixItems"] = []any{other()}
		} else {
			s["items"], s["additionalItems"] = []any{other()}, other()
		}
	case "required":
		s[keyword] = []any{pick(g, memberNames...)}
	case "properties", "patternProperties":
		s[keyword] = object{pick(g, memberNames...): other()}
	case "propertyNames":
		s[keyword] = object{"maxLength": 1}
	case "dependentRequired", "dependencies":
		s[keyword] = object{pick(g, memberNames...): []any{pick(g, memberNames...)}}
	case "dependentSchemas":
		s[keyword] = object{pick(g, memberNames...): sub()}
	case "allOf", "anyOf", "oneOf":
		s[keyword] = []any{sub(), pick(g, sub(), sub(), sub(), other(), any(object{"type": "null"}))}
	case "not":
		s[keyword] = sub()
	case "if":
		s["if"], s[pick(g, "then", "else")], s["then"] = sub(), sub(), sub()
	case "$ref":
		s[keyword] = "#/definitions/" + kind
	case "const":
		s[keyword] = g.instance(object{"type": kind}, 1)
	case "enum":
		s[keyword] = []any{g.instance(object{"type": kind}, 1), "xy", 2}
	default:
		s[keyword] = g.IntN(3)
	}
}

// instance mostly has the shape that the schema declares.
func (g generator) instance(schema any, depth int) any {
	s, _ := schema.(object)
	kind, _ := s["type"].(string)
	if kind == "" || g.IntN(25) == 0 {
		kind = pick(g, g.kind(), g.kind(), g.kind(), "null")
	}
	switch {
	case s["const"] != nil && g.IntN(2) == 0:
		return s["const"]
	case kind == "number" || kind == "integer":
		return pick(g, numbers...)
	case kind == "string":
		return pick(g, texts...)
	case kind == "boolean":
		return g.IntN(2) == 0
	case kind == "array":
		list := []any{}
		for range min(g.IntN(4), 3*depth) {
			list = append(list, g.instance(s["items"], depth-1))
		}
		return list
	case kind == "object":
		members := object{}
		properties, _ := s["properties"].(object)
		for _, name := range append(memberNames, "extra") {
			if depth > 0 && g.IntN(2) == 0 && (name != "extra" || g.IntN(8) == 0) {
				members[name] = g.instance(properties[name], depth-1)
			}
		}
		return members
	}
	return nil
}

// noted reports whether the instance holds, at a field that a note names, the very thing that the note warns of.
func noted(notes []derive.Note, f *forms.Field, path string, v any, given bool) bool {
	has := func(kind string) bool {
		return slices.ContainsFunc(notes, func(n derive.Note) bool { return n.Kind == kind && n.Field == path })
	}
	below := func(name string) string { return strings.TrimPrefix(path+"."+name, ".") }
	members, isObject := v.(object)
	if v != nil && !isObject && has("type") {
		return true
	}
	switch v := v.(type) {
	case nil:
		return given && (has("null") || has("type"))
	case string:
		return has("converted") || v == "" && has("blank") || has("options") && !slices.Contains(f.Options, any(v)) &&
			slices.ContainsFunc(f.Options, func(o any) bool { return strings.EqualFold(o.(string), v) })
	case []any:
		return f.Items != nil && slices.ContainsFunc(v, func(row any) bool { return noted(notes, f.Items, below("*"), row, true) })
	}
	for name := range members {
		if f.Fields.Get(name) == nil && has("undeclared") {
			return true
		}
	}
	return isObject && slices.ContainsFunc(f.Fields, func(m *forms.Field) bool {
		member, given := members[m.Name]
		mayBeRequired := slices.ContainsFunc(notes, func(n derive.Note) bool { return n.Kind == "required" && n.Field == below(m.Name) })
		return !given && mayBeRequired || noted(notes, m, below(m.Name), member, given)
	})
}

func exact(t *testing.T, v any) any {
	data, err := json.Marshal(v)
	if err == nil {
		v, err = jsonschema.UnmarshalJSON(bytes.NewReader(data))
	}
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestAgreesWithAValidator(t *testing.T) {
	var derived, excused int
	agreed := map[bool]int{}
	for seed := range *schemaCount {
		g := generator{Rand: rand.New(rand.NewPCG(uint64(seed), 6))}
		g.draft = pick(g, "draft-07", "draft/2019-09", "draft/2020-12")
		schema, definitions := g.schema(pick(g, "object", "object", g.kind()), 2, true, true).(object), object{}
		for _, kind := range []string{"number", "integer", "string", "boolean", "array", "object"} {
			definitions[kind] = g.schema(kind, 0, g.IntN(2) == 0, false)
		}
		schema["$schema"], schema["definitions"] = "https://json-schema.org/"+g.draft+"/schema", definitions
		source, _ := json.Marshal(schema)

		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{})
		if err := compiler.AddResource("mem:schema", exact(t, schema)); err != nil {
			t.Fatal(err)
		}
		validator, err := compiler.Compile("mem:schema")
		if err != nil { // such as an enum that repeats a value
			continue
		}
		result, err := derive.Ruleset(t.Context(), file(string(source)), derive.Options{})
		if err != nil && strings.Contains(err.Error(), "needs one type") {
			continue
		} else if err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, source)
		}
		derived++
		set := checkAndTest(t, result)
		instances := []any{}
		for range 40 {
			instances = append(instances, exact(t, g.instance(schema, 3)))
		}
		for _, test := range set.Tests {
			if instances = append(instances, test.Inputs); result.Input != "" {
				instances[len(instances)-1] = test.Inputs[result.Input]
			}
		}
		for _, instance := range instances {
			inputs, ok := instance.(object)
			if result.Input != "" {
				inputs = object{result.Input: instance}
			} else if !ok {
				continue
			}
			outcome, err := dryrun.Evaluate(t.Context(), set, nil, dryrun.Scenario{Inputs: inputs})
			refused := err != nil && fault.From(err).Code == fault.InvalidValues
			if err != nil && !refused || outcome.Error != nil {
				t.Fatalf("seed %d: %v %+v on %v\n%s", seed, err, outcome.Error, instance, result.Content)
			}
			switch valid := validator.Validate(instance) == nil; {
			case valid == (!refused && outcome.Decision != "deny"):
				agreed[valid]++
			case noted(result.Notes, &forms.Field{Fields: set.Inputs}, "", inputs, true):
				excused++
			default:
				t.Fatalf("seed %d: valid is %t of %#v, but got %v %v\n%s\n%s",
					seed, valid, instance, err, outcome.Findings, source, result.Content)
			}
		}
	}
	t.Logf("%d schemas: agreed on %d valid and %d invalid instances; %d differed as a note says",
		derived, agreed[true], agreed[false], excused)
	if derived < *schemaCount/2 || min(agreed[true], agreed[false]) < 3*excused {
		t.Error("too few instances were compared")
	}
}
