package web

import (
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// A Widget is a way to draw a control.
type Widget int

// The widgets. AbsentWidget draws nothing.
const (
	InputWidget Widget = iota
	TextareaWidget
	SelectWidget
	CheckboxWidget
	RadiosWidget
	CheckboxesWidget
	FileWidget
	ReadOnlyWidget
	GroupWidget
	ListWidget
	AbsentWidget
)

// A Control is a labelled input, or a group of them, ready to draw. Any page can make one.
type Control struct {
	Widget                       Widget
	Name, ID                     string
	Label, Description           string
	Value                        string
	Note, Problem                string
	Required, Hidden             bool
	Autofocus, QuietLabel        bool
	InputType, InputMode, Suffix string
	Autocomplete                 string
	Code, Segmented              bool // monospaced text; radios drawn as buttons
	Choices                      []Choice
	Children                     []*Control

	Attachment *Attachment
	MaxBytes   int64

	Satisfied        bool // it holds a secret or a file, which a blank input keeps
	Unseen           bool // hidden for now, but an answer may show it
	IsRow, InRow     bool
	Editable, CanAdd bool
	RowNoun          string
}

// A Choice is one option of a control.
type Choice struct {
	Value, Label string
	Chosen       bool
}

// Choices labels the options, and marks those that are chosen.
func Choices(options []any, chosen ...any) []Choice {
	picked := make(map[string]bool, len(chosen))
	for _, value := range chosen {
		picked[expr.Text(value)] = true
	}
	list := make([]Choice, len(options))
	for i, option := range options {
		list[i] = Choice{expr.Text(option), OptionLabel(option), picked[expr.Text(option)]}
	}
	return list
}

// FocusFirst gives the focus to the first input in c, and reports whether there is one.
func (c *Control) FocusFirst() bool {
	switch {
	case c.Hidden || c.Widget == ReadOnlyWidget:
		return false
	case c.Widget == GroupWidget || c.Widget == ListWidget:
		return slices.ContainsFunc(c.Children, (*Control).FocusFirst)
	}
	c.Autofocus = true
	return true
}

// A Pointer is a line of a summary. It links to a control if it has an id.
type Pointer struct{ ID, Text string }

// An Attachment is a file that a field already holds.
type Attachment struct {
	Name, Size string
	Receipt    string // empty for a prefill
}
