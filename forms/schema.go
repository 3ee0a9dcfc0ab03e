package forms

import (
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// Schema gives the JSON Schema of what a caller sends. It keeps to what every MCP client reads:
// no references, alternatives, type arrays or boolean schemas. Validate has the last word.
func (fs Fields) Schema() map[string]any {
	properties := make(map[string]any, len(fs))
	var required []any
	for _, f := range fs {
		properties[f.Name] = f.schema()
		omissible := f.ReadOnly || f.ShowWhen != nil || f.has("default", f.kept(nil) != nil) || f.has("value", false)
		if f.Required && !omissible {
			required = append(required, f.Name)
		}
	}
	s := map[string]any{"type": "object", "properties": properties}
	put(s, "required", required, required != nil)
	return s
}

// OutputSchema gives the JSON Schema of validated values after [Fields.Mask] and [WithoutNulls].
// It requires nothing, so it also fits a run that has not ended.
func (fs Fields) OutputSchema() map[string]any {
	properties := make(map[string]any, len(fs))
	for _, f := range fs {
		properties[f.Name] = f.outputSchema()
	}
	return map[string]any{"type": "object", "properties": properties}
}

var (
	jsonTypes = map[Type]string{
		String: "string", Text: "string", Date: "string", DateTime: "string", Email: "string", URL: "string",
		Number: "number", Integer: "integer", Boolean: "boolean", File: "object", List: "array", Object: "object",
	}
	formats = map[Type]string{Date: "date", DateTime: "date-time", Email: "email", URL: "uri"}

	sentFile = Fields{
		{Name: "name", Type: String, Required: true, Description: "The file's name."},
		{Name: "content", Type: Text, Description: "Its content, if that is text. Give this or content_base64."},
		{Name: "content_base64", Type: String, Description: "Its content in base64."},
		{Name: "type", Type: String, Description: "Its media type, such as application/pdf."},
	}
	storedFile = Fields{
		{Name: "name", Type: String}, {Name: "type", Type: String}, {Name: "size", Type: Integer}, {Name: "digest", Type: String},
	}

	// portablePattern is the syntax that Go shares with JavaScript's Unicode mode, which clients use.
	portablePattern = regexp.MustCompile(`^(?:` +
		`[^\\(\[\]{}]|\\[dDwWsSbBnrt^$\\.*+?()\[\]{}|/]|\(\?:|\(|\{\d+,?\d*\}|` +
		`\[(?:[^\\\[\]]|\\[dDwWsSnrt^$\\.*+?()\[\]{}|/-])+\])*$`)
	unportablePattern = regexp.MustCompile(`\(\?[^:]|\\[dDwWsS]-[^\]]`)
)

func put(m map[string]any, key string, v any, present bool) {
	if present {
		m[key] = v
	}
}

func (f *Field) schema() map[string]any {
	s := map[string]any{}
	switch {
	case f.Type == File:
		s = sentFile.Schema()
	case f.Type == List:
		s["items"] = f.item().schema()
	case f.hasMembers():
		s = f.Fields.Schema()
	}
	put(s, "format", formats[f.Type], formats[f.Type] != "")
	put(s, "readOnly", true, f.ReadOnly)
	if !f.contains(func(f *Field) bool { return f.Secret || f.Type == File }) && (f.Value != nil || f.Default != nil) {
		s["default"] = withoutNulls(f.prefill(nil))
	}
	notes := f.putLimits(s)
	if f.ShowWhen != nil {
		notes = append(notes, "Applies only when "+f.ShowWhen.Source()+".")
	}
	if f.RequireWhen != nil {
		notes = append(notes, "Required when "+f.RequireWhen.Source()+".")
	}
	return f.annotate(s, notes)
}

// putLimits adds the bounds and the pattern, and returns in words those that have no keyword.
func (f *Field) putLimits(s map[string]any) (notes []string) {
	for _, limit := range [...]struct {
		setting, size, date string
		bound               any
	}{{"min", "At least ", "No earlier than ", f.Min}, {"max", "At most ", "No later than ", f.Max}} {
		switch bound, _ := f.bound(limit.setting, limit.bound); {
		case bound == nil:
		case f.Type.numeric():
			s[limit.setting+"imum"] = bound
		case f.Type.textual():
			s[limit.setting+"Length"] = bound
		case f.Type == List:
			s[limit.setting+"Items"] = bound
		case f.Type == File:
			notes = append(notes, limit.size+expr.Text(bound)+" bytes.")
		default:
			notes = append(notes, limit.date+expr.Text(bound)+".")
		}
	}
	switch {
	case f.Pattern == "":
	case portablePattern.MatchString(f.Pattern) && !unportablePattern.MatchString(f.Pattern):
		s["pattern"] = f.Pattern
	default:
		notes = append(notes, "Must match the RE2 pattern "+f.Pattern)
	}
	return notes
}

func (f *Field) outputSchema() map[string]any {
	s := map[string]any{}
	switch {
	case f.Secret:
		masked := Field{Type: String, Label: f.Label, Description: f.Description}
		return masked.annotate(s, []string{"A secret, shown as " + Masked + "."})
	case f.Type == File:
		s = storedFile.OutputSchema()
	case f.Type == List:
		s["items"] = f.item().outputSchema()
	case f.hasMembers():
		s = f.Fields.OutputSchema()
	case f.Type.temporal(): // clients differ on what an address is, and refuse a result that misses
		s["format"] = formats[f.Type]
	}
	return f.annotate(s, nil)
}

// annotate adds what inputs and outputs share.
func (f *Field) annotate(s map[string]any, notes []string) map[string]any {
	put(s, "type", jsonTypes[f.Type], f.Type != Any)
	put(s, "title", f.Label, f.Label != "")
	put(s, "enum", f.Options, len(f.Options) > 0)
	description := strings.TrimSpace(f.Description + "\n" + strings.Join(notes, " "))
	put(s, "description", description, description != "")
	return s
}
