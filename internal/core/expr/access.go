package expr

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"cel.dev/cel-go/common/ast"
)

// container compiles what a field is read from, and notes the field in a variable's Ref.
func (c *compiler) container(e ast.Expr, field string) code {
	if e.Kind() == ast.IdentKind {
		return c.variable(e, field)
	}
	return c.compile(e)
}

// field compiles a.b, a["b"] and, when lenient, a.?b. Past one "?" a chain stays lenient.
func (c *compiler) field(from ast.Expr, name string, lenient bool) code {
	container, subject := c.container(from, name), "the map"
	if from.Kind() == ast.IdentKind {
		subject += " " + from.AsIdent()
	}
	return func(ev *evaluation) (any, error) {
		v, err := container(ev)
		if err != nil {
			return nil, err
		}
		v, mask := unmark(v)
		v, lenient := enter(v, lenient)
		m, isMap := v.(map[string]any)
		value, found := m[name]
		switch {
		case v == nil && !lenient:
			return nil, absence{fmt.Errorf("cannot read the field %q of %s", name, TypeName(v))}
		case !isMap && v != nil:
			return nil, fmt.Errorf("cannot read the field %q of %s", name, TypeName(v))
		case lenient:
			return mark(optional{value, found}, mask.member(name)), nil
		case !found:
			return nil, absence{fmt.Errorf("%s has no field %q; if it may be absent, use has() or .? with orValue()", subject, name)}
		}
		return mark(value, mask.member(name)), nil
	}
}

func enter(v any, lenient bool) (any, bool) {
	if o, ok := v.(optional); ok {
		return o.value, true
	}
	return v, lenient
}

func (c *compiler) index(args []ast.Expr, lenient bool) code {
	if name := textLiteral(args[1]); name != "" {
		return c.field(args[0], name, lenient)
	}
	container, index := c.compile(args[0]), c.compile(args[1])
	return func(ev *evaluation) (any, error) {
		v, key, err := both(ev, container, index)
		if err != nil {
			return nil, err
		}
		v, mask := unmark(v)
		key, keyMask := unmark(key)
		v, lenient := enter(v, lenient)
		if v == nil && lenient {
			return optional{}, nil
		}
		item, err := element(v, key)
		if item.present {
			mask = elementMask(Marked{v, mask}, Marked{key, keyMask})
		}
		switch {
		case err != nil:
			return nil, err
		case lenient:
			return mark(item, mask), nil
		case item.present:
			return mark(item.value, mask), nil
		case kindOf(v) == aList:
			return nil, absence{errors.New("the list has no item at that index")}
		}
		return nil, absence{errors.New("the map has no such key; if it may be absent, use in or [?key] with orValue()")}
	}
}

func element(container, key any) (optional, error) {
	switch x := container.(type) {
	case map[string]any:
		name, err := mapKey(key)
		v, found := x[name]
		return optional{v, found}, err
	case []any:
		if kindOf(key) != aNumber {
			break
		}
		i, err := position("a list's index", key, -1<<30, 1<<30)
		if err != nil || i < 0 || i >= len(x) {
			return optional{}, err
		}
		return optional{x[i], true}, nil
	}
	return optional{}, fmt.Errorf("cannot index %s with %s", TypeName(container), TypeName(key))
}

// elementMask is that of an element that is present. A secret key picks a secret.
func elementMask(container, key Marked) *Mask {
	switch {
	case key.Mask != nil:
		return Whole
	case container.Mask == nil:
		return nil
	case kindOf(container.Value) == aMap:
		return container.Mask.member(Text(key.Value))
	}
	i, _ := position("a list's index", key.Value, 0, 1<<30)
	return container.Mask.item(i)
}

// mapKey reads numbers and booleans as text, as JSON needs.
func mapKey(v any) (string, error) {
	if kindOf(v)&(aText|aNumber|aBool) == 0 {
		return "", fmt.Errorf("cannot use %s as a map's key", TypeName(v))
	}
	return Text(v), nil
}

func sortedKeys(m map[string]any) []string { return slices.Sorted(maps.Keys(m)) }

func (c *compiler) has(e ast.Expr, args []ast.Expr) code {
	if len(args) != 1 || args[0].Kind() != ast.SelectKind {
		return c.fail(e, "has() takes a field, as in has(order.note); for a variable, write x != null")
	}
	field := c.field(args[0].AsSelect().Operand(), args[0].AsSelect().FieldName(), true)
	return func(ev *evaluation) (any, error) {
		v, err := field(ev)
		if err != nil {
			return nil, err
		}
		return plain(v).(optional).present, nil
	}
}
