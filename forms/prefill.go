package forms

import (
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// Prefill gives what an untouched form holds, with a key for every field. Secrets are not masked.
func (fs Fields) Prefill() map[string]any { return fs.prefill(nil) }

func (fs Fields) prefill(inherited map[string]any) map[string]any {
	values := make(map[string]any, len(fs))
	for _, f := range fs {
		values[f.Name] = f.prefill(inherited[f.Name])
	}
	return values
}

func (f *Field) prefill(inherited any) any {
	v := f.tidy(f.kept(inherited))
	members, given := v.(map[string]any)
	if f.hasMembers() && (given || f.Fields.contain(func(m *Field) bool { return m.Default != nil })) {
		return f.Fields.prefill(members)
	}
	return v
}

// kept is what the field holds if nobody touches it. inherited is its part of its parent's prefill.
func (f *Field) kept(inherited any) any {
	switch {
	case inherited != nil:
		return inherited
	case f.Value != nil:
		return f.Value
	case f.Default != nil:
		return f.Default
	case f.Fields.contain(func(m *Field) bool { return m.Value != nil }):
		return map[string]any{} // each member keeps its own
	}
	return nil
}

// findOrigin finds the prefilled row that a submitted one came from, and those left after it.
// Rows may be removed, or added at the end, and are known by their read-only parts. A row with no
// such part is known only while it is unchanged.
func (f *Field) findOrigin(row any, prefilled []any) (origin any, rest []any) {
	i := slices.IndexFunc(prefilled, func(origin any) bool { return f.cameFrom(row, origin) })
	if i < 0 {
		return nil, nil
	}
	return prefilled[i], prefilled[i+1:]
}

func (f *Field) cameFrom(row, origin any) bool {
	if f.ReadOnly || !f.contains(func(m *Field) bool { return m.ReadOnly }) {
		_, same := f.unchanged(row, origin)
		return same
	}
	normal, _ := expr.Normalize(row)
	given, _ := normal.(map[string]any)
	original, _ := origin.(map[string]any)
	return !slices.ContainsFunc(f.Fields, func(m *Field) bool {
		v, ok := given[m.Name]
		if !ok || !m.contains(func(part *Field) bool { return part.ReadOnly }) {
			return false
		}
		return !m.cameFrom(v, m.kept(original[m.Name]))
	})
}
