package forms

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// constrain holds a converted value to the field's options, bounds and pattern.
func (f *Field) constrain(v any) (any, error) {
	if len(f.Options) > 0 {
		option, ok := f.choose(v)
		if !ok {
			return nil, f.notAnOption(v)
		}
		v = option
	}
	if err := f.within("min", f.Min, v, -1); err != nil {
		return nil, err
	}
	if err := f.within("max", f.Max, v, +1); err != nil {
		return nil, err
	}
	if text, ok := v.(string); ok && f.Pattern != "" {
		pattern, err := f.matcher()
		if err != nil {
			return nil, fmt.Errorf("cannot be checked: %w", err)
		}
		if !pattern.Regexp().MatchString(text) {
			return nil, errors.New("must match the pattern " + printable(f.Pattern))
		}
	}
	return v, nil
}

// choose finds v among the options. Letter case counts only where it tells two apart.
func (f *Field) choose(v any) (any, bool) {
	if len(f.Options) == 0 || v == nil {
		return nil, false
	}
	text := expr.Text(v)
	var alike any
	matches := 0
	for _, option := range f.Options {
		switch spelling := expr.Text(option); {
		case spelling == text:
			return v, true
		case strings.EqualFold(spelling, text):
			alike = option
			matches++
		}
	}
	return alike, matches == 1
}

func (f *Field) notAnOption(v any) error {
	const listed = 12
	names := make([]string, len(f.Options))
	for i, option := range f.Options {
		names[i] = printable(shorten(expr.Text(option)))
	}
	message := "must be one of " + strings.Join(names[:min(len(names), listed)], ", ")
	if len(names) > listed {
		message += fmt.Sprintf(" or %d more", len(names)-listed)
	}
	if f.Type.textual() {
		message += suggest.Hint(shorten(expr.Text(v)), names)
	}
	return revealingError{message, "must be one of the options"}
}

// within refuses a value that lies on that side of the bound.
func (f *Field) within(setting string, bound, v any, side int) error {
	bound, err := f.bound(setting, bound)
	if err != nil {
		return fmt.Errorf("cannot be checked: %w", err)
	}
	if bound == nil {
		return nil
	}
	size, unit := f.measure(v)
	if f.order(size, bound) != side {
		return nil
	}
	limit, direction := "at least", "later"
	if side > 0 {
		limit, direction = "at most", "earlier"
	}
	switch {
	case f.Type.temporal():
		return fmt.Errorf("must be %s or %s", bound, direction)
	case unit == "":
		return fmt.Errorf("must be %s %s", limit, bound)
	case bound != json.Number("1"):
		unit += "s"
	}
	return fmt.Errorf("must have %s %s %s", limit, bound, unit)
}

// measure gives what Min and Max apply to, and its unit if it is not the value itself.
func (f *Field) measure(v any) (size any, unit string) {
	switch x := v.(type) {
	case []any:
		return json.Number(strconv.Itoa(len(x))), "item"
	case map[string]any:
		return x["size"], "byte"
	case string:
		if !f.Type.temporal() {
			return json.Number(strconv.Itoa(utf8.RuneCountInString(x))), "character"
		}
	}
	return v, ""
}

// order compares two converted measures or bounds.
func (f *Field) order(a, b any) int {
	if f.Type.temporal() { // without its Z, stored text sorts by time even with a fraction
		return strings.Compare(strings.TrimSuffix(expr.Text(a), "Z"), strings.TrimSuffix(expr.Text(b), "Z"))
	}
	return expr.Compare(json.Number(expr.Text(a)), json.Number(expr.Text(b)))
}
