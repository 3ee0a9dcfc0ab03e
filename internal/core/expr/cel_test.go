package expr

import (
	"math/rand/v2"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"cel.dev/cel-go/ext"
)

// grammar spells the expressions that must mean here what they mean in cel-go. Each $X is a value
// of a type: Bool, Int, String, List of ints, list of Words, Time, Duration or Zone. The first line
// of each type holds its leaves.
var grammar = map[string][2]string{
	"B": {`true; false`,
		`!($B); ($B && $B); ($B || $B); $B && $B || $B; ($B ? $B : $B); ($I < $I); ($I >= $I); ($I == $I); ($S <= $S); ($S != $S);
		($L == $L); ($T > $T); ($D <= $D); ($I in $L); ($S in $W); ($S in {"a": 1}); has({"a": $I}.a); has({"a": 1}.b);
		$S.contains($S); $S.startsWith($S); $S.endsWith($S); $S.matches("^a.*[bé]"); $L.all(x, x > $I); $L.exists(x, 6 % x == $I);
		$L.all(x, 6 % x == 0); $L.exists_one(x, x < $I); $L[?$I].hasValue(); bool(string($B)); (type($S) == string)`},
	"I": {`0; 1; 2; 3; 5; (-1); 0x4`,
		`($I + $I); ($I - $I * $I); ($I % $I); (-($I)); int($I / $I); ($B ? $I : $I); size($S); $L.size(); $L[$I]; int(string($I));
		$S.indexOf($S); $S.indexOf($S, $I); $S.lastIndexOf($S); $S.lastIndexOf($S, $I); $L[?$I].orValue($I); {"a": $I}[$S];
		{"a": $I}[?$S].or($L.first()).orValue($I); $L.last().value(); $T.getFullYear($Z); $T.getMonth($Z); $T.getDate($Z);
		$T.getDayOfMonth(); $T.getDayOfYear($Z); $T.getDayOfWeek($Z); $T.getHours($Z); $T.getMinutes($Z); $T.getSeconds();
		$T.getMilliseconds(); $D.getHours(); $D.getMinutes(); $D.getSeconds(); (int($T) % 7)`},
	"S": {`""; "a"; 'ab'; "a,b,,é"; " Éa B\t"; "é"; ","; r"\d"; "abab😀"`,
		`($S + $S); $S.lowerAscii(); $S.upperAscii(); $S.trim(); $S.reverse(); $S.charAt($I); $S.substring($I); $S.substring($I, $I);
		$S.replace($S, $S); $S.replace($S, $S, $I); $W.join(); $W.join($S); string($I); string($T)`},
	"L": {`[1]; [3, 1, 2, 1]; [0, 6, -2, 4, 0]`,
		`[$I, $I]; ($L + $L); $L.map(x, x * $I); $L.map(x, x > $I, -x); $L.filter(x, x != $I); $L.sort(); $L.sortBy(x, -x); $L.reverse();
		$L.distinct(); $L.slice($I, $I); [$L, $L].flatten(); lists.range($I % 9); [?$L[?$I], $I]; $W.map(w, size(w))`},
	"W": {`["b", "a", "é", "a"]`, `[$S, $S]; $S.split($S); $S.split($S, $I); $W.sort(); $W.distinct()`},
	"T": {`timestamp("2024-02-29T23:59:59.25Z"); timestamp("2026-03-29T00:30:00Z"); timestamp("1969-12-31T12:00:00Z")`,
		`($T + $D); ($D + $T); ($T - $D); timestamp($I)`},
	"D": {`duration("90m"); duration("-1.5s"); duration("8760h")`, `($T - $T); ($D + $D); ($D - $D)`},
	"Z": {`"UTC"; "Europe/Berlin"; "Pacific/Pago_Pago"; "Pacific/Kiritimati"; "+05:45"; "-03:30"`},
}

var placeholder = regexp.MustCompile(`\$[A-Z]`)

func generate(r *rand.Rand, symbol string, depth int) string {
	rules := grammar[symbol][1]
	if depth == 0 || rules == "" {
		rules = grammar[symbol][0]
	}
	choices := strings.Split(rules, ";")
	return placeholder.ReplaceAllStringFunc(strings.TrimSpace(choices[r.IntN(len(choices))]), func(s string) string {
		return generate(r, s[1:], r.IntN(depth))
	})
}

func native(v ref.Val) any {
	list, ok := v.(traits.Lister)
	if !ok {
		return v.Value()
	}
	items := []any{}
	for it := list.Iterator(); it.HasNext().Value().(bool); {
		items = append(items, native(it.Next()))
	}
	return items
}

func TestAgreesWithCELGo(t *testing.T) {
	env, err := cel.NewEnv(cel.OptionalTypes(), ext.Strings(), ext.Lists())
	if err != nil {
		t.Fatal(err)
	}
	r := rand.New(rand.NewPCG(3, 4))
	for range 4000 {
		source := generate(r, string("BBIIISSLLWTD"[r.IntN(12)]), 1+r.IntN(4))
		tree, issues := env.Parse(source)
		if issues.Err() != nil {
			t.Fatal(issues.Err())
		}
		program, err := env.Program(tree)
		if err != nil {
			t.Fatal(err)
		}
		var want any
		result, _, wantErr := program.Eval(cel.NoVars())
		if wantErr == nil {
			if want, err = Normalize(native(result)); err != nil {
				t.Fatal(err)
			}
		}
		got, err := mustCompile(t, source).Eval(t.Context(), nil)
		if (err != nil) != (wantErr != nil) || !reflect.DeepEqual(got, want) {
			t.Errorf("%s = %#v, %v; cel-go gives %#v, %v", source, got, err, want, wantErr)
		}
	}
}
