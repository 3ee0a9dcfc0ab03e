package effect

import (
	"context"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

type params = map[string]any

// holes reads text in which «these» are the values of holes.
type holes string

func (h holes) parts() (parts []expr.Part) {
	for text := string(h); text != ""; {
		before, rest, found := strings.Cut(text, "«")
		if before != "" {
			parts = append(parts, expr.Part{Text: before})
		}
		var hole string
		if hole, text, _ = strings.Cut(rest, "»"); found {
			parts = append(parts, expr.Part{Text: hole, Hole: true})
		}
	}
	return parts
}

// perform makes one attempt as the engine does. A file's content is its name, in capitals.
func perform(ctx context.Context, action Action, given params) (map[string]any, error) {
	call := Call{IdempotencyKey: "key-1", Attempt: 1, Parts: map[string][]expr.Part{}, Open: func(file any) (io.ReadCloser, error) {
		return io.NopCloser(strings.NewReader(strings.ToUpper(file.(params)["name"].(string)))), nil
	}}
	values := params{}
	for name, v := range given {
		if h, ok := v.(holes); ok {
			call.Parts[name], v = h.parts(), expr.Join(h.parts())
		}
		values[name] = v
	}
	var err error
	if call.Params, err = action.Params.Validate(ctx, values, nil); err != nil {
		return nil, err
	}
	result, err := action.Perform(ctx, call)
	m, _ := result.(map[string]any)
	return m, err
}

func succeed(t *testing.T, action Action, given params) map[string]any {
	t.Helper()
	result, err := perform(t.Context(), action, given)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// fail expects the code, followed by "!" if the failure is permanent.
func fail(t *testing.T, action Action, given params, want string) Error {
	t.Helper()
	_, err := perform(t.Context(), action, given)
	e, ok := errors.AsType[*Error](err)
	if code, permanent := strings.CutSuffix(want, "!"); !ok || e.Code != code || e.Permanent != permanent {
		t.Fatalf("%v: got %#v, want %s", given, err, want)
	}
	return *e
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	if text := expr.Text(got); text != want {
		t.Errorf("got  %s\nwant %s", text, want)
	}
}

func TestNewDecodesParametersExactly(t *testing.T) {
	action := New("echo", "", forms.Fields{
		{Name: "n", Type: forms.Any},
	}, func(_ context.Context, _ Call, p struct{ N int64 }) (params, error) {
		return params{"next": p.N + 1}, nil
	})
	same(t, succeed(t, action, params{"n": 9007199254740993}), `{"next":9007199254740994}`)
	fail(t, action, params{"n": "many"}, "invalid_parameters!")
}

func TestNewFillsFieldsThatHaveNoTag(t *testing.T) {
	type line struct{ UnitPrice int }
	type order struct {
		CostCentre string
		OrderLines []*line
		ShipTo     string `json:"bill_to"`
		BillTo     string
		Extra      map[string]any
	}
	got, err := decode[order](params{
		"cost_centre": "ops", "order_lines": []any{params{"unit_price": "x"}}, "bill_to": "Acme", "extra": params{"a_b": true},
	})
	if err == nil || !strings.Contains(err.Error(), "UnitPrice") {
		t.Errorf("a nested member of the wrong type gives %v", err)
	}
	if got.CostCentre != "ops" || got.ShipTo != "Acme" || got.BillTo != "" || got.Extra["a_b"] != true {
		t.Errorf("got %+v", got)
	}
}

func TestMistakesAreFoundAtCheckTime(t *testing.T) {
	actions := map[string]Action{}
	for _, action := range Standard(nil, nil, nil) {
		actions[action.Name] = action
	}
	for _, c := range []struct {
		action string
		params map[string]string
		want   string
	}{
		{"http", map[string]string{"url": "{{ vars.API }}/x", "json": "a", "timeout": "{{ t }}"}, ""},
		{"http", map[string]string{"url": "https://{{ a }}.example.com:{{ p }}/{{ b }}"}, ""},
		{"http", map[string]string{"url": "example.com/{{ a }}"}, "starts with http"},
		{"http", map[string]string{"url": "https://example.com", "json": "a", "body": "b"}, "json and body"},
		{"http", map[string]string{"url": "https://example.com", "timeout": "10"}, "such as 10s"},
		{"email", map[string]string{"to": "{{ a }}", "cc": "a@example.com"}, ""},
		{"email", map[string]string{"to": "finance"}, "to holds"},
		{"publish", map[string]string{"subject": "orders.{{ id }}"}, ""},
		{"publish", map[string]string{"subject": "fermata.{{ id }}"}, "belong to the system"},
	} {
		templates := map[string]*expr.Template{}
		for name, text := range c.params {
			var err error
			if templates[name], err = expr.CompileTemplate(text); err != nil {
				t.Fatal(err)
			}
		}
		if err := actions[c.action].Check(templates); (err == nil) != (c.want == "") ||
			err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %v: got %v, want %q", c.action, c.params, err, c.want)
		}
	}
}
