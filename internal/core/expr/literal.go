package expr

import (
	"cmp"
	"errors"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
)

func (c *compiler) literal(e ast.Expr) code {
	switch v := e.AsLiteral().(type) {
	case types.Null:
		return constant(nil)
	case types.Bool:
		return constant(bool(v))
	case types.String:
		return constant(string(v))
	case types.Int: // 1 or -1 from maskNumbers; a sign moves the offset before the number
		i, _ := slices.BinarySearchFunc(c.literals, c.offset(e), func(l literal, offset int) int { return cmp.Compare(l.offset, offset) })
		if i == len(c.literals) {
			break
		}
		if v < 0 {
			return constant(negateNumber(c.literals[i].value))
		}
		return constant(c.literals[i].value)
	}
	return c.fail(e, "there are no bytes; write text")
}

func (c *compiler) list(list ast.ListExpr) code {
	items := c.compileAll(list.Elements())
	optionals := make([]bool, len(items))
	for _, i := range list.OptionalIndices() {
		optionals[i] = true
	}
	return func(ev *evaluation) (any, error) {
		if err := ev.build(len(items)+1, boxedBytes); err != nil {
			return nil, err
		}
		out := make([]any, 0, len(items))
		for i, item := range items {
			v, err := item(ev)
			if err != nil {
				return nil, err
			}
			if v, present := unwrapIf(optionals[i], v); present {
				out = append(out, v)
			}
		}
		return ev.gather(out), nil
	}
}

func (c *compiler) mapLiteral(m ast.MapExpr) code {
	type entry struct {
		key, value code
		optional   bool
	}
	entries := make([]entry, m.Size())
	for i, e := range m.Entries() {
		e := e.AsMapEntry()
		entries[i] = entry{c.compile(e.Key()), c.compile(e.Value()), e.IsOptional()}
	}
	return func(ev *evaluation) (any, error) {
		if err := ev.build(1, mapBytes+len(entries)*entryBytes); err != nil {
			return nil, err
		}
		out := make(map[string]any, len(entries))
		var mask *Mask
		for _, e := range entries {
			k, v, err := both(ev, e.key, e.value)
			if err != nil {
				return nil, err
			}
			k, keyMask := unmark(k)
			key, err := mapKey(k)
			if err != nil {
				return nil, err
			}
			if _, ok := out[key]; ok {
				return nil, errors.New("a map has the same key twice")
			}
			v, present := unwrapIf(e.optional, v)
			if !present {
				continue
			}
			v, member := unmark(v)
			if out[key], mask = v, mask.withMember(key, member); keyMask != nil {
				mask = mask.withName(key, Text(keyMask.Hide(key)))
			}
		}
		return mark(out, mask), nil
	}
}

func unwrapIf(wanted bool, v any) (value any, present bool) {
	inner, mask := unmark(v)
	if o, ok := inner.(optional); ok && wanted {
		return mark(o.value, mask), o.present
	}
	return v, true
}
