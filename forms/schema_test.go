package forms_test

import (
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

func everyType() forms.Fields {
	return append(order(), forms.Fields{
		{Name: "code", Type: forms.String, Required: true, Pattern: `^[A-Z]{2}$`, Max: 2},
		{Name: "kind", Type: forms.String, Required: true, Options: []any{"a", "b"}, Default: "a"},
		{Name: "note", Type: forms.Text, Required: true, ShowWhen: when(`form.kind == "b"`)},
		{Name: "n", Type: forms.Number, Min: 0.5}, {Name: "pin", Type: forms.Integer, Secret: true},
		{Name: "ok", Type: forms.Boolean}, {Name: "day", Type: forms.Date, Min: "2026-01-01"}, {Name: "at", Type: forms.DateTime},
		{Name: "mail", Type: forms.Email}, {Name: "site", Type: forms.URL}, {Name: "meta", Type: forms.Object},
		{Name: "file", Type: forms.File, Max: 10},
	}...)
}

// compile checks the schema against its metaschema, and against what strict MCP clients accept.
func compile(t *testing.T, schema map[string]any) *jsonschema.Schema {
	t.Helper()
	document := object(expr.Text(schema))
	var portable func(s map[string]any)
	portable = func(s map[string]any) {
		for _, keyword := range []string{"$ref", "oneOf", "anyOf", "allOf", "additionalProperties"} {
			if _, ok := s[keyword]; ok {
				t.Errorf("%s in %v", keyword, s)
			}
		}
		if s["type"].(string) == "array" {
			portable(s["items"].(map[string]any))
		}
		properties, _ := s["properties"].(map[string]any)
		for _, property := range properties {
			portable(property.(map[string]any))
		}
	}
	portable(document)
	c := jsonschema.NewCompiler()
	c.AssertFormat()
	if err := c.AddResource("urn:fields", document); err != nil {
		t.Fatal(err)
	}
	return must(c.Compile("urn:fields"))
}

func TestTheSchemaAgreesWithTheValidator(t *testing.T) {
	fs := everyType()
	schema := compile(t, fs.Schema())
	for values, valid := range map[string]bool{
		`{"code":"AB"}`: true, `{"code":"AB","n":0.5,"day":"2026-12-25","items":[{"qty":1}],"meta":{"a":null}}`: true,
		`{}`: false, `{"code":"ab"}`: false, `{"code":"AB","kind":"c"}`: false, `{"code":"AB","n":0.4}`: false,
		`{"code":"AB","pin":1.5}`: false, `{"code":"AB","mail":"a"}`: false, `{"code":"AB","items":[{"qty":0}]}`: false,
		`{"code":"AB","file":{"content":"a"}}`: false,
	} {
		_, err := fs.Validate(t.Context(), object(values), nil)
		if bySchema := schema.Validate(object(values)); (err == nil) != valid || (bySchema == nil) != valid {
			t.Errorf("%s: the validator gave %v and the schema %v", values, err, bySchema)
		}
	}
	if err := schema.Validate(object(`{"code":"AB","file":{"name":"a","content_base64":"YQ=="}}`)); err != nil {
		t.Error(err)
	}
}

func TestOutputsFitTheirSchema(t *testing.T) {
	fs := everyType()
	schema := compile(t, fs.OutputSchema())
	outputs := must(fs.Validate(t.Context(), object(`{"code":"AB","pin":7,"at":"25 Dec 2026","site":"https://example.com/ü",
		"items":[{"sku":null,"qty":1}],"file":`+receipt+`}`), nil))
	for _, shown := range []map[string]any{{}, forms.WithoutNulls(fs.Mask(outputs))} {
		if err := schema.Validate(shown); err != nil {
			t.Error(err)
		}
	}
}

func TestOnlyPatternsThatJavaScriptReadsAreKeywords(t *testing.T) {
	for pattern, portable := range map[string]bool{
		`^(?:[A-Z]{2,3}|\d+)\.[\w-]*$`: true,
		`(?i)a`:                        false, `\Aa\z`: false, `[[:alpha:]]`: false, `a\-b`: false, `a{`: false, `[\w-.]`: false,
	} {
		schema := forms.Fields{{Name: "x", Type: forms.String, Pattern: pattern}}.Schema()
		x := schema["properties"].(map[string]any)["x"].(map[string]any)
		if (x["pattern"] != nil) != portable || (x["description"] != nil) == portable {
			t.Errorf("%s gave %v", pattern, x)
		}
	}
}
