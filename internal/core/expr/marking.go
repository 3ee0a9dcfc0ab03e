package expr

import (
	"context"
	"slices"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// Secrecy follows a value through an evaluation as a [Marked] around it, never inside a list, a map or
// an optional. A boolean that is worked out from a secret is not secret, nor is what reveal gives.

// A MaskedScope also says which parts of its variables are secret.
type MaskedScope interface {
	Scope
	MaskOf(name string, value any) *Mask
}

// MaskOf implements [MaskedScope]: none of the values is secret.
func (Values) MaskOf(string, any) *Mask { return nil }

func mark(v any, m *Mask) any {
	if m == nil || unwrap(v) == nil {
		return v
	}
	return Marked{v, m}
}

func unmark(v any) (any, *Mask) {
	if marked, ok := v.(Marked); ok {
		return marked.Value, marked.Mask
	}
	return v, nil
}

func plain(v any) any {
	v, _ = unmark(v)
	return v
}

// derived marks what was worked out from the given values.
func derived(result any, from ...Marked) any {
	if _, isBool := result.(bool); !isBool && slices.ContainsFunc(from, Marked.Secret) {
		return mark(result, Whole)
	}
	return result
}

// spread gives the items of a list, each with its own mark.
func spread(list []any, m *Mask) []any {
	if m == nil {
		return list
	}
	items := make([]any, len(list))
	for i, item := range list {
		items[i] = mark(item, m.item(i))
	}
	return items
}

// gather undoes spread, in place, for a list or for one item in an optional.
func (ev *evaluation) gather(v any) any {
	if !ev.marked {
		return v
	}
	switch x := v.(type) {
	case optional:
		item, m := unmark(x.value)
		return mark(optional{item, x.present}, m)
	case []any:
		masks := make([]*Mask, len(x))
		for i, item := range x {
			x[i], masks[i] = unmark(item)
		}
		return mark(x, ListMask(masks))
	}
	return v
}

// callMarked calls a function of which an argument may be marked.
func (ev *evaluation) callMarked(f function, args []any) (any, error) {
	given := make([]Marked, len(args))
	for i, arg := range args {
		given[i].Value, given[i].Mask = unmark(arg)
		args[i] = given[i].Value
	}
	follows := f.secrecy
	if follows != derives && slices.ContainsFunc(given[1:], Marked.Secret) {
		follows = derives
	}
	if follows == counts || follows == moves || follows == writes {
		switch list, isList := args[0].([]any); {
		case given[0].Mask == nil, given[0].Mask.covers(args[0]):
			follows = derives
		case isList && follows == moves:
			args[0] = spread(list, given[0].Mask)
		}
	}
	v, err := f.run(ev, args)
	switch {
	case err != nil, follows == reveals, follows == counts:
		return v, err
	case follows == moves:
		return ev.gather(v), nil
	case follows == passes:
		return mark(v, given[0].Mask), nil
	case follows == writes && given[0].Secret():
		args[0] = given[0].Mask.Hide(unwrap(given[0].Value))
		if shown, err := f.run(ev, args); err == nil {
			return mark(v, &Mask{Text: Text(shown)}), nil
		}
	}
	return derived(v, given...), nil
}

// A secrecy says what a function makes of the secrets in its first argument.
type secrecy int

const (
	derives secrecy = iota // any secret makes the whole result one
	moves                  // the result is items of the list, which keep their masks
	counts                 // it tells no more than the shape that readers see
	passes                 // the result is the value, in or out of an optional
	writes                 // the result is a list or map as text, in which only the secrets are masked
	reveals
)

// leading collects the variables whose value the result starts with, as acc in acc + [x].
func leading(e ast.Expr, found map[int64]bool) {
	if args, ok := callTo(e, operators.Add); ok {
		leading(args[0], found)
	} else if args, ok := callTo(e, operators.Conditional); ok {
		leading(args[1], found)
		leading(args[2], found)
	} else if _, ok := callTo(e, "orValue"); ok && e.AsCall().IsMemberFunction() {
		leading(e.AsCall().Target(), found)
	} else if e.Kind() == ast.IdentKind {
		found[e.ID()] = true
	}
}

// Mark is [Expr.Eval] that also says which parts of the value are secret.
func (e *Expr) Mark(ctx context.Context, s MaskedScope) (Marked, error) {
	ev := &evaluation{ctx: ctx, scope: s, masks: s}
	return ev.evaluate(e)
}

// Mark is [Template.Eval] that also says which parts of the value are secret.
func (t *Template) Mark(ctx context.Context, s MaskedScope) (Marked, error) {
	return t.evaluate(&evaluation{ctx: ctx, scope: s, masks: s})
}

// MarkHoles is [Template.Fill] that also gives the mask of the list of holes.
func (t *Template) MarkHoles(ctx context.Context, s MaskedScope) ([]any, *Mask, error) {
	values, masks, err := t.fill(&evaluation{ctx: ctx, scope: s, masks: s})
	return values, ListMask(masks), err
}

// MarkOnto is [Template.Mark] for a value that will replace the list or text in the variable name.
// If that value only adds to the variable's end, it gives just the addition, at no cost for the rest.
func (t *Template) MarkOnto(ctx context.Context, s MaskedScope, name string) (v Marked, adds bool, err error) {
	head, _ := s.Lookup(name)
	_, isText := head.(string)
	if t.texts != nil && t.texts[0] == "" && (isText || t.isOneHole()) {
		ev := &evaluation{ctx: ctx, scope: s, masks: s, onto: name}
		if v, err = t.evaluate(ev); !ev.adds || err == nil && kindOf(v.Value) == kindOf(head) {
			return v, ev.adds, err
		}
	}
	v, err = t.Mark(ctx, s) // text that spells a time is not added to at its end
	return v, false, err
}

// maskOf is the mask of what Render gives.
func (t *Template) maskOf(holes []any, masks []*Mask) *Mask {
	switch {
	case !slices.ContainsFunc(masks, func(m *Mask) bool { return m != nil }):
		return nil
	case t.isOneHole():
		return masks[0]
	case t.texts != nil:
		return &Mask{Text: Join(t.Parts(ListMask(masks).Hide(holes).([]any)))}
	}
	var members *Mask
	items := make([]*Mask, len(t.items))
	for i, item := range t.items {
		n := len(item.holes)
		items[i], holes, masks = item.maskOf(holes[:n], masks[:n]), holes[n:], masks[n:]
		if t.keys != nil {
			members = members.withMember(t.keys[i], items[i])
		}
	}
	if t.keys != nil {
		return members
	}
	return ListMask(items)
}
