package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"unicode/utf8"
)

const ordered = aBool | aNumber | aText | aTime | aDuration

var listFunctions = map[string]function{
	"size":        {usage: "size(value)", params: takes(aText | aList | aMap), secrecy: counts, run: size},
	"reverse":     {usage: "list.reverse()", params: takes(aText | aList), secrecy: moves, run: reverse},
	"slice":       {usage: "list.slice(start, end)", params: takes(aList, aNumber, aNumber), optional: 1, secrecy: moves, run: slice},
	"sort":        {usage: "list.sort()", params: takes(aList), run: sortList},
	"distinct":    {usage: "list.distinct()", params: takes(aList), run: distinct},
	"flatten":     {usage: "list.flatten(depth)", params: takes(aList, aNumber), optional: 1, run: flatten},
	"first":       {usage: "list.first()", params: takes(aList), secrecy: moves, run: first},
	"last":        {usage: "list.last()", params: takes(aList), secrecy: moves, run: last},
	"lists.range": {usage: "lists.range(count)", params: takes(aNumber), run: listRange},
}

func size(_ *evaluation, args []any) (any, error) {
	switch x := args[0].(type) {
	case string:
		return number(utf8.RuneCountInString(x)), nil
	case []any:
		return number(len(x)), nil
	}
	return number(len(args[0].(map[string]any))), nil
}

func reverse(ev *evaluation, args []any) (any, error) {
	list, ok := args[0].([]any)
	if !ok {
		return reverseText(ev, args[0].(string))
	}
	if err := ev.build(len(list), itemBytes); err != nil {
		return nil, err
	}
	list = slices.Clone(list)
	slices.Reverse(list)
	return list, nil
}

func slice(_ *evaluation, args []any) (any, error) {
	list := args[0].([]any)
	start, end, err := bounds(args[1:], len(list))
	if err != nil {
		return nil, err
	}
	return list[start:end:end], nil
}

func first(_ *evaluation, args []any) (any, error) { return element(args[0], number(0)) }

func last(_ *evaluation, args []any) (any, error) {
	return element(args[0], number(len(args[0].([]any))-1))
}

func sortList(ev *evaluation, args []any) (any, error) {
	return ev.sort(args[0].([]any), args[0].([]any))
}

// sort orders items by their keys, which must be of one kind. Equal keys keep their order.
func (ev *evaluation) sort(items, keys []any) ([]any, error) {
	if err := ev.build(len(items), 2*itemBytes); err != nil {
		return nil, err
	}
	places := make([]int, len(items))
	for i, key := range keys {
		if kindOf(key)&ordered == 0 {
			return nil, fmt.Errorf("cannot sort by %s", TypeName(key))
		}
		if kindOf(key) != kindOf(keys[0]) {
			return nil, fmt.Errorf("cannot compare %s with %s", TypeName(keys[0]), TypeName(key))
		}
		places[i] = i
	}
	slices.SortFunc(places, func(i, j int) int {
		if !ev.alive() {
			return 0
		}
		order, _ := compare(keys[i], keys[j]) // values of one ordered kind always compare
		return cmp.Or(order, i-j)
	})
	sorted := make([]any, len(items))
	for i, place := range places {
		sorted[i] = items[place]
	}
	return sorted, ev.halted
}

func distinct(ev *evaluation, args []any) (any, error) {
	type identity struct {
		kind kind
		text string
	}
	list := args[0].([]any)
	if err := ev.build(len(list), itemBytes+entryBytes); err != nil {
		return nil, err
	}
	mark := ev.memory
	seen, out := map[identity]bool{}, []any{}
	for _, item := range list {
		text, err := ev.text(item)
		if err != nil {
			return nil, err
		}
		if id := (identity{kindOf(unwrap(item)), text}); !seen[id] {
			seen[id] = true
			out = append(out, item)
		}
	}
	ev.memory = mark
	return out, nil
}

func flatten(ev *evaluation, args []any) (any, error) {
	depth := 1
	if len(args) > 1 {
		var err error
		if depth, err = position("the depth", args[1], 0, math.MaxInt); err != nil {
			return nil, err
		}
	}
	return ev.appendFlat([]any{}, args[0].([]any), depth)
}

func (ev *evaluation) appendFlat(out, list []any, depth int) ([]any, error) {
	err := ev.build(len(list), 2*itemBytes)
	for i := 0; i < len(list) && err == nil; i++ {
		if inner, ok := list[i].([]any); ok && depth > 0 {
			out, err = ev.appendFlat(out, inner, depth-1)
		} else {
			out = append(out, list[i])
		}
	}
	return out, err
}

func listRange(ev *evaluation, args []any) (any, error) {
	count, err := position("the count", args[0], 0, math.MaxInt)
	if err != nil {
		return nil, err
	}
	if err := ev.build(count, boxedBytes); err != nil {
		return nil, err
	}
	list := make([]any, count)
	for i := range list {
		list[i] = number(i)
	}
	return list, nil
}
