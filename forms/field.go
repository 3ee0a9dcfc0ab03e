// Package forms defines typed fields, and reads, validates and describes their values. Inputs,
// outputs, forms and prompt arguments all use it. It also signs the links that lead to forms.
//
// Values are those of package expr, and no function here changes the ones it is given.
// A path names a value at any depth, as in "items.0.qty".
package forms

import (
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// Type is the kind of value that a field holds.
type Type string

// The types of field.
const (
	String   Type = "string" // one line
	Text     Type = "text"   // several lines
	Number   Type = "number"
	Integer  Type = "integer"
	Boolean  Type = "boolean"
	Date     Type = "date"     // stored as 2026-12-25
	DateTime Type = "datetime" // stored as RFC 3339 in UTC
	Email    Type = "email"
	URL      Type = "url"
	File     Type = "file" // stored as a map of name, type, size and digest
	List     Type = "list"
	Object   Type = "object"
	Any      Type = "any" // only for the parameters of actions written in Go
)

func (t Type) textual() bool  { return t == String || t == Text || t == Email || t == URL }
func (t Type) numeric() bool  { return t == Number || t == Integer }
func (t Type) temporal() bool { return t == Date || t == DateTime }
func (t Type) scalar() bool   { return t.textual() || t.numeric() || t.temporal() || t == Boolean }

// A Field describes one value. Once it is set up, it is safe for concurrent use.
type Field struct {
	Name               string
	Type               Type
	Label, Description string

	Required, Secret, ReadOnly bool
	// An omitted field takes Value, which is a form's prefill, or else Default.
	Default, Value any
	Options        []any
	// Min and Max bound a number or a date, the length of text or a list, or a file's bytes.
	Min, Max any
	// Pattern is a regular expression that must match somewhere in the text, as in JSON Schema.
	Pattern string
	Widget  string

	Items  *Field // of a List
	Fields Fields // of an Object, which is free-form without them

	// ShowWhen and RequireWhen see the caller's scope and form.FIELD.
	ShowWhen, RequireWhen *expr.Expr

	pattern  *expr.Pattern
	deferred []deferredSetting
}

// Fields are in display order.
type Fields []*Field

// Get returns the field of that name, or nil.
func (fs Fields) Get(name string) *Field {
	for _, f := range fs {
		if f.Name == name {
			return f
		}
	}
	return nil
}

// Names lists the fields' names in order.
func (fs Fields) Names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.Name
	}
	return names
}

// contain reports whether a field at any depth passes the test.
func (fs Fields) contain(test func(*Field) bool) bool {
	return slices.ContainsFunc(fs, func(f *Field) bool { return f.contains(test) })
}

func (f *Field) contains(test func(*Field) bool) bool {
	return test(f) || f.Items != nil && f.Items.contains(test) || f.Fields.contain(test)
}

func (f *Field) hasMembers() bool { return f.Type == Object && len(f.Fields) > 0 }

var anyItem = &Field{Type: Any}

// item is the field of a list's rows.
func (f *Field) item() *Field {
	if f.Items == nil {
		return anyItem
	}
	return f.Items
}

// matcher reads Pattern, unless Set already has.
func (f *Field) matcher() (*expr.Pattern, error) {
	if f.pattern != nil && f.pattern.Source() == f.Pattern {
		return f.pattern, nil
	}
	return expr.ParsePattern(f.Pattern)
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
