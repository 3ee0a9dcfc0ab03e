package web

import (
	"strings"

	"github.com/a-h/templ"
)

// inputAttributes are those that every input, select and textarea has.
func (c *Control) inputAttributes() templ.Attributes {
	attributes := c.described(templ.Attributes{
		"id": c.ID, "name": c.Name, "autofocus": c.Autofocus,
		"required": c.Required && c.demandsInput(), "data-requirable": c.demandsInput(),
	})
	if c.Problem != "" {
		attributes["aria-invalid"] = "true"
	}
	if c.InputMode != "" {
		attributes["inputmode"] = c.InputMode
	}
	if c.Autocomplete != "" {
		attributes["autocomplete"] = c.Autocomplete
	}
	return attributes
}

// GroupAttributes let a summary's link move the focus to a fieldset.
func (c *Control) GroupAttributes() templ.Attributes {
	return c.described(templ.Attributes{"id": c.ID, "tabindex": "-1"})
}

// demandsInput is false where leaving the input alone is an answer too.
func (c *Control) demandsInput() bool { return !c.Satisfied && c.Widget != CheckboxWidget }

func (c *Control) described(attributes templ.Attributes) templ.Attributes {
	var ids []string
	for _, part := range [][2]string{{"problem-", c.Problem}, {"description-", c.Description}, {"note-", c.Note}, {"suffix-", c.Suffix}} {
		if part[1] != "" {
			ids = append(ids, part[0]+c.ID)
		}
	}
	if len(ids) > 0 {
		attributes["aria-describedby"] = strings.Join(ids, " ")
	}
	return attributes
}

// mayPostNothing reports whether the browser can leave the control out of a post. In a list, the
// row would then be lost.
func (c *Control) mayPostNothing() bool {
	switch c.Widget {
	case CheckboxWidget, RadiosWidget, CheckboxesWidget, ReadOnlyWidget:
		return true
	}
	return false
}

// compact reports whether the control fits beside others in a row.
func (c *Control) compact() bool {
	return c.Widget == InputWidget && c.Suffix == "" || c.Widget == SelectWidget || c.Widget == ReadOnlyWidget && !c.Code
}
