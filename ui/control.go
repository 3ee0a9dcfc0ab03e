package ui

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

// A widget is a way to draw a control.
type widget int

const (
	inputWidget widget = iota
	textareaWidget
	selectWidget
	checkboxWidget
	radiosWidget
	checkboxesWidget
	fileWidget
	readOnlyWidget
	groupWidget
	listWidget
	absentWidget
)

// A control is a labelled input, or a group of them, ready to draw. Any page can make one.
type control struct {
	widget                       widget
	name, id                     string
	label, description           string
	value                        string
	note, problem                string
	required, hidden             bool
	autofocus, quietLabel        bool
	inputType, inputMode, suffix string
	autocomplete                 string
	code, segmented              bool // monospaced text; radios drawn as buttons
	choices                      []choice
	children                     []*control

	attachment *attachment
	maxBytes   int64

	satisfied        bool // it holds a secret or a file, which a blank input keeps
	unseen           bool // hidden for now, but an answer may show it
	isRow, inRow     bool
	editable, canAdd bool
	rowNoun          string
}

type choice struct {
	value, label string
	chosen       bool
}

// choose picks the widget for a field and puts its value in.
func (c *control) choose(f *forms.Field, at slot) {
	value := at.value
	_, whole := value.(string) // a masked or pasted list or object has no parts to draw
	at.secret = at.secret || whole && forms.Fields{f}.HasSecrets()
	if at.secret {
		c.withhold(at)
		value = nil
	}
	c.value = expr.Text(value)
	switch {
	case at.readOnly && (at.secret || f.Items == nil && len(f.Fields) == 0 || blank(value)):
		c.widget, c.note = readOnlyWidget, ""
		c.value, c.code = display(f, at), f.Type == forms.Object
	case f.Type == forms.List && len(f.Items.Options) > 0 && !at.readOnly:
		rows, _ := value.([]any)
		c.widget, c.choices = checkboxesWidget, choices(f.Items.Options, rows...)
	case f.Type == forms.List && !whole:
		c.widget, c.note = listWidget, ""
	case len(f.Fields) > 0 && !whole:
		c.widget, c.note = groupWidget, ""
	case len(f.Options) > 0:
		c.chooseAmong(f, value)
	case f.Type == forms.Boolean:
		c.widget = checkboxWidget
	case f.Type == forms.File:
		c.widget, c.attachment, c.maxBytes = fileWidget, attachmentOf(value), maxFileBytes(f)
		c.satisfied = c.satisfied || c.attachment != nil
	case f.Type == forms.Text:
		c.widget = textareaWidget
	case at.secret:
		c.inputType, c.autocomplete = "password", "new-password" // browsers ignore "off" here
	case f.Type == forms.Object:
		c.widget, c.code, c.value, c.note = textareaWidget, true, indented(value), "An object in JSON."
	default:
		c.chooseInput(f)
	}
}

func (c *control) chooseAmong(f *forms.Field, value any) {
	const mostRadios = 5
	c.widget, c.choices, c.segmented = selectWidget, choices(f.Options, value), f.Widget == "buttons"
	// A radio cannot be cleared, so a short choice that may be left open is a select too.
	if c.segmented || f.Required && len(f.Options) <= mostRadios {
		c.widget = radiosWidget
	}
}

// withhold says what became of a secret, which the page never shows.
func (c *control) withhold(at slot) {
	switch {
	case at.value == forms.Masked:
		c.note, c.satisfied = "A value is already set. Leave this blank to keep it.", true
	case !blank(at.value):
		c.note = "Enter this again: a secret is never sent back to the page."
	}
}

// chooseInput uses a date picker only for a value that it can hold, as it would drop any other.
// Numbers are text, since a number input drops what it cannot read and rounds long ones.
func (c *control) chooseInput(f *forms.Field) {
	fits := func(layout string) bool {
		t, err := time.Parse(layout, c.value)
		return c.value == "" || err == nil && t.Format(layout) == c.value
	}
	c.inputType = "text"
	switch f.Type {
	case forms.Email, forms.URL:
		c.inputType = string(f.Type)
	case forms.Number, forms.Integer:
		if f.Min != nil && !strings.HasPrefix(expr.Text(f.Min), "-") { // a phone's number pad has no minus
			c.inputMode = map[forms.Type]string{forms.Number: "decimal", forms.Integer: "numeric"}[f.Type]
		}
	case forms.Date:
		if fits(time.DateOnly) {
			c.inputType = "date"
		}
	case forms.DateTime:
		c.suffix = "UTC"
		if fits("2006-01-02T15:04:05.999Z") {
			c.value = strings.TrimSuffix(c.value, "Z")
		}
		if fits("2006-01-02T15:04:05.999") || fits("2006-01-02T15:04") {
			c.inputType = "datetime-local"
		}
	}
}

func choices(options []any, chosen ...any) []choice {
	picked := make(map[string]bool, len(chosen))
	for _, value := range chosen {
		picked[expr.Text(value)] = true
	}
	list := make([]choice, len(options))
	for i, option := range options {
		list[i] = choice{expr.Text(option), optionLabel(option), picked[expr.Text(option)]}
	}
	return list
}

// display words a read-only value.
func display(f *forms.Field, at slot) string {
	text := expr.Text(at.value)
	moment, err := time.Parse(time.RFC3339, text)
	switch file := attachmentOf(at.value); {
	case at.value == nil || f.Type == forms.List && blank(at.value):
		return ""
	case at.secret:
		return "••••••••"
	case f.Type == forms.Boolean || len(f.Options) > 0:
		return optionLabel(at.value)
	case f.Type == forms.File && file != nil:
		return file.name + " (" + file.size + ")"
	case f.Type == forms.DateTime && err == nil:
		return moment.UTC().Format("2006-01-02 15:04:05 UTC")
	case f.Type == forms.Object:
		return indented(at.value)
	}
	return text
}

// indented lays out a free-form object, and leaves typed text as it is.
func indented(value any) string {
	var out bytes.Buffer
	if _, isObject := value.(map[string]any); !isObject || json.Indent(&out, []byte(expr.Text(value)), "", "  ") != nil {
		return expr.Text(value)
	}
	return out.String()
}

// focusFirst gives the focus to the first input in c, and reports whether there is one.
func (c *control) focusFirst() bool {
	switch {
	case c.hidden || c.widget == readOnlyWidget:
		return false
	case c.widget == groupWidget || c.widget == listWidget:
		return slices.ContainsFunc(c.children, (*control).focusFirst)
	}
	c.autofocus = true
	return true
}
