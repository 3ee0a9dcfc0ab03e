package expr

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

func eval(ctx context.Context, source string, s Scope) (any, error) {
	e, err := Compile(source)
	if err != nil {
		return nil, err
	}
	return e.Eval(ctx, s)
}

func mustParse(t testing.TB, text string) any {
	t.Helper()
	v, err := ParseJSON([]byte(text))
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return v
}

func mustCompile(t testing.TB, source string) *Expr {
	t.Helper()
	e, err := Compile(source)
	if err != nil {
		t.Fatalf("%s: %v", source, err)
	}
	return e
}

// expect compares an outcome with JSON, or with "error: " and a part of the message.
func expect(t *testing.T, source string, got any, err error, want string) {
	t.Helper()
	if message, ok := strings.CutPrefix(want, "error: "); ok {
		if err == nil || !strings.Contains(err.Error(), message) {
			t.Errorf("%s = %v, %v; want %s", source, got, err, want)
		}
	} else if err != nil || !reflect.DeepEqual(got, mustParse(t, want)) {
		t.Errorf("%s = %#v, %v; want %s", source, got, err, want)
	}
}

func testScope(t testing.TB) Values {
	scope := mustParse(t, `{"n": 5, "s": "héllo", "l": [3, 1, 2], "m": {"b": 1, "a": null, "c": {"d": 2}}}`).(map[string]any)
	scope["now"] = time.Date(2026, 7, 1, 1, 0, 0, 0, time.FixedZone("", 3*3600))
	return scope
}

var evalCases = [][2]string{
	{`-1.50 - -0x10 + 2u + 1e2`, `116.5`},
	{`"é1" + string(- 2.5) + '3'`, `"é1-2.53"`},
	{`1 / 3 * 3`, `0.9999999999999999999999999999999999`},
	{`5.5 % 2`, `1.5`},
	{`1e99 * 10`, `error: a number's size`},
	{`n % 0`, `error: cannot divide by zero`},
	{`[round(-0.4), ceil(-0.4), int(-0.4), round(0.5), round(0.004, 2), round(9.99, 1)]`, `[0, 0, 0, 1, 0, 10]`},
	{`[fixed(-0.001, 2), fixed(2.5, 0), fixed(1, 3)]`, `["0.00", "3", "1.000"]`},
	{`round(1.5, n / 2)`, `error: round(): the number of places must be a whole number`},
	{`sum([1, null])`, `error: sum(): the item at index 1 is null, not a number`},
	{`min([])`, `error: min(): the list is empty`},
	{`max([null])`, `error: cannot compare null`},
	{`[min(3, 1, 2), max("a", "b"), max(l), min(n)]`, `[1, "b", 3, 5]`},
	{`size(unset)`, `error: size() needs text, a list or a map, not null`},
	{`unset.all(x, x)`, `error: all() needs a list or a map, not null`},
	{`l.filter(x, x)`, `error: a condition must be true or false, not a number`},
	{`l.map(x, l.map(x, x * 2)[0] + x)`, `[9, 7, 8]`},
	{`l.map(n, l.filter(y, y < n).size()) + [n]`, `[2, 0, 1, 5]`},
	{`m.map(k, k)`, `["a", "b", "c"]`},
	{`[0, 1].exists(x, 1 / x == 1)`, `true`},
	{`[0, 1].all(x, 1 / x == 1)`, `error: cannot divide by zero`},
	{`["bb", "a", "aa", "c"].sortBy(x, size(x))`, `["a", "c", "bb", "aa"]`},
	{`[l.sort(), l.reverse(), l.slice(0, 1) + [9], l]`, `[[1, 2, 3], [2, 1, 3], [3, 9], [3, 1, 2]]`},
	{`[1, "a"].sort()`, `error: sort(): cannot compare a number with text`},
	{`[m].sortBy(x, x)`, `error: sortBy(): cannot sort by a map`},
	{`[{"a": 1}, {"a": 1.0}, null, "", [1], "[1]"].distinct()`, `[{"a": 1}, null, "", [1], "[1]"]`},
	{`l[3]`, `error: the list has no item at that index`},
	{`l[0.5]`, `error: must be a whole number`},
	{`l.join("-")`, `"3-1-2"`},
	{`s.substring(2, 1)`, `error: substring(): the end is out of range`},
	{`s.matches("^" + s + "$")`, `true`},
	{`lists.range(300).join("-").matches("-299$")`, `true`},
	{`[has(m.a), m.?a.orValue(1), m.?z.y.orValue(2), m.?c.d == 2, 1 == m.?b, m.?z == null]`, `[true, 1, 2, true, true, true]`},
	{`n.orValue(1 / 0)`, `5`},
	{`m.?z.value()`, `error: there is no value`},
	{`{1: "a"}[1]`, `"a"`},
	{`{"a": 1, "a": 2}`, `error: the same key twice`},
	{`l + [now, duration("90m"), m.?z]`, `[3, 1, 2, "2026-06-30T22:00:00Z", "1h30m", null]`},
	{`[now] + l + (true ? [{"t": now}] : [])`, `["2026-06-30T22:00:00Z", 3, 1, 2, {"t": "2026-06-30T22:00:00Z"}]`},
	{`([now] + l)[0] + "1h"`, `"2026-06-30T23:00:00Z"`},
	{`now + "1h" + duration("-30m")`, `"2026-06-30T22:30:00Z"`},
	{`[now.getHours(), now.getHours("Pacific/Kiritimati"), now.getMinutes("+05:45")]`, `[22, 12, 45]`},
	{`["90m".getHours(), "2026-01-02T03:00:00Z".getHours()]`, `[1, 3]`},
	{`[timestamp(-0.5), timestamp(1.25)]`, `["1969-12-31T23:59:59.5Z", "1970-01-01T00:00:01.25Z"]`},
	{`timestamp(n * 1e17)`, `error: years 1 to 9999`},
	{`timestamp("9999-12-31") + "2d"`, `error: years 1 to 9999`},
	{`timestamp("9999-12-31") - now`, `error: at most 292 years`},
	{`[type(null), type(now), type(n) == int, type(l) == map]`, `["null_type", "timestamp", true, false]`},
	{`to_json({"t": now, "h": "<é>", "n": null})`, `"{\"h\":\"<é>\",\"n\":null,\"t\":\"2026-06-30T22:00:00Z\"}"`},
	{`from_json("[9007199254740993, 1e2]")`, `[9007199254740993, 100]`},
	{`from_json("[1,\n x]")`, `error: from_json(): invalid JSON at line 2, column 2`},
}

