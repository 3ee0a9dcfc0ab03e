package derive

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

// addSettings carries over each keyword that makes a valid setting.
func (f *field) addSettings() {
	try := func(keyword string, change func(*forms.Field, any) bool) {
		for _, s := range f.all(keyword) {
			if changed := f.Field; !strings.Contains(expr.Text(s.value), "{{") && change(&changed, s.value) && f.valid(changed) {
				f.Field, f.carried[s.pointer] = changed, true
				return
			}
		}
	}
	isNumber := func(v any) bool { _, ok := v.(json.Number); return ok }
	if limits, ok := bounds[f.Type]; ok {
		try(limits[0], func(c *forms.Field, v any) bool { c.Min = v; return isNumber(v) })
		try(limits[1], func(c *forms.Field, v any) bool { c.Max = v; return isNumber(v) })
	}
	try("pattern", func(c *forms.Field, v any) bool { c.Pattern, _ = v.(string); return c.Pattern != "" })
	try("enum", func(c *forms.Field, v any) bool {
		list, _ := v.([]any)
		c.Options = slices.DeleteFunc(slices.Clone(list), func(option any) bool { return typeOf(option)&f.types&^null == 0 })
		if c.Type == forms.Text {
			c.Type = forms.String
		}
		return len(c.Options) > 0 && !slices.ContainsFunc(c.Options, func(o any) bool {
			return strings.TrimSpace(expr.Text(o)) != expr.Text(o)
		})
	})
	try("format", func(c *forms.Field, v any) bool {
		c.Type = formats[expr.Text(v)]
		return f.Type == forms.Text && (c.Type == forms.Email || c.Min == nil && c.Max == nil)
	})
	try("default", func(c *forms.Field, v any) bool { c.Default = v; return typeOf(v)&f.types&^(null|array|object) != 0 })
	for _, part := range f.parts {
		f.Label, f.Description = cmp.Or(f.Label, part.text("title")), cmp.Or(f.Description, part.text("description"))
		f.Secret = f.Secret || part.text("format") == "password"
	}
}

func (f *field) valid(changed forms.Field) bool {
	if f.rows != nil {
		changed.Items = &f.rows.Field
	}
	return changed.Check() == nil
}
