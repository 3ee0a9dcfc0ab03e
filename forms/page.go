package forms

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// FromPage reads what a page sent in inputs named by path. It keeps what was typed, valid or not,
// so that the page can show it again; pass the result to [Fields.DropBlankRows], then validate it.
//
// An unticked box is false, and a list holds just the rows that were sent, in order of their
// numbers, which may have gaps and are below 100,000. Any other field keeps its prefill if it was
// not sent, as do read-only fields, and secrets and files left blank. A prefilled secret is given
// as [Masked]. Names that start with "_" are the page's own; other undeclared ones are passed on.
func (fs Fields) FromPage(form url.Values) map[string]any {
	root, strays := fs.sortInputs(form)
	values := fs.fromPage(root, nil)
	for name, text := range strays {
		if !strings.HasPrefix(name, "_") {
			values[name] = text
		}
	}
	return values
}

func (fs Fields) fromPage(in *input, prefill map[string]any) map[string]any {
	values := make(map[string]any, len(fs))
	for _, f := range fs {
		values[f.Name] = f.fromPage(cmp.Or(in.parts[f.Name], &input{}), f.prefill(prefill[f.Name]))
	}
	return values
}

func (f *Field) fromPage(in *input, prefill any) any {
	sent := len(in.texts) > 0
	filled := sent && !isBlank(in.text())
	switch {
	case f.ReadOnly:
		return f.mask(prefill)
	case f.Type == Boolean && len(f.Options) == 0:
		return ticked(in)
	case (f.Secret || f.Type == File) && !filled && len(in.parts) == 0:
		return f.mask(prefill)
	case f.Type == List:
		return f.rowsFromPage(in, prefill)
	case f.hasMembers() && !sent:
		members, _ := prefill.(map[string]any)
		return f.Fields.fromPage(in, members)
	case sent:
		return in.text()
	case len(in.parts) > 0: // of a free-form object
		return new(reading).textMembers(nil, "", in)
	}
	return prefill
}

// ticked reads a checkbox, and keeps text that is no boolean for Validate to refuse.
func ticked(in *input) any {
	if len(in.texts) == 0 || isBlank(in.text()) {
		return false
	}
	if v, err := parseBoolean(trim(in.text())); err == nil {
		return v
	}
	return in.text()
}

func (f *Field) rowsFromPage(in *input, prefill any) []any {
	item := f.item()
	prefilled, _ := prefill.([]any)
	rows := make([]any, 0, len(in.texts)+len(in.parts))
	for _, text := range in.texts { // a group of checkboxes repeats the list's own name
		rows = append(rows, text)
	}
	byNumber := func(a, b string) int { return cmp.Compare(digits(a), digits(b)) }
	for _, number := range slices.SortedFunc(maps.Keys(in.parts), byNumber) {
		var origin any
		if i := digits(number); i < len(prefilled) {
			origin = prefilled[i]
		}
		rows = append(rows, item.fromPage(in.parts[number], item.prefill(origin)))
	}
	return rows
}

// DropBlankRows copies what [Fields.FromPage] gave without the rows that nobody filled in. A list
// with no rows left is nil, and so is an untouched optional object that has required members.
func (fs Fields) DropBlankRows(values map[string]any) map[string]any {
	out, _ := fs.mapMembers("", values, dropBlankRows)
	return out
}

func dropBlankRows(f *Field, _ string, v any) (any, error) {
	if f.ReadOnly {
		return v, nil
	}
	v, _ = f.mapChildren("", v, dropBlankRows)
	if rows, ok := v.([]any); ok && f.Items != nil {
		if rows = slices.DeleteFunc(rows, f.Items.blankRow); len(rows) == 0 {
			return nil, nil
		}
		return rows, nil
	}
	if !f.Required && f.Fields.contain(func(m *Field) bool { return m.Required }) && f.blankRow(v) {
		return nil, nil
	}
	return v, nil
}

// blankRow reports whether v is blank, or an object with nothing but blanks and unticked boxes.
// Beside a blank, a member that holds its default is untouched too.
func (f *Field) blankRow(v any) bool {
	members, ok := v.(map[string]any)
	if !ok || !f.hasMembers() {
		return isBlank(v)
	}
	blanks, defaults := 0, 0
	for _, m := range f.Fields {
		switch member := members[m.Name]; {
		case m.blankRow(member):
			blanks++
		case member == false && len(m.Options) == 0:
		case m.Default != nil && expr.Equal(m.tidy(member), m.tidy(m.Default)):
			defaults++
		default:
			return false
		}
	}
	return defaults == 0 || blanks > 0
}
