package forms

import (
	"context"
	"fmt"
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// Settings holds what the holes in fields' settings gave: path, then setting, then value. In these
// paths "*" stands for a list's rows. The prefill of a secret field is not masked.
type Settings map[string]map[string]any

const everyRow = "*"

func (s Settings) put(path, setting string, v any) {
	if s[path] == nil {
		s[path] = map[string]any{}
	}
	s[path][setting] = v
}

// Resolve fills the holes in the fields' settings, and gives nil if there are none. It fails,
// naming the field, when an expression does or its result does not fit.
//
// A secret is masked in a label or a description. As a prefill it makes its field secret.
func (fs Fields) Resolve(ctx context.Context, s expr.MaskedScope) (Settings, error) {
	if !fs.contain(func(f *Field) bool { return len(f.deferred) > 0 }) {
		return nil, nil
	}
	settings := Settings{}
	for _, f := range fs {
		if err := f.resolve(ctx, s, f.Name, settings); err != nil {
			return nil, err
		}
	}
	return settings, nil
}

func (f *Field) resolve(ctx context.Context, s expr.MaskedScope, path string, into Settings) error {
	if f.Items != nil {
		if err := f.Items.resolve(ctx, s, join(path, everyRow), into); err != nil {
			return err
		}
	}
	for _, member := range f.Fields {
		if err := member.resolve(ctx, s, join(path, member.Name), into); err != nil {
			return err
		}
	}
	if len(f.deferred) == 0 {
		return nil
	}
	for _, d := range f.deferred {
		v, err := d.template.Mark(ctx, s)
		if err == nil && d.name == "pattern" && !v.Secret() {
			_, err = expr.CheckPattern(expr.Text(v.Value))
		}
		if err != nil {
			return fmt.Errorf("field %s: %s: %w", path, d.name, err)
		}
		switch d.name {
		case "label", "description":
			v.Value = v.Shown()
		case "value", "default":
			f.hide(path, v.Mask, into)
		case "required", "readonly":
		default:
			if v.Secret() {
				return fmt.Errorf("field %s: %s would show a secret; if it may be shown, put it in reveal()", path, d.name)
			}
		}
		into.put(path, d.name, v.Value)
	}
	resolved, err := f.with(path, into)
	if err == nil {
		err = resolved.Check()
	}
	if err != nil {
		return fmt.Errorf("field %s: %w", path, err)
	}
	return nil
}

// With returns the fields with the settings that Resolve gave. It copies only those that change.
func (fs Fields) With(settings Settings) Fields {
	if len(settings) == 0 {
		return fs
	}
	return fs.with("", settings)
}

func (fs Fields) with(path string, settings Settings) Fields {
	out := slices.Clone(fs)
	for i, f := range fs {
		out[i], _ = f.with(join(path, f.Name), settings) // Resolve refused what does not apply
	}
	return out
}

func (f *Field) with(path string, settings Settings) (*Field, error) {
	items, members, own := f.Items, f.Fields.with(path, settings), settings[path]
	if items != nil {
		items, _ = items.with(join(path, everyRow), settings)
	}
	if len(own) == 0 && items == f.Items && slices.Equal(members, f.Fields) {
		return f, nil
	}
	changed := *f
	changed.Items, changed.Fields = items, members
	for _, setting := range settingNames {
		if v, ok := own[setting]; ok {
			if err := changed.apply(setting, v); err != nil {
				return &changed, err
			}
		}
	}
	return &changed, nil
}