func TestEval(t *testing.T) {
	scope := testScope(t)
	for _, c := range evalCases {
		got, err := eval(t.Context(), c[0], scope)
		expect(t, c[0], got, err, c[1])
	}
	if !reflect.DeepEqual(scope, testScope(t)) {
		t.Errorf("the scope changed to %v", scope)
	}
}

var compileErrors = []struct {
	source  string
	offset  int
	message string
}{
	{` `, 0, "the expression is empty"},
	{`1 +`, 3, "ends too early"},
	{`a and b`, 2, `did you mean "&&"?`},
	{`a + "b`, 4, "never closed"},
	{`{{ a }}`, 0, "already an expression"},
	{`"é" + sizee (a)`, 6, `unknown function "sizee"; did you mean "size"?`},
	{`a.startswith("x")`, 2, `did you mean "startsWith"?`},
	{`len(a)`, 0, `did you mean "size"?`},
	{`fromJson(a)`, 0, `did you mean "from_json"?`},
	{`math.greatest(1, 2)`, 0, `unknown function "math.greatest"; did you mean "max"?`},
	{`now()`, 0, "now is a variable"},
	{`a.trim(1)`, 2, "trim() has too many arguments; write text.trim()"},
	{`min()`, 0, "too few arguments"},
	{`a.orValue()`, 2, "wrong number of arguments"},
	{`a.map(x)`, 2, "wrong number of arguments"},
	{`a.filter(x.y, true)`, 2, "a name for the item"},
	{`has(a)`, 0, "has() takes a field"},
	{`size(true)`, 5, "size() needs text, a list or a map, not a boolean"},
	{`size(b"x")`, 5, "there are no bytes"},
	{`a.matches("[")`, 10, "missing closing ]"},
	{`a.matches("(abcdefghijk){1000}")`, 10, "at most 10000 parts"},
	{`duration("1w")`, 9, "not a duration"},
	{`timestamp("2026-02-30")`, 10, "not a date or time"},
	{`a.getHours("Local")`, 11, "not a time zone"},
	{`a.getHours("localtime")`, 11, "not a time zone"},
	{`a.getHours("Mars/Olympus")`, 11, "not a time zone"},
	{`1 + 0.12345678901234567890123456789012345`, 4, "34 significant digits"},
}

