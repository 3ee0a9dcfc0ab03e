package formpage

import (
	"bytes"
	"encoding/json"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/ui/internal/web"
)

// chooseWidget picks the widget for a field and puts its value in.
func chooseWidget(c *web.Control, f *forms.Field, at slot) {
	value := at.value
	_, whole := value.(string) // a masked or pasted list or object has no parts to draw
	at.secret = at.secret || whole && forms.Fields{f}.HasSecrets()
	if at.secret {
		withhold(c, at)
		value = nil
	}
	c.Value = expr.Text(value)
	switch {
	case at.readOnly && (at.secret || f.Items == nil && len(f.Fields) == 0 || blank(value)):
		c.Widget, c.Note = web.ReadOnlyWidget, ""
		c.Value, c.Code = display(f, at), f.Type == forms.Object
	case f.Type == forms.List && len(f.Items.Options) > 0 && !at.readOnly:
		rows, _ := value.([]any)
		c.Widget, c.Choices = web.CheckboxesWidget, web.Choices(f.Items.Options, rows...)
	case f.Type == forms.List && !whole:
		c.Widget, c.Note = web.ListWidget, ""
	case len(f.Fields) > 0 && !whole:
		c.Widget, c.Note = web.GroupWidget, ""
	case len(f.Options) > 0:
		chooseAmong(c, f, value)
	case f.Type == forms.Boolean:
		c.Widget = web.CheckboxWidget
	case f.Type == forms.File:
		c.Widget, c.Attachment, c.MaxBytes = web.FileWidget, attachmentOf(value), maxFileBytes(f)
		c.Satisfied = c.Satisfied || c.Attachment != nil
	case f.Type == forms.Text:
		c.Widget = web.TextareaWidget
	case at.secret:
		c.InputType, c.Autocomplete = "password", "new-password" // browsers ignore "off" here
	case f.Type == forms.Object:
		c.Widget, c.Code, c.Value, c.Note = web.TextareaWidget, true, Indented(value), "An object in JSON."
	default:
		chooseInput(c, f)
	}
}

func chooseAmong(c *web.Control, f *forms.Field, value any) {
	const mostRadios = 5
	c.Widget, c.Choices, c.Segmented = web.SelectWidget, web.Choices(f.Options, value), f.Widget == "buttons"
	// A radio cannot be cleared, so a short choice that may be left open is a select too.
	if c.Segmented || f.Required && len(f.Options) <= mostRadios {
		c.Widget = web.RadiosWidget
	}
}

// withhold says what became of a secret, which the page never shows.
func withhold(c *web.Control, at slot) {
	switch {
	case at.value == forms.Masked:
		c.Note, c.Satisfied = "A value is already set. Leave this blank to keep it.", true
	case !blank(at.value):
		c.Note = "Enter this again: a secret is never sent back to the page."
	}
}

// chooseInput uses a date picker only for a value that it can hold, as it would drop any other.
// Numbers are text, since a number input drops what it cannot read and rounds long ones.
func chooseInput(c *web.Control, f *forms.Field) {
	fits := func(layout string) bool {
		t, err := time.Parse(layout, c.Value)
		return c.Value == "" || err == nil && t.Format(layout) == c.Value
	}
	c.InputType = "text"
	switch f.Type {
	case forms.Email, forms.URL:
		c.InputType = string(f.Type)
	case forms.Number, forms.Integer:
		if f.Min != nil && !strings.HasPrefix(expr.Text(f.Min), "-") { // a phone's number pad has no minus
			c.InputMode = map[forms.Type]string{forms.Number: "decimal", forms.Integer: "numeric"}[f.Type]
		}
	case forms.Date:
		if fits(time.DateOnly) {
			c.InputType = "date"
		}
	case forms.DateTime:
		c.Suffix = "UTC"
		if fits("2006-01-02T15:04:05.999Z") {
			c.Value = strings.TrimSuffix(c.Value, "Z")
		}
		if fits("2006-01-02T15:04:05.999") || fits("2006-01-02T15:04") {
			c.InputType = "datetime-local"
		}
	}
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
		return web.OptionLabel(at.value)
	case f.Type == forms.File && file != nil:
		return file.Name + " (" + file.Size + ")"
	case f.Type == forms.DateTime && err == nil:
		return moment.UTC().Format("2006-01-02 15:04:05 UTC")
	case f.Type == forms.Object:
		return Indented(at.value)
	}
	return text
}

// Indented lays out a free-form object, and leaves typed text as it is.
func Indented(value any) string {
	var out bytes.Buffer
	if _, isObject := value.(map[string]any); !isObject || json.Indent(&out, []byte(expr.Text(value)), "", "  ") != nil {
		return expr.Text(value)
	}
	return out.String()
}
