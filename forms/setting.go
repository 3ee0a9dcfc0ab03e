package forms

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

var settingNames = []string{
	"label", "description", "required", "default", "options", "min", "max", "pattern",
	"secret", "value", "readonly", "widget",
}

// A deferredSetting has holes, which Resolve fills.
type deferredSetting struct {
	name     string
	template *expr.Template
}

// Set gives the field a label, description, required, default, options, min, max, pattern,
// secret, value, readonly or widget. A constant applies at once, so give the field its Type first.
// A template with holes is kept for [Fields.Resolve]; secret and widget cannot have any.
func (f *Field) Set(setting string, t *expr.Template) error {
	if !slices.Contains(settingNames, setting) {
		return fmt.Errorf("a field has no setting %q%s", setting, suggest.Hint(setting, settingNames))
	}
	if v, ok := t.Constant(); ok {
		return f.apply(setting, v)
	}
	if setting == "secret" || setting == "widget" {
		return fmt.Errorf("%s cannot hold a {{ hole }}", setting)
	}
	f.deferred = append(f.deferred, deferredSetting{setting, t})
	return nil
}

// has reports whether the setting is present now, or will be after Resolve.
func (f *Field) has(setting string, present bool) bool {
	return present || slices.ContainsFunc(f.deferred, func(d deferredSetting) bool { return d.name == setting })
}

func (f *Field) apply(setting string, v any) error {
	v, err := expr.Normalize(v)
	if err != nil {
		return fmt.Errorf("%s: %w", setting, err)
	}
	switch setting {
	case "label":
		f.Label = expr.Text(v)
	case "description":
		f.Description = expr.Text(v)
	case "widget":
		f.Widget = expr.Text(v)
	case "required":
		f.Required, err = flag(v)
	case "secret":
		f.Secret, err = flag(v)
	case "readonly":
		f.ReadOnly, err = flag(v)
	case "default":
		f.Default = f.tidy(v)
	case "value":
		f.Value = f.tidy(v)
	case "min":
		f.Min = f.boundField().tidy(v)
	case "max":
		f.Max = f.boundField().tidy(v)
	case "options":
		err = f.applyOptions(v)
	case "pattern":
		f.Pattern = expr.Text(v)
		if f.pattern, err = expr.ParsePattern(f.Pattern); err != nil {
			f.Pattern, err = "", fmt.Errorf("is not a regular expression: %w", err)
		}
	}
	if err != nil {
		return fmt.Errorf("%s %w", setting, err)
	}
	return nil
}

func flag(v any) (bool, error) {
	b, ok := v.(bool)
	if !ok {
		return false, fmt.Errorf("must be true or false, not %s", expr.TypeName(v))
	}
	return b, nil
}

func (f *Field) applyOptions(v any) error {
	options, ok := v.([]any)
	if !ok {
		return fmt.Errorf("must be a list, not %s", expr.TypeName(v))
	}
	if len(options) == 0 {
		return errors.New("is empty, so there is nothing to choose")
	}
	f.Options = nil // or tidy would search them
	distinct := make([]any, 0, len(options))
	seen := make(map[string]bool, len(options))
	for _, option := range options {
		option = f.tidy(option)
		if text := expr.Text(option); !seen[text] {
			seen[text] = true
			distinct = append(distinct, option)
		}
	}
	f.Options = distinct
	return nil
}

// boundField is the field that describes Min and Max.
func (f *Field) boundField() *Field {
	switch {
	case f.Type.temporal():
		return &Field{Type: f.Type}
	case f.Type.numeric():
		return &Field{Type: Number}
	}
	return &Field{Type: Integer}
}

// tidy gives an author's value its stored form at every depth. What does not fit stays as it is,
// for Check to report. Unlike a caller, an author may give a number or a boolean for text.
func (f *Field) tidy(v any) any {
	switch v.(type) {
	case json.Number, bool:
		if f.Type == String || f.Type == Text {
			v = expr.Text(v)
		}
	}
	tidied, err := f.convert(v)
	if err != nil {
		return v
	}
	tidied, _ = f.mapChildren("", tidied, func(child *Field, _ string, v any) (any, error) {
		return child.tidy(v), nil
	})
	if option, ok := f.choose(tidied); ok {
		return option
	}
	return tidied
}