func TestCompileErrors(t *testing.T) {
	for _, c := range compileErrors {
		_, err := Compile(c.source)
		if problem, ok := errors.AsType[*Error](err); !ok || problem.Offset != c.offset || !strings.Contains(problem.Message, c.message) {
			t.Errorf("%s: got %#v; want %q at %d", c.source, err, c.message, c.offset)
		}
	}
}

func TestRefs(t *testing.T) {
	got := mustCompile(t, `a.b.all(x, x.y > c["d"]) && has(e.f) && lists.range(x) == g.?h.orValue(i.size())`).Refs()
	want := []Ref{{"a", "b", 0, false}, {"c", "d", 17, false}, {"e", "f", 32, false}, {"x", "", 52, false}, {"g", "h", 58, false}, {"i", "", 71, false}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for source, want := range map[string]bool{`a`: true, `a.b`: true, `a["b"]`: true, `a.b.c`: false, `a.trim()`: false, `1`: false} {
		if _, got := mustCompile(t, source).Alone(); got != want {
			t.Errorf("%s: Alone = %v", source, got)
		}
	}
}

func TestValidName(t *testing.T) {
	for name, want := range map[string]bool{"total_2": true, "_x": true, "size": true, "": false, "2x": false, "a-b": false, "é": false, "in": false, "null": false, "loop": false} {
		if ValidName(name) != want {
			t.Errorf("ValidName(%q) = %v", name, !want)
		}
	}
}

func TestConcurrentUse(t *testing.T) {
	e := mustCompile(t, `sum(lists.range(n).map(i, i + now.getHours("Asia/" + "Tokyo")))`)
	var group sync.WaitGroup
	for n := range 8 {
		group.Go(func() {
			got, err := e.Eval(t.Context(), Values{"n": n, "now": time.Unix(0, 0)})
			expect(t, e.Source(), got, err, string(number(n*(n-1)/2+9*n)))
		})
	}
	group.Wait()
}

func FuzzEval(f *testing.F) {
	for _, c := range evalCases {
		f.Add(c[0])
	}
	for _, c := range compileErrors {
		f.Add(c.source)
	}
	scope := testScope(f)
	f.Fuzz(func(t *testing.T, source string) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		text := "{{ " + source + " }}"
		v, err := evalTemplate(ctx, text, scope)
		if problem, ok := errors.AsType[*Error](err); ok && (problem.Offset < 0 || problem.Offset > len([]rune(text))) {
			t.Fatalf("the offset %d is outside the source", problem.Offset)
		}
		if err != nil {
			return
		}
		if clean, err := Normalize(v); err != nil || !reflect.DeepEqual(v, clean) {
			t.Fatalf("the result %#v is not a value (%v)", v, err)
		}
	})
}

func BenchmarkArithmetic(b *testing.B) {
	e := mustCompile(b, `3 * total + 1`)
	for name, total := range map[string]string{"whole": "1234", "decimal": "1234.56"} {
		b.Run(name, func(b *testing.B) { benchmark(b, e, Values{"total": mustParse(b, total)}) })
	}
}

func BenchmarkAppend(b *testing.B) {
	list := slices.Repeat([]any{mustParse(b, `{"sku": "pen", "qty": 3}`)}, 10_000)
	b.Run("expression", func(b *testing.B) { benchmark(b, mustCompile(b, `list + [x]`), Values{"list": list, "x": "a"}) })
	b.Run("copy", func(b *testing.B) {
		for b.Loop() {
			_ = slices.Concat(list, []any{"a"})
		}
	})
}

func benchmark(b *testing.B, e *Expr, s Scope) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := e.Eval(b.Context(), s); err != nil {
			b.Fatal(err)
		}
	}
}
