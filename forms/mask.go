package forms

import "github.com/fermata/fermata/internal/core/expr"

// Masked stands for a secret wherever one is shown. Submitted for a secret field, it keeps the prefill.
const Masked = expr.Hidden

// HasSecrets reports whether a field at any depth is secret.
func (fs Fields) HasSecrets() bool { return fs.contain(func(f *Field) bool { return f.Secret }) }

// Secrecy is the mask of a map of the fields' values, or nil if none is secret.
func (fs Fields) Secrecy() *expr.Mask {
	if !fs.HasSecrets() {
		return nil
	}
	members := map[string]*expr.Mask{}
	for _, f := range fs {
		members[f.Name] = f.secrecy()
	}
	return expr.MapMask(members)
}

func (f *Field) secrecy() *expr.Mask {
	switch {
	case f.Secret:
		return expr.Whole
	case f.Items != nil:
		return expr.RowsMask(f.Items.secrecy())
	}
	return f.Fields.Secrecy()
}

// Mask returns values with [Masked] for each secret that is not null, at any depth.
// It copies nothing if no field is secret.
func (fs Fields) Mask(values map[string]any) map[string]any {
	return fs.Secrecy().Hide(values).(map[string]any)
}

func (f *Field) mask(v any) any { return f.secrecy().Hide(v) }

// Hiding returns the fields, with those made secret whose values are so by the mask of a map of them.
func (fs Fields) Hiding(m *expr.Mask) Fields {
	settings := Settings{}
	for _, f := range fs {
		f.hide(f.Name, expr.Marked{Mask: m}.Member(f.Name).Mask, settings)
	}
	return fs.With(settings)
}

// hide makes secret the innermost fields that hold what a mask hides of f's value.
func (f *Field) hide(path string, m *expr.Mask, into Settings) {
	switch {
	case m == nil || f.Secret:
	case f.Items != nil && m.Text == "" && m.Members == nil && m.Names == nil:
		for _, row := range append([]*expr.Mask{m.Rows}, m.Items...) {
			f.Items.hide(join(path, everyRow), row, into)
		}
	case f.hasMembers() && m.Members != nil:
		for _, member := range f.Fields {
			member.hide(join(path, member.Name), expr.Marked{Mask: m}.Member(member.Name).Mask, into)
		}
	default:
		into.put(path, "secret", true)
	}
}
