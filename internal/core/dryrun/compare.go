package dryrun

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// Differences names each place, from path down, where two values part.
func Differences(path string, got, want any) []string { return differ(path, got, want, false) }

// differ names each place where two values part. With partly, a map may have keys that want lacks.
func differ(path string, got, want any, partly bool) (differences []string) {
	gotMap, gotIsMap := got.(map[string]any)
	gotList, gotIsList := got.([]any)
	switch want := want.(type) {
	case map[string]any:
		if !gotIsMap {
			break
		}
		keys := slices.Collect(maps.Keys(want))
		if !partly {
			keys = slices.AppendSeq(keys, maps.Keys(gotMap))
		}
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			differences = append(differences, differ(path+"."+key, gotMap[key], want[key], partly)...)
		}
		return differences
	case []any:
		if !gotIsList || len(gotList) != len(want) {
			break
		}
		for i := range want {
			differences = append(differences, differ(fmt.Sprint(path, ".", i), gotList[i], want[i], partly)...)
		}
		return differences
	}
	if expr.Equal(got, want) {
		return nil
	}
	return []string{contrast(path+" is", got, want)}
}

// contrast shows two long values from just before the place where they part.
func contrast(subject string, got, want any) string {
	const shown, lead = 200, 40
	sides := [2][]rune{[]rune(spell(got)), []rune(spell(want))}
	same := 0
	for same < min(len(sides[0]), len(sides[1])) && sides[0][same] == sides[1][same] {
		same++
	}
	excerpt := func(text []rune) string {
		if same > shown-lead {
			text = append([]rune("…"), text[same-lead:]...)
		}
		if len(text) > shown {
			return string(text[:shown]) + "…"
		}
		return string(text)
	}
	return fmt.Sprintf("%s %s, not %s", subject, excerpt(sides[0]), excerpt(sides[1]))
}

// differInOrder compares findings or effects, which key names. A nil want expects nothing.
func differInOrder(what, key string, got, want []map[string]any) (differences []string) {
	if want != nil && len(got) != len(want) {
		names := func(list []map[string]any) []any {
			names := make([]any, len(list))
			for i, item := range list {
				names[i] = item[key]
			}
			return names
		}
		return []string{contrast("the "+what+" are", names(got), names(want))}
	}
	for i := range want {
		differences = append(differences, differ(fmt.Sprint(what, ".", i), got[i], want[i], true)...)
	}
	return differences
}
