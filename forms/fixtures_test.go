package forms_test

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func object(text string) map[string]any { return must(expr.ParseJSON([]byte(text))).(map[string]any) }

func when(source string) *expr.Expr { return must(expr.Compile(source)) }

func wantJSON(t *testing.T, got any, want string) {
	t.Helper()
	if !expr.Equal(must(expr.ParseJSON(must(json.Marshal(got)))), must(expr.ParseJSON([]byte(want)))) {
		t.Errorf("\n got %s\nwant %s", expr.Text(got), want)
	}
}

func accepts(t *testing.T, fs forms.Fields, values map[string]any, want string) {
	t.Helper()
	before := expr.Text(values)
	got, err := fs.Validate(t.Context(), values, nil)
	if err != nil {
		t.Errorf("%s: %v", before, err)
		return
	}
	wantJSON(t, got, want)
	if expr.Text(values) != before {
		t.Errorf("Validate changed %s", before)
	}
}

// refuses wants just one error, at the path.
func refuses(t *testing.T, fs forms.Fields, values map[string]any, path, message string) {
	t.Helper()
	got, err := fs.Validate(t.Context(), values, nil)
	bad, _ := errors.AsType[forms.Errors](err)
	if len(bad) != 1 || !strings.Contains(bad[path], message) {
		t.Errorf("%s gave %v, %v; want %s: %s", expr.Text(values), got, err, path, message)
	}
}

// order has a prefilled list whose rows are known by a read-only member.
func order() forms.Fields {
	return forms.Fields{{
		Name: "items", Type: forms.List,
		Value: []any{object(`{"sku":"A","qty":1}`), object(`{"sku":"B","qty":2}`)},
		Items: &forms.Field{Type: forms.Object, Fields: forms.Fields{
			{Name: "sku", Type: forms.String, ReadOnly: true},
			{Name: "qty", Type: forms.Integer, Required: true, Min: 1},
		}},
	}}
}

var receipt = `{"name":"r.pdf","type":"application/pdf","size":5,"digest":"sha256:` + strings.Repeat("ab", 32) + `"}`
