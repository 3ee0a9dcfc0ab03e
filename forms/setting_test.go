package forms_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

// configure applies settings written as JSON, as a parser would.
func configure(f *forms.Field, settings string) error {
	for name, v := range object(settings) {
		template := expr.Constant(v)
		if text, ok := v.(string); ok {
			template = must(expr.CompileTemplate(text))
		}
		if err := f.Set(name, template); err != nil {
			return err
		}
	}
	return f.Check()
}

func TestSettingsThatDoNotFit(t *testing.T) {
	for _, c := range [][3]string{
		{"strnig", `{}`, `did you mean "string"`},
		{"list", `{}`, "needs items"},
		{"string", `{"lable":"a"}`, `did you mean "label"`},
		{"string", `{"required":"no"}`, "required must be true or false"},
		{"string", `{"secret":"{{ a }}"}`, "hole"},
		{"string", `{"pattern":"("}`, "not a regular expression"},
		{"string", `{"options":[]}`, "empty"},
		{"string", `{"options":["a",""]}`, "option 2 is blank"},
		{"string", `{"options":["a"],"default":"b"}`, "default: must be one of a"},
		{"string", `{"options":["a"],"value":"b"}`, "value: must be one of a"},
		{"string", `{"widget":"buttons"}`, "needs options"},
		{"string", `{"min":-1}`, "negative"},
		{"number", `{"options":["a"]}`, "option 1 must be a number"},
		{"number", `{"min":10,"max":9}`, "min (10) is above max (9)"},
		{"number", `{"pattern":"{{ p }}"}`, "pattern is for text"},
		{"date", `{"min":3}`, "min must be a date"},
		{"boolean", `{"max":1}`, "cannot have min or max"},
	} {
		if err := configure(&forms.Field{Type: forms.Type(c[0])}, c[1]); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("%s %s: got %v, want %s", c[0], c[1], err, c[2])
		}
	}
}

func TestHolesResolveAndSurviveTheLog(t *testing.T) {
	amount, item := &forms.Field{Name: "amount", Type: forms.Integer}, &forms.Field{Type: forms.String}
	fs := forms.Fields{amount, {Name: "tags", Type: forms.List, Items: item}, {Name: "note", Type: forms.Text}}
	for f, settings := range map[*forms.Field]string{
		amount: `{"value":"{{ n }}","max":"{{ n - 1 }}","label":"Pay"}`, item: `{"options":"{{ tags }}","widget":"buttons"}`,
	} {
		if err := configure(f, settings); err != nil {
			t.Fatal(err)
		}
	}
	logged := must(json.Marshal(must(fs.Resolve(t.Context(), expr.Values(object(`{"n":9007199254740993,"tags":["a",7]}`))))))
	wantJSON(t, json.RawMessage(logged), `{"amount":{"value":9007199254740993,"max":9007199254740992},"tags.*":{"options":["a",7]}}`)
	settings := forms.Settings{}
	for path, own := range object(string(logged)) {
		settings[path] = own.(map[string]any)
	}
	resolved := fs.With(settings)
	if amount.Value != nil || item.Options != nil || resolved[2] != fs[2] {
		t.Error("With must copy what changes, and only that")
	}
	wantJSON(t, resolved.Prefill(), `{"amount":9007199254740993,"tags":null,"note":null}`)
	refuses(t, resolved, nil, "amount", "at most 9007199254740992")
	accepts(t, resolved, object(`{"amount":1,"tags":["A","7"]}`), `{"amount":1,"tags":["a","7"],"note":null}`)

	for scope, want := range map[string]string{`{"n":1.5}`: "field amount: value", `{"n":"a"}`: "field amount: max", `{"n":1}`: "field tags.*: options must be a list"} {
		if _, err := fs.Resolve(t.Context(), expr.Values(object(scope))); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", scope, err, want)
		}
	}
	if settings := must(order().Resolve(t.Context(), nil)); settings != nil {
		t.Errorf("no holes gave %v", settings)
	}
}
