package forms_test

import (
	"errors"
	"net/url"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

func FuzzLink(f *testing.F) {
	for _, seed := range []string{token, "<https://example.com/f/" + token + "/?a#b>.", token[1:] + "\n", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if link, err := forms.ParseLink(text); err == nil && signer.Verify(link, "nonce") && !strings.Contains(text, token) {
			t.Errorf("%q passes for the link", text)
		}
	})
}

// Whatever a page or a command line sends is refused by field, or becomes values that are stored and accepted again as they are.
func FuzzValues(f *testing.F) {
	fields := order()
	for _, kind := range []forms.Type{forms.String, forms.Text, forms.Number, forms.Integer, forms.Boolean, "date", "datetime", "email", "url", forms.File, forms.Object} {
		fields = append(fields, &forms.Field{Name: string(kind), Type: kind})
	}
	for _, seed := range []string{
		"string=+a+&text=a%0D%0Ab&boolean=on", "number=1,234.50&integer=1e3", "date=2+Jan+2026&datetime=2026-01-02T03:04%2B14:00", "email=Kim+<K@example.com>&url=example.com",
		"items.0.qty=2&items.7.qty=&items.99999999999.qty=1", `object={"a":[1]}`, "object.a.0=1&object.a.b=2", "file=" + receipt,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, query string) {
		form, _ := url.ParseQuery(query)
		pairs := map[string]string{}
		for name := range form {
			pairs[name] = form.Get(name)
		}
		typed, _ := fields.FromText(pairs)
		for _, sent := range []map[string]any{fields.DropBlankRows(fields.FromPage(form)), typed} {
			values, err := fields.Validate(t.Context(), sent, nil)
			if _, byField := errors.AsType[forms.Errors](err); byField {
				continue
			}
			stored, _ := expr.ParseJSON([]byte(expr.Text(values)))
			again, err2 := fields.Validate(t.Context(), values, nil)
			if err != nil || !expr.Equal(stored, values) || !expr.Equal(again, values) {
				t.Errorf("%q gave %#v (%v), stored as %#v, and then %#v (%v)", query, values, err, stored, again, err2)
			}
		}
	})
}
