package forms_test

import (
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

func TestOmittedBlankAndUndeclared(t *testing.T) {
	fs := forms.Fields{
		{Name: "amount", Type: forms.Number, Required: true, Value: 5, Default: 1},
		{Name: "kind", Type: forms.String, Options: []any{"travel", "meals"}, Default: "travel"},
		{Name: "note", Type: forms.Text},
	}
	accepts(t, fs, nil, `{"amount":5,"kind":"travel","note":null}`)
	accepts(t, fs, object(`{"amount":0,"kind":""}`), `{"amount":0,"kind":null,"note":null}`)
	accepts(t, fs, object(`{"kind":" MEALS"}`), `{"amount":5,"kind":"meals","note":null}`)
	refuses(t, fs, object(`{"amount":null}`), "amount", "is required")
	refuses(t, fs, object(`{"kind":"meal"}`), "kind", `must be one of travel, meals; did you mean "meals"?`)
	refuses(t, fs, object(`{"amuont":1}`), "amuont", `is not a known field; did you mean "amount"?`)
}

func TestLimits(t *testing.T) {
	for _, c := range []struct {
		field              forms.Field
		good, bad, message string
	}{
		{forms.Field{Type: forms.Number, Min: 0.01}, "0.01", "0.009", "must be at least 0.01"},
		{forms.Field{Type: forms.Integer, Max: int64(9007199254740992)}, "9007199254740992", "9007199254740993", "at most"},
		{forms.Field{Type: forms.String, Max: 2}, `"éé"`, `"abc"`, "at most 2 characters"},
		{forms.Field{Type: forms.String, Pattern: `^INV-`}, `"INV-1"`, `"1"`, "pattern ^INV-"},
		{forms.Field{Type: forms.String, Options: []any{"ab", "AB"}}, `"AB"`, `"Ab"`, "one of"},
		{forms.Field{Type: forms.Integer, Options: []any{1, 2}}, "2", "3", "one of 1, 2"},
		{forms.Field{Type: forms.Date, Min: "1 Jan 2026"}, `"2026-01-01"`, `"2025-12-31"`, "2026-01-01 or later"},
		{forms.Field{Type: forms.DateTime, Max: "2026-01-01"}, `"2026-01-01T00:00:00Z"`, `"2026-01-01T00:00:00.5Z"`, "or earlier"},
		{forms.Field{Type: forms.List, Min: 1}, "[1]", "[]", "at least 1 item"},
		{forms.Field{Type: forms.File, Max: 5}, receipt, strings.Replace(receipt, ":5", ":6", 1), "at most 5 bytes"},
	} {
		c.field.Name = "x"
		fs := forms.Fields{&c.field}
		accepts(t, fs, object(`{"x":`+c.good+`}`), `{"x":`+c.good+`}`)
		refuses(t, fs, object(`{"x":`+c.bad+`}`), "x", c.message)
	}
}

func TestReadOnly(t *testing.T) {
	fs := forms.Fields{{Name: "x", Type: forms.Number, ReadOnly: true, Value: 12.5, Max: 10}}
	accepts(t, fs, nil, `{"x":12.5}`)
	accepts(t, fs, object(`{"x":"12.50"}`), `{"x":12.5}`)
	for _, other := range []any{1, nil, "abc"} {
		refuses(t, fs, map[string]any{"x": other}, "x", "read-only")
	}
}

func TestRows(t *testing.T) {
	fs := order()
	accepts(t, fs, nil, `{"items":[{"sku":"A","qty":1},{"sku":"B","qty":2}]}`)
	accepts(t, fs, object(`{"items":[{"qty":7},{}]}`), `{"items":[{"sku":"A","qty":7},{"sku":"B","qty":2}]}`)
	accepts(t, fs, object(`{"items":[{"sku":"B"},{"qty":3}]}`), `{"items":[{"sku":"B","qty":2},{"sku":null,"qty":3}]}`)
	refuses(t, fs, object(`{"items":[{"sku":"Z","qty":1}]}`), "items.0.sku", "read-only")
	refuses(t, fs, object(`{"items":[{"sku":"B"},{"sku":"B","qty":2}]}`), "items.1.sku", "read-only")
	refuses(t, fs, object(`{"items":[{},{"qty":0}]}`), "items.1.qty", "at least 1")
	refuses(t, fs, object(`{"items":[{"qyt":1}]}`), "items.0.qyt", `"qty"`)
	refuses(t, fs, object(`{"items":[null]}`), "items.0", "blank")
}

func TestConditions(t *testing.T) {
	fs := forms.Fields{
		{Name: "detail", Type: forms.String, Required: true, ShowWhen: when(`form.reason == "other"`)},
		{Name: "reason", Type: forms.String, ShowWhen: when(`form.decision == "reject"`)},
		{Name: "decision", Type: forms.String, Options: []any{"approve", "reject"}, Required: true},
	}
	accepts(t, fs, object(`{"decision":"approve","reason":"other","detail":7}`), `{"decision":"approve","reason":null,"detail":null}`)
	refuses(t, fs, object(`{"decision":"Reject","reason":"other"}`), "detail", "is required")
	wantJSON(t, fs.States(t.Context(), object(`{"decision":"reject"}`), nil),
		`{"detail":{"Hidden":true,"Required":false},"reason":{"Hidden":false,"Required":false},"decision":{"Hidden":false,"Required":true}}`)
	if !order().States(t.Context(), nil, nil)["items.2.qty"].Required {
		t.Error("the spare row has no state")
	}
}

func TestAFailingConditionIsNeverFalse(t *testing.T) {
	fs := forms.Fields{{Name: "amount", Type: forms.Number}, {Name: "why", Type: forms.Text, RequireWhen: when(`form.amount > limit`)}}
	scope := expr.Values(object(`{"limit":10}`))
	for values, want := range map[string]string{`{"amount":11}`: "why: is required", `{"amount":"x"}`: "amount: must be a number"} {
		if _, err := fs.Validate(t.Context(), object(values), scope); err == nil || err.Error() != want {
			t.Errorf("%s gave %v, want %s", values, err, want)
		}
	}
	circular := forms.Fields{{Name: "why", Type: forms.Text, Default: "x", ShowWhen: when(`form.why == null`)}}
	for cause, fs := range map[string]forms.Fields{"field why: require_when": fs, "never settle": circular} {
		_, err := fs.Validate(t.Context(), nil, scope)
		if _, bad := errors.AsType[forms.Errors](err); bad || err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}

func TestErrorsAreBoundedAndPrintable(t *testing.T) {
	values := map[string]any{"\x1b[2J" + strings.Repeat("x", 1e5): 1}
	for i := range 5000 {
		values[strconv.Itoa(i)] = i
	}
	_, err := forms.Fields{}.Validate(t.Context(), values, nil)
	bad, _ := errors.AsType[forms.Errors](err)
	if text := bad.Error(); len(bad) != 100 || len(text) > 1000 || strings.Contains(text, "\x1b") || !strings.HasSuffix(text, "and 90 more") {
		t.Errorf("%d errors: %q", len(bad), text)
	}
}

func TestSecrets(t *testing.T) {
	fs := forms.Fields{{Name: "login", Type: forms.Object, Fields: forms.Fields{
		{Name: "user", Type: forms.String},
		{Name: "pin", Type: forms.Number, Secret: true, Value: 4711},
		{Name: "word", Type: forms.String, Secret: true},
	}}}
	values := object(`{"login":{"user":"kim","pin":1,"word":null}}`)
	wantJSON(t, fs.Mask(values), `{"login":{"user":"kim","pin":"********","word":null}}`)
	wantJSON(t, values, `{"login":{"user":"kim","pin":1,"word":null}}`)
	wantJSON(t, fs.Mask(object(`{"login":"{\"pin\":1}"}`)), `{"login":"********"}`)
	accepts(t, fs, object(`{"login":{"pin":"********","word":" a "}}`), `{"login":{"user":null,"pin":4711,"word":" a "}}`)
	refuses(t, fs, object(`{"login":{"word":"********"}}`), "login.word", "mask")

	_, err := fs.Validate(t.Context(), object(`{"login":{"pin":"4,711"}}`), nil)
	for _, shown := range []any{err.Error(), fs.Describe(), fs.Schema(), fs.FromPage(nil)} {
		if text := expr.Text(shown); strings.Contains(text, "711") {
			t.Errorf("the secret shows in %s", text)
		}
	}
}

func TestMapFilesSeesEveryFileThatValidateWould(t *testing.T) {
	fs := forms.Fields{{Name: "files", Type: forms.List, Items: &forms.Field{Type: forms.File}}}
	for _, sent := range []any{[]any{object(`{"name":"a"}`)}, `[{"name":"a"}]`, []map[string]string{{"name": "a"}}} {
		stored := must(fs.MapFiles(map[string]any{"files": sent}, func(path string, v any) (any, error) {
			wantJSON(t, []any{path, v}, `["files.0",{"name":"a"}]`)
			return object(receipt), nil
		}))
		accepts(t, fs, stored, `{"files":[`+receipt+`]}`)
	}
	full := errors.New("disk full")
	if _, err := fs.MapFiles(object(`{"files":[{}]}`), func(string, any) (any, error) { return nil, full }); !errors.Is(err, full) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkValidate(b *testing.B) {
	fs := forms.Fields{
		{Name: "employee", Type: forms.String, Required: true},
		{Name: "amount", Type: forms.Number, Required: true, Min: must(expr.Normalize(0.01))},
		{Name: "category", Type: forms.String, Options: []any{"travel", "meals"}, Default: "travel"},
	}
	values := object(`{"employee":"Kim","amount":900}`)
	b.ReportAllocs()
	for b.Loop() {
		must(fs.Validate(b.Context(), values, nil))
	}
}
