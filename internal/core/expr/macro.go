package expr

import (
	"cmp"
	"fmt"
	"strings"

	"cel.dev/cel-go/common/ast"
)

// A macro evaluates its bodies for each item of a list, or each key of a map in sorted order.
type macro struct {
	usage     string
	maxBodies int
	run       func(ev *evaluation, l loop) (any, error)
}

// A loop is one evaluation of a macro.
type loop struct {
	items  []any
	slot   int
	bodies []code
}

var macros = map[string]macro{
	"all":        {"list.all(x, condition)", 1, quantifier(false)},
	"exists":     {"list.exists(x, condition)", 1, quantifier(true)},
	"exists_one": {"list.exists_one(x, condition)", 1, existsOne},
	"filter":     {"list.filter(x, condition)", 1, filter},
	"map":        {"list.map(x, value) or list.map(x, condition, value)", 2, transform},
	"sortBy":     {"list.sortBy(x, key)", 1, sortBy},
}

func (c *compiler) macro(e ast.Expr, name string, m macro, args []ast.Expr) code {
	if len(args) < 3 || len(args) > 2+m.maxBodies {
		return c.fail(e, "%s() has the wrong number of arguments; write %s", name, m.usage)
	}
	source, variable := c.compile(args[0]), args[1].AsIdent()
	if variable == "" || strings.HasPrefix(variable, ".") {
		return c.fail(e, "%s() first takes a name for the item; write %s", name, m.usage)
	}
	slot := len(c.bound)
	c.bound = append(c.bound, variable)
	c.out.locals = max(c.out.locals, len(c.bound))
	bodies := c.compileAll(args[2:])
	c.bound = c.bound[:slot]
	return func(ev *evaluation) (any, error) {
		v, err := source(ev)
		if err != nil {
			return nil, err
		}
		v, mask := unmark(v)
		items, err := ev.itemsOf(name, Marked{v, mask})
		if err != nil {
			return nil, err
		}
		result, err := m.run(ev, loop{items, slot, bodies})
		if result = ev.gather(result); mask.covers(v) {
			result = derived(plain(result), Marked{v, mask})
		}
		return result, err
	}
}

// itemsOf gives what a macro goes through, each with its own mark.
func (ev *evaluation) itemsOf(macro string, source Marked) ([]any, error) {
	switch x := source.Value.(type) {
	case []any:
		return spread(x, source.Mask), nil
	case map[string]any:
		names, err := ev.textList(sortedKeys(x))
		for i, name := range names {
			if m := source.Mask; m != nil && (m.covers(x) || m.Names[name.(string)] != "") {
				names[i] = mark(name, Whole)
			}
		}
		return names, err
	}
	return nil, fmt.Errorf("%s() needs a list or a map, not %s", macro, TypeName(source.Value))
}

// test evaluates the first body for an item, as a condition.
func (l loop) test(ev *evaluation, item any) (bool, error) {
	if !ev.alive() {
		return false, ev.halted
	}
	ev.locals[l.slot] = item
	return ev.test(l.bodies[0])
}

// quantifier is exists when decisive is true, and all otherwise. As with || and &&, an item that
// decides the result outweighs a failure on another.
func quantifier(decisive bool) func(*evaluation, loop) (any, error) {
	return func(ev *evaluation, l loop) (any, error) {
		var failure error
		for _, item := range l.items {
			b, err := l.test(ev, item)
			if err == nil && b == decisive || ev.halted != nil {
				return decisive, ev.halted
			}
			failure = cmp.Or(failure, err)
		}
		return !decisive, failure
	}
}

func existsOne(ev *evaluation, l loop) (any, error) {
	kept, err := l.kept(ev)
	return len(kept) == 1, err
}

func filter(ev *evaluation, l loop) (any, error) { return l.kept(ev) }

func (l loop) kept(ev *evaluation) ([]any, error) {
	out := []any{}
	for _, item := range l.items {
		keep, err := l.test(ev, item)
		if err != nil {
			return nil, err
		}
		if keep {
			out = append(out, item)
		}
	}
	return out, ev.build(cap(out)+1, itemBytes)
}

func transform(ev *evaluation, l loop) (any, error) {
	if len(l.bodies) == 2 {
		var err error
		if l.items, err = l.kept(ev); err != nil {
			return nil, err
		}
	}
	return l.values(ev)
}

func sortBy(ev *evaluation, l loop) (any, error) {
	keys, err := l.values(ev)
	if err != nil {
		return nil, err
	}
	for i, key := range keys {
		keys[i] = plain(key)
	}
	sorted, err := ev.sort(l.items, keys)
	if err != nil {
		return nil, fmt.Errorf("sortBy(): %w", err)
	}
	return sorted, nil
}

// values evaluates the last body for each item.
func (l loop) values(ev *evaluation) ([]any, error) {
	if err := ev.build(len(l.items)+1, boxedBytes); err != nil {
		return nil, err
	}
	out := make([]any, len(l.items))
	for i, item := range l.items {
		if !ev.alive() {
			return nil, ev.halted
		}
		ev.locals[l.slot] = item
		mark := ev.memory
		v, err := l.bodies[len(l.bodies)-1](ev)
		if err != nil {
			return nil, err
		}
		ev.release(mark, v)
		out[i] = v
	}
	return out, nil
}
