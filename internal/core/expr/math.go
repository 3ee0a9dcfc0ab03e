package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

var mathFunctions = map[string]function{
	"sum":   {usage: "sum(list)", params: takes(aList), run: sum},
	"min":   {usage: "min(list) or min(a, b)", params: takes(ordered | aList), variadic: true, run: extreme(-1)},
	"max":   {usage: "max(list) or max(a, b)", params: takes(ordered | aList), variadic: true, run: extreme(1)},
	"abs":   {usage: "abs(number)", params: takes(aNumber), run: abs},
	"floor": {usage: "floor(number)", params: takes(aNumber), run: toward(-1)},
	"ceil":  {usage: "ceil(number)", params: takes(aNumber), run: toward(1)},
	"round": {usage: "round(number, places)", params: []param{{kinds: aNumber}, placesFrom(-maxMagnitude)}, optional: 1, run: round},
	"fixed": {usage: "fixed(number, places)", params: []param{{kinds: aNumber}, placesFrom(0)}, run: fixedText},
}

func placesFrom(least int) param {
	return param{aNumber, func(v any) (any, error) { return position("the number of places", v, least, maxMagnitude) }}
}

func sum(ev *evaluation, args []any) (any, error) {
	total := number(0)
	for i, item := range args[0].([]any) {
		n, ok := item.(json.Number)
		if !ok {
			return nil, fmt.Errorf("the item at index %d is %s, not a number", i, TypeName(item))
		}
		var err error
		if total, err = addNumbers(total, n); err != nil {
			return nil, err
		}
		if !ev.alive() {
			return nil, ev.halted
		}
	}
	return total, nil
}

// extreme is min for a direction of -1 and max for +1.
func extreme(direction int) func(*evaluation, []any) (any, error) {
	return func(ev *evaluation, items []any) (any, error) {
		if list, ok := items[0].([]any); ok && len(items) == 1 {
			items = list
		}
		if len(items) == 0 {
			return nil, errors.New("the list is empty")
		}
		best := items[0]
		for _, item := range items {
			order, err := compare(item, best)
			if err != nil {
				return nil, err
			}
			if !ev.alive() {
				return nil, ev.halted
			}
			if order == direction {
				best = item
			}
		}
		return best, nil
	}
}

func abs(_ *evaluation, args []any) (any, error) {
	return json.Number(strings.TrimPrefix(string(args[0].(json.Number)), "-")), nil
}

func toward(direction int) func(*evaluation, []any) (any, error) {
	return func(_ *evaluation, args []any) (any, error) { return roundToward(args[0].(json.Number), direction) }
}

func round(_ *evaluation, args []any) (any, error) {
	places := 0
	if len(args) > 1 {
		places = args[1].(int)
	}
	return roundNumber(args[0].(json.Number), places)
}

func fixedText(ev *evaluation, args []any) (any, error) {
	text, err := fixed(args[0].(json.Number), args[1].(int))
	if err != nil {
		return nil, err
	}
	return text, ev.spend(len(text), 1)
}
