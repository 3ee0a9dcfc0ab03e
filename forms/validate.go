package forms

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// Validate returns the values in their stored form, with a key for every field.
//
// An omitted field takes its Value, or else its Default; a blank or hidden one is nil. Text is
// read as the field's type where that is unambiguous. Conditions see s, which may be nil.
// Bad values and undeclared names give [Errors]; any other error is a condition that failed.
func (fs Fields) Validate(ctx context.Context, values map[string]any, s expr.Scope) (map[string]any, error) {
	out, r, err := fs.settle(ctx, values, s)
	// A bad value is the likely cause of a failed condition, unless time ran out.
	if err != nil && (r.errors == nil || ctx.Err() != nil) {
		return nil, err
	}
	if r.errors != nil {
		return nil, r.errors
	}
	return out, nil
}

// A reading is one pass over values. It gives nil for each bad one.
type reading struct {
	verdicts verdicts
	typeOnly bool // options, bounds and patterns are not enforced
	authored bool // the value is a setting: it may be partial, and it may fill read-only fields
	errors   Errors
	// decoded is the memory of the lists and objects that were given as JSON text.
	decoded int
}

// A place is where a value stands. Its path is built only when needed.
type place struct {
	parent, name string
	secret       bool
}

func (p place) path() string { return join(p.parent, p.name) }

func (r *reading) refuse(at place, message string) {
	if r.errors == nil {
		r.errors = Errors{}
	}
	if len(r.errors) < maxErrors {
		r.errors[at.path()] = message
	}
}

// members reads the values of fields. prefill is what the enclosing field's prefill holds for them.
func (r *reading) members(fs Fields, at place, values, prefill map[string]any) map[string]any {
	out := make(map[string]any, len(fs))
	path, declared := at.path(), 0
	for _, f := range fs {
		kept := f.kept(prefill[f.Name])
		v, given := values[f.Name]
		if given {
			declared++
		} else {
			v = kept
		}
		out[f.Name] = r.field(f, place{path, f.Name, at.secret}, v, kept)
	}
	if declared < len(values) {
		r.refuseUndeclared(fs, path, values)
	}
	return out
}

func (r *reading) refuseUndeclared(fs Fields, path string, values map[string]any) {
	names := fs.Names()
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if len(r.errors) < maxErrors && !slices.Contains(names, name) {
			name = shorten(name)
			r.refuse(place{parent: path, name: name}, "is not a known field"+suggest.Hint(name, names))
		}
	}
}

// field reads one value. kept is what the field holds if nobody touches it.
func (r *reading) field(f *Field, at place, v, kept any) any {
	verdict := r.verdicts[f]
	if verdict.hidden {
		return nil
	}
	at.secret = at.secret || f.Secret
	if at.secret && v == Masked && !r.authored {
		if kept == nil {
			r.refuse(at, "is only the mask of a secret; give the value itself")
			return nil
		}
		v = kept
	}
	if f.ReadOnly && !r.authored {
		return r.readOnly(f, at, v, kept)
	}
	v, err := r.convert(f, v)
	if err == nil && v != nil && !r.typeOnly {
		v, err = f.constrain(v)
	}
	switch {
	case err != nil:
		r.refuse(at, explain(err, at.secret))
		return nil
	case v == nil:
		if verdict.requires(f) && !r.authored {
			r.refuse(at, "is required")
		}
		return nil
	case f.Type == List:
		return r.rows(f.item(), at, v.([]any), kept)
	case f.hasMembers():
		prefill, _ := kept.(map[string]any)
		return r.members(f.Fields, at, v.(map[string]any), prefill)
	}
	return v
}

// convert bounds the values that are given as JSON text together, as if they were one text.
func (r *reading) convert(f *Field, v any) (any, error) {
	if text, ok := v.(string); ok && (f.Type == List || f.Type == Object) {
		size, err := expr.JSONMemory([]byte(text))
		if r.decoded += size; err != nil || r.decoded > expr.MaxJSONMemory {
			return nil, errors.New("holds too many values")
		}
	}
	return f.convert(v)
}

// readOnly gives the kept value, even one that breaks a bound: nobody could correct it.
func (r *reading) readOnly(f *Field, at place, v, kept any) any {
	stored, same := f.unchanged(v, kept)
	if !same {
		r.refuse(at, "is read-only and cannot be changed")
	}
	return stored
}

// unchanged gives the stored form of kept, and whether v spells the same value.
func (f *Field) unchanged(v, kept any) (any, bool) {
	loose := reading{typeOnly: true, authored: true}
	stored := f.tidy(loose.field(f, place{}, kept, kept))
	masked := f.mask(stored)
	if expr.Equal(v, masked) {
		return stored, true
	}
	v = f.tidy(loose.field(f, place{}, v, kept))
	return stored, loose.errors == nil && (expr.Equal(v, stored) || expr.Equal(v, masked))
}

func (r *reading) rows(item *Field, at place, rows []any, kept any) []any {
	prefilled, _ := kept.([]any)
	if r.authored || !item.contains(func(f *Field) bool { return f.ReadOnly || f.Secret }) {
		prefilled = nil // the given rows replace the prefilled ones
	}
	out := make([]any, len(rows))
	path := at.path()
	for i, row := range rows {
		var origin any
		origin, prefilled = item.findOrigin(row, prefilled)
		rowAt := place{path, strconv.Itoa(i), at.secret}
		before := len(r.errors)
		out[i] = r.field(item, rowAt, row, item.kept(origin))
		if out[i] == nil && len(r.errors) == before && item.Type != Any && !r.verdicts[item].hidden {
			r.refuse(rowAt, "is blank; fill it in or remove it")
		}
	}
	return out
}
