package expr

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"
)

// countdown ends after it has been asked a number of times, and counts on below zero.
type countdown struct {
	context.Context
	left int
}

func (c *countdown) Err() error {
	if c.left--; c.left < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestStopsWithItsContext(t *testing.T) {
	list := make([]any, 5000)
	for i := range list {
		list[i] = number(i * 7919 % 5003)
	}
	scope := Values{"l": list, "s": strings.Repeat("a", 5000)}
	for _, source := range []string{
		`l.all(a, l.all(b, l.all(c, true))) || true`, `l.exists(a, false)`, `l.map(a, 1)`, `l.filter(a, true)`,
		`l.sort()`, `l.distinct()`, `l.join()`, `sum(l)`, `max(l)`, `s.matches("a*b")`,
	} {
		if _, err := eval(&countdown{t.Context(), 100}, source, scope); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%s: got %v", source, err)
		}
	}
}

func TestMemoryIsBounded(t *testing.T) {
	scope := Values{"s": strings.Repeat("a", 1<<20), "commas": strings.Repeat("1,", 1<<20)}
	doubled := `[[s]]` + strings.Repeat(`.map(x, [x, x])`, 40)
	for _, source := range []string{
		`lists.range(1e9)`, `size(lists.range(1e9)) > 0 || true`, `s.replace("a", s)`, `lists.range(100).join(s)`,
		`lists.range(100).map(i, s + "b")`, `lists.range(100).map(i, s)`, `(s + s).split("")`, `from_json(commas)`,
		`lists.range(40).map(i, s) + lists.range(40).map(i, s)`,
		doubled, `string(` + doubled + `)`, `to_json(` + doubled + `)`, doubled + `.flatten(99)`, doubled + `.distinct()`,
	} {
		if _, err := eval(t.Context(), source, scope); !errors.Is(err, errMemory) {
			t.Errorf("%.60s: got %v", source, err)
		}
	}
	if _, err := evalTemplate(t.Context(), strings.Repeat("{{ s }}", 100), scope); !errors.Is(err, errMemory) {
		t.Errorf("a template of many holes: got %v", err)
	}
	source := `sum(lists.range(100).map(i, s + "b" == s ? 0 : 1))`
	got, err := eval(t.Context(), source, scope)
	expect(t, source, got, err, `100`)
}

// watched is an item that notices being converted.
type watched struct{ reads *int }

func (w watched) MarshalJSON() ([]byte, error) {
	*w.reads++
	return []byte("1"), nil
}

func TestAppendingOnlyCopies(t *testing.T) {
	reads := 0
	scope := Values{"list": slices.Repeat([]any{watched{&reads}}, 10_000)}
	for _, source := range []string{`list + [1]`, `[1] + list`, `true ? list + [{"a": 1}] + [] : list`} {
		got, err := eval(t.Context(), source, scope)
		if list, _ := got.([]any); err != nil || len(list) != 10_001 || reads > 0 {
			t.Errorf("%s: %d items, %d of them read, %v", source, len(list), reads, err)
		}
	}
}

// Every function and operator meets every kind of argument: none may panic or quote one.
func TestErrorsQuoteNoValues(t *testing.T) {
	values := []any{nil, true, json.Number("7654321"), json.Number("-7654321.5"), "(7654321", []any{"7654321", nil}, map[string]any{"7654321": "7654321"}}
	sources := []string{`a + b`, `a - b`, `a * b`, `a / b`, `a % b`, `a < b`, `a in b`, `a[b]`, `a[?b]`, `a.x`, `-a`, `!a`, `{a: b}`, `timestamp(0) + a`, `timestamp(0) < a`, `timestamp(0).getHours(a)`}
	for _, name := range functionNames() {
		sources = append(sources, name+"(a)", name+"(a, b)", name+"(a, b, c)")
	}
	failures := 0
	for _, source := range sources {
		e, err := Compile(source)
		if err != nil {
			continue
		}
		for i, n := 0, len(values); i < n*n*n; i++ {
			scope := Values{"a": values[i%n], "b": values[i/n%n], "c": values[i/n/n]}
			if _, err := e.Eval(t.Context(), scope); err != nil {
				if failures++; strings.Contains(err.Error(), "7654321") {
					t.Fatalf("%s with %v: %v", source, scope, err)
				}
			}
		}
	}
	if failures == 0 {
		t.Error("nothing failed")
	}
}
