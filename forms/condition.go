package forms

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"

	"github.com/fermata/fermata/internal/core/expr"
)

// State is how a field stands, given the other values.
type State struct{ Hidden, Required bool }

// States gives the state of each field by path, for whatever has been typed so far. Conditions see
// a bad value as null, and a field whose condition fails is shown and optional. Each list also
// has the states of one more row than it holds, for a page to offer.
func (fs Fields) States(ctx context.Context, values map[string]any, s expr.Scope) map[string]State {
	_, r, _ := fs.settle(ctx, values, s) // Validate reports a failure
	states := make(map[string]State, len(fs))
	var visit func(f *Field, path string, v any, hidden bool)
	visit = func(f *Field, path string, v any, hidden bool) {
		verdict := r.verdicts[f]
		hidden = hidden || verdict.hidden
		states[path] = State{Hidden: hidden, Required: !hidden && verdict.requires(f)}
		members, _ := v.(map[string]any)
		for _, m := range f.Fields {
			visit(m, join(path, m.Name), m.kept(members[m.Name]), hidden)
		}
		if f.Items != nil {
			rows, _ := v.([]any)
			for i, row := range rows {
				visit(f.Items, join(path, strconv.Itoa(i)), row, hidden)
			}
			visit(f.Items, join(path, strconv.Itoa(len(rows))), nil, hidden)
		}
	}
	for _, f := range fs {
		visit(f, f.Name, f.kept(values[f.Name]), false)
	}
	return states
}

// A verdict is what a field's conditions gave. It holds for every row of a list.
type verdict struct{ hidden, required, failed bool }

func (v verdict) requires(f *Field) bool { return !v.failed && (f.Required || v.required) }

// verdicts holds only those that are not zero.
type verdicts map[*Field]verdict

// settle reads the values until the conditions agree with the result: hiding a field makes it
// null, which may hide another.
func (fs Fields) settle(ctx context.Context, values map[string]any, s expr.Scope) (map[string]any, reading, error) {
	var r reading
	out := r.members(fs, place{}, values, nil)
	conditions := 0
	fs.contain(func(f *Field) bool {
		if f.ShowWhen != nil || f.RequireWhen != nil {
			conditions++
		}
		return false
	})
	if conditions == 0 {
		return out, r, nil
	}
	for range conditions + 1 {
		j := judge{scope: formScope{out, s}}
		for _, f := range fs {
			j.field(ctx, f, place{name: f.Name})
		}
		if maps.Equal(j.verdicts, r.verdicts) {
			return out, r, j.err
		}
		r = reading{verdicts: j.verdicts}
		out = r.members(fs, place{}, values, nil)
	}
	return out, r, errors.New("the fields' show_when conditions depend on each other and never settle")
}

// A judge evaluates conditions, and keeps the first failure.
type judge struct {
	scope    expr.Scope
	verdicts verdicts
	err      error
}

func (j *judge) field(ctx context.Context, f *Field, at place) {
	var v verdict
	holds := func(setting string, e *expr.Expr) bool {
		ok, err := e.Bool(ctx, j.scope)
		if err != nil {
			v.failed = true
			j.err = cmp.Or(j.err, fmt.Errorf("field %s: %s: %w", at.path(), setting, err))
		}
		return ok
	}
	if f.ShowWhen != nil {
		shown := holds("show_when", f.ShowWhen)
		v.hidden = !shown && !v.failed
	}
	if f.RequireWhen != nil && !v.hidden && !f.Required {
		v.required = holds("require_when", f.RequireWhen)
	}
	if v != (verdict{}) {
		if j.verdicts == nil {
			j.verdicts = verdicts{}
		}
		j.verdicts[f] = v
	}
	if v.hidden {
		return
	}
	if f.Items != nil {
		j.field(ctx, f.Items, place{parent: at.path(), name: everyRow})
	}
	for _, m := range f.Fields {
		j.field(ctx, m, place{parent: at.path(), name: m.Name})
	}
}

type formScope struct {
	form  map[string]any
	outer expr.Scope
}

func (s formScope) Lookup(name string) (any, bool) {
	if name == "form" {
		return s.form, true
	}
	if s.outer == nil {
		return nil, false
	}
	return s.outer.Lookup(name)
}
