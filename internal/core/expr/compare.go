package expr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
)

// equal is false once the evaluation has halted.
func (ev *evaluation) equal(a, b any) bool {
	a, b = unwrap(a), unwrap(b)
	switch x := a.(type) {
	case []any:
		y, ok := b.([]any)
		return ok && len(x) == len(y) && (len(x) == 0 || &x[0] == &y[0] || ev.alive() && slices.EqualFunc(x, y, ev.equal))
	case map[string]any:
		y, ok := b.(map[string]any)
		return ok && ev.equalMaps(x, y)
	}
	if (kindOf(a)|kindOf(b))&(aTime|aDuration) != 0 {
		order, err := compare(a, b)
		return err == nil && order == 0
	}
	return kindOf(a) != aStranger && a == b
}

func (ev *evaluation) equalMaps(x, y map[string]any) bool {
	if reflect.ValueOf(x).UnsafePointer() == reflect.ValueOf(y).UnsafePointer() {
		return true
	}
	if len(x) != len(y) || !ev.alive() {
		return false
	}
	for key, v := range x {
		if w, ok := y[key]; !ok || !ev.equal(v, w) {
			return false
		}
	}
	return true
}

func (ev *evaluation) contains(list []any, v any) bool {
	return ev.alive() && slices.ContainsFunc(list, func(item any) bool { return ev.equal(item, v) })
}

func (ev *evaluation) in(v, container any) (any, error) {
	switch x := container.(type) {
	case []any:
		return ev.contains(x, v), ev.halted
	case map[string]any:
		key, err := mapKey(v)
		_, found := x[key]
		return found && err == nil, nil
	case string:
		return nil, fmt.Errorf(`"in" looks in a list or a map; for text, use contains()`)
	}
	return nil, fmt.Errorf("cannot look for %s in %s", TypeName(v), TypeName(container))
}

// compare orders two results. Text beside a timestamp or a duration is read as one.
func compare(a, b any) (int, error) {
	switch kindOf(a) | kindOf(b) {
	case aNumber:
		return Compare(a.(json.Number), b.(json.Number)), nil
	case aText, aBool: // "false" sorts before "true"
		return strings.Compare(Text(a), Text(b)), nil
	case aTime, aTime | aText:
		return compareAs(asTime, time.Time.Compare, a, b)
	case aDuration, aDuration | aText:
		return compareAs(asDuration, cmp.Compare, a, b)
	}
	return 0, fmt.Errorf("cannot compare %s with %s", TypeName(a), TypeName(b))
}

func compareAs[T any](read func(any) (T, error), order func(T, T) int, a, b any) (int, error) {
	x, errX := read(a)
	y, errY := read(b)
	if err := cmp.Or(errX, errY); err != nil {
		return 0, fmt.Errorf("cannot compare %s with %s: the text is %w", TypeName(a), TypeName(b), err)
	}
	return order(x, y), nil
}
