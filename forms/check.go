package forms

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

var typeNames = []string{
	"string", "text", "number", "integer", "boolean", "date", "datetime", "email", "url", "file", "list", "object",
}

// Check reports the first setting that does not fit the field's type or its other settings.
// It does not check the field's children.
func (f *Field) Check() error {
	if err := cmp.Or(f.checkShape(), f.checkSettingsApply(), f.checkBounds()); err != nil {
		return err
	}
	for i, option := range f.Options {
		v, err := f.convert(option)
		if err != nil {
			return fmt.Errorf("option %d %s", i+1, explain(err, f.Secret))
		}
		if v == nil {
			return fmt.Errorf("option %d is blank", i+1)
		}
	}
	// A prefill from a run's data may break a limit: correcting it can be what the form is for.
	fromData := len(f.deferred) > 0
	return cmp.Or(f.checkValue("default", f.Default, false), f.checkValue("value", f.Value, fromData))
}

func (f *Field) checkShape() error {
	switch {
	case f.Type == "":
		return fmt.Errorf("a field needs a type: %s", strings.Join(typeNames, ", "))
	case f.Type != Any && !slices.Contains(typeNames, string(f.Type)):
		hint := cmp.Or(suggest.Hint(string(f.Type), typeNames), "; the types are "+strings.Join(typeNames, ", "))
		return fmt.Errorf("unknown type %q%s", f.Type, hint)
	case f.Type == List && f.Items == nil:
		return errors.New("a list needs items, such as items: {type: string}")
	case f.Type != List && f.Items != nil:
		return fmt.Errorf("items is for a list, not for type %s", f.Type)
	case f.Type != Object && len(f.Fields) > 0:
		return fmt.Errorf("fields is for an object, not for type %s", f.Type)
	}
	return nil
}

func (f *Field) checkSettingsApply() error {
	options := f.has("options", len(f.Options) > 0)
	bounded := f.has("min", f.Min != nil) || f.has("max", f.Max != nil)
	switch {
	case options && f.Type == List:
		return errors.New("the options of a list belong under its items")
	case options && !f.Type.scalar():
		return fmt.Errorf("type %s cannot have options", f.Type)
	case bounded && (f.Type == Boolean || f.Type == Object || f.Type == Any):
		return fmt.Errorf("type %s cannot have min or max", f.Type)
	case f.has("pattern", f.Pattern != "") && !f.Type.textual():
		return fmt.Errorf("pattern is for text, not for type %s", f.Type)
	case f.Widget != "" && f.Widget != "buttons":
		return fmt.Errorf(`unknown widget %q; the only one is "buttons"`, f.Widget)
	case f.Widget != "" && !options:
		return errors.New("widget buttons needs options")
	}
	if _, err := f.matcher(); err != nil {
		return fmt.Errorf("pattern is not a regular expression: %w", err)
	}
	return nil
}

func (f *Field) checkBounds() error {
	low, lowErr := f.bound("min", f.Min)
	high, highErr := f.bound("max", f.Max)
	if err := cmp.Or(lowErr, highErr); err != nil {
		return err
	}
	if low != nil && high != nil && f.order(low, high) > 0 {
		return fmt.Errorf("min (%s) is above max (%s)", low, high)
	}
	return nil
}

// bound reads Min or Max, which a Go program may have given in any form.
func (f *Field) bound(setting string, v any) (any, error) {
	if v == nil {
		return nil, nil
	}
	of := f.boundField()
	v, err := of.convert(v)
	if err != nil {
		return nil, fmt.Errorf("%s %w", setting, err)
	}
	if of.Type == Integer && strings.HasPrefix(expr.Text(v), "-") {
		return nil, fmt.Errorf("%s is a length, so it cannot be negative", setting)
	}
	return v, nil
}

func (f *Field) checkValue(setting string, v any, typeOnly bool) error {
	if v == nil {
		return nil
	}
	r := reading{typeOnly: typeOnly, authored: true}
	r.field(f, place{name: setting}, v, nil)
	if r.errors != nil {
		return errors.New(r.errors.Error()) // not Errors: the fault is the author's
	}
	return nil
}
