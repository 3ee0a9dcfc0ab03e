package expr_test

import (
	"encoding/json"
	"testing"

	"github.com/fermata/fermata/internal/core/expr"
)

type secretScope struct {
	expr.Values
	masks map[string]*expr.Mask
}

func (s secretScope) MaskOf(name string, _ any) *expr.Mask { return s.masks[name] }

var withSecrets = secretScope{
	expr.Values{
		"pw": "hunter2", "pin": json.Number("1234"), "payee": "Acme", "blank": nil, "day": "2027-01-31",
		"vault":  map[string]any{"key": "k1", "list": []any{"k2"}},
		"prices": map[string]any{"hunter2": json.Number("5")},
		"rows": []any{
			map[string]any{"to": "Kim", "iban": "DE01"},
			map[string]any{"to": "Lee", "iban": "DE02"},
		},
	},
	map[string]*expr.Mask{
		"pw": expr.Whole, "pin": expr.Whole, "blank": expr.Whole, "vault": expr.Whole,
		"rows": expr.RowsMask(expr.MapMask(map[string]*expr.Mask{"iban": expr.Whole})),
	},
}

func TestSecrecyFollowsAValue(t *testing.T) {
	const x = expr.Hidden
	for text, want := range map[string]string{
		"Pay {{ payee }} with {{ pw }}":                   "Pay Acme with " + x,
		"{{ 'Bearer ' + pw }}":                            "Bearer " + x,
		"{{ pw.upperAscii() }} {{ size(pw) }}":            x + " " + x,
		"{{ pin + 1 }} {{ -pin }} {{ [pin, 1].sum() }}":   x + " " + x + " " + x,
		"{{ pw == 'hunter2' }} {{ pw.startsWith('x') }}":  "true false",
		"{{ pin > 5 ? 'high' : pw }}":                     "high",
		"{{ reveal(pw) }} {{ reveal(rows)[0].iban }}":     "hunter2 DE01",
		"{{ blank }}{{ blank.orValue('none') }}":          "none",
		"{{ pw.orValue('none') }} {{ vault.?key }}":       x + " " + x,
		"{{ vault.list[0] }} {{ has(vault.key) }}":        x + " true",
		"{{ vault.map(k, k) }} {{ size(vault) }}":         x + " " + x,
		"{{ prices[pw] }}":                                x,
		"{{ {pw: payee} }} {{ {pw: 1}.map(k, k) }}":       `{"` + x + `":"Acme"} ["` + x + `"]`,
		"{{ {'a': pw, 'b': [payee, pin]} }}":              `{"a":"` + x + `","b":["Acme","` + x + `"]}`,
		"{{ [payee] + [pw] + [1] }}":                      `["Acme","` + x + `",1]`,
		"{{ [?vault.?key, ?vault.?none] }}":               `["` + x + `"]`,
		"{{ size(rows) }} {{ rows[1].to }}":               "2 Lee",
		"{{ rows.map(r, r.to).join(', ') }}":              "Kim, Lee",
		"{{ [payee, 'at ' + pw].join('; ') }}":            "Acme; at " + x,
		"{{ [payee, payee].join(pw) }}":                   x,
		"{{ rows.filter(r, r.iban == 'DE02') }}":          `[{"iban":"` + x + `","to":"Lee"}]`,
		"{{ rows.sortBy(r, r.iban).reverse()[0] }}":       `{"iban":"` + x + `","to":"Lee"}`,
		"{{ rows.first().value().to }} {{ rows.last() }}": `Kim {"iban":"` + x + `","to":"Lee"}`,
		"{{ rows.slice(1).map(r, r.iban) }}":              `["` + x + `"]`,
		"{{ to_json(rows[0]) }} {{ [rows].flatten() }}":   `{"iban":"` + x + `","to":"Kim"} ` + x,
		"{{ optional.of(pw).value() }}":                   x,
		"{{ timestamp(day) + duration('1h') * pin }}":     x,
	} {
		template, err := expr.CompileTemplate(text)
		if err != nil {
			t.Fatalf("%s: %v", text, err)
		}
		marked, err := template.Mark(t.Context(), withSecrets)
		if got := expr.Text(marked.Shown()); err != nil || got != want {
			t.Errorf("%s shows %s, %v; want %s", text, got, err, want)
		}
		if unmarked, _ := template.Eval(t.Context(), withSecrets); !expr.Equal(marked.Value, unmarked) {
			t.Errorf("%s gives %v, but %v without secrecy", text, marked.Value, unmarked)
		}
	}
}

func TestOnlyTheAdditionIsWorkedOut(t *testing.T) {
	for _, c := range []struct {
		text, onto, want string
		adds             bool
	}{
		{"{{ rows + [size(rows)] + [pw] }}", "rows", `[2,"hunter2"]`, true},
		{"{{ pin > 5 ? rows.orValue([]) + [1] : [] }}", "rows", "[1]", true},
		{"{{ pin < 5 ? rows + [1] : [] }}", "rows", "[]", false},
		{"{{ payee }}, {{ payee }}", "payee", ", Acme", true},
		{"{{ 'to ' + payee }}", "payee", "to Acme", false},
		{"{{ day + duration('24h') }}", "day", "2027-02-01T00:00:00Z", false},
	} {
		template, err := expr.CompileTemplate(c.text)
		if err != nil {
			t.Fatal(err)
		}
		v, adds, err := template.MarkOnto(t.Context(), withSecrets, c.onto)
		if got := expr.Text(v.Value); err != nil || got != c.want || adds != c.adds {
			t.Errorf("%s gives %s, adds %v, %v; want %s, adds %v", c.text, got, adds, err, c.want, c.adds)
		}
	}
}
