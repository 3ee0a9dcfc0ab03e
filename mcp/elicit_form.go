package mcp

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
)

// elicitableKeywords are those that the protocol allows in a requested schema.
var elicitableKeywords = []string{
	"type", "title", "description", "default", "enum", "format", "minimum", "maximum",
	"minLength", "maxLength", "items", "minItems", "maxItems",
}

// elicitation turns a form into a question, or gives nil if the protocol cannot
// show all of it. Read-only fields become part of the message.
func elicitation(form *runs.Form, note string) *sdk.ElicitParams {
	message := []string{note, form.Title, form.Description}
	var asked forms.Fields
	for _, f := range form.Fields {
		switch {
		case f.ReadOnly && f.ShowWhen == nil:
			shown := forms.Fields{f}.Describe()[0]["value"]
			message = append(message, fmt.Sprintf("%s: %s", cmp.Or(f.Label, f.Name), expr.Text(shown)))
		case f.ReadOnly || !isElicitable(f):
			return nil
		default:
			asked = append(asked, f)
		}
	}
	schema := asked.Schema()
	for _, property := range schema["properties"].(map[string]any) {
		property := property.(map[string]any)
		maps.DeleteFunc(property, func(keyword string, _ any) bool {
			return !slices.Contains(elicitableKeywords, keyword) || keyword == "enum" && property["type"] != "string"
		})
	}
	return &sdk.ElicitParams{
		Mode: "form", RequestedSchema: schema,
		Message: strings.Join(slices.DeleteFunc(message, func(part string) bool { return part == "" }), "\n\n"),
	}
}

// isElicitable follows the protocol: flat values or a choice of several, and never a secret.
func isElicitable(f *forms.Field) bool {
	switch f.Type {
	case forms.File, forms.Object:
		return false
	case forms.List:
		return !f.Secret && !f.Items.Secret && f.Items.Type == forms.String && len(f.Items.Options) > 0
	}
	return !f.Secret
}

// exactDigits is how many significant digits survive a trip through a float64.
const exactDigits = 15

// keepNumbersExact undoes the rounding in a reply, whose numbers arrive as floats:
// an untouched prefill is restored, and a number that may have been rounded is refused.
func keepNumbersExact(fields forms.Fields, content map[string]any) error {
	prefill := fields.Prefill()
	for name, value := range content {
		sent, isNumber := value.(float64)
		if !isNumber {
			continue
		}
		exact, _ := prefill[name].(json.Number)
		if rounded, err := exact.Float64(); err == nil && rounded == sent {
			content[name] = exact
			continue
		}
		if short, _ := strconv.ParseFloat(strconv.FormatFloat(sent, 'g', exactDigits, 64), 64); short != sent {
			return forms.Errors{
				name: fmt.Sprintf("has more than %d digits, which this dialog cannot carry exactly; use the form's link", exactDigits),
			}
		}
	}
	return nil
}
