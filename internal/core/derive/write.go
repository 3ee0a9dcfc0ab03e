package derive

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/core/document"
)

var (
	plainWords   = regexp.MustCompile(`^[A-Za-z_]([\w .@/*-]*[\w.])?$`)
	yamlKeywords = []string{"true", "false", "null"}
	openingHole  = regexp.MustCompile(`\{\{+`)
)

// quote writes text as a YAML scalar on one line.
func quote(text string) string {
	switch {
	case plainWords.MatchString(text) && !slices.Contains(yamlKeywords, strings.ToLower(text)):
		return text
	case strings.ContainsAny(text, `"\`) && printable(text):
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return strconv.Quote(text)
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) })
}

// prose quotes text for a place where {{ would open a hole.
func prose(text string) string {
	return quote(openingHole.ReplaceAllStringFunc(text, func(braces string) string { return strings.Join(strings.Split(braces, ""), " ") }))
}

func (d *deriver) write(name string, root schema) string {
	w := new(document.Writer)
	d.writeNotes(w)
	w.Field("name", quote(name))
	for _, key := range []string{"title", "description"} {
		if text := strings.TrimSpace(root.text(key)); text != "" {
			w.Field(key, prose(text))
		}
	}
	w.Field("mcp", "{read_only: true}")
	w.Line("")
	writeFields(w, "inputs", d.inputs)
	if len(d.checks) > 0 {
		w.Line("")
		w.Block("rules", func() { d.writeRules(w) })
	}
	return w.String()
}

func (d *deriver) writeRules(w *document.Writer) {
	uses := map[string]int{}
	for _, c := range d.checks {
		name := c.name
		if uses[name]++; uses[name] > 1 {
			name += "__" + strconv.Itoa(uses[name]) // no other name has two underscores in a row
		}
		settings := func() {
			w.Field("assert", quote(c.assert))
			if list, _, _ := strings.Cut(c.path, ".*"); list != "" {
				w.Field("field", prose(list))
			}
			w.Field("message", prose(c.message))
		}
		w.Item(func() {
			w.Field("name", quote(name))
			w.Field("description", prose("From #"+c.pointer))
			w.Block("do", func() {
				w.Item(func() { w.Block("check", settings) })
			})
		})
	}
}

// writeNotes lists the pointers under their reasons, dropped keywords first.
func (d *deriver) writeNotes(w *document.Writer) {
	for _, heading := range []string{"Not carried over:", "Read differently than by a validator:"} {
		var reasons []string
		pointers := map[string][]string{}
		for _, n := range d.notes {
			if (n.Kind == Dropped) != strings.HasPrefix(heading, "Not") {
				continue
			}
			if pointers[n.Reason] == nil {
				reasons = append(reasons, n.Reason)
			}
			if n.Pointer = "#" + n.Pointer; !printable(n.Pointer) {
				n.Pointer = strconv.Quote(n.Pointer)
			}
			pointers[n.Reason] = append(pointers[n.Reason], n.Pointer)
		}
		if reasons == nil {
			continue
		}
		w.Line("# " + heading)
		for _, reason := range reasons {
			w.Line("# - " + reason + ".")
			for _, pointer := range slices.Compact(slices.Sorted(slices.Values(pointers[reason]))) {
				w.Line("#     " + pointer)
			}
		}
		w.Line("")
	}
}

func writeFields(w *document.Writer, key string, of *field) {
	w.Block(key, func() {
		for _, m := range of.members {
			m.write(w, m.Name)
		}
	})
}

func (f *field) write(w *document.Writer, key string) {
	settings := []string{"type: " + string(f.Type)}
	add := func(name string, v any, present bool) {
		if present {
			settings = append(settings, name+": "+spell(v, prose))
		}
	}
	add("required", true, f.Required)
	add("secret", true, f.Secret)
	add("options", f.Options, f.Options != nil)
	add("min", f.Min, f.Min != nil)
	add("max", f.Max, f.Max != nil)
	add("pattern", f.Pattern, f.Pattern != "")
	add("default", f.Default, f.Default != nil)
	add("label", f.Label, f.Label != "")
	add("description", strings.TrimSpace(f.Description), f.Description != "")
	if line := strings.Join(settings, ", "); f.members == nil && f.rows == nil && len(line) < 90 {
		w.Field(quote(key), "{"+line+"}")
		return
	}
	w.Block(quote(key), func() {
		for _, setting := range settings {
			w.Line(setting)
		}
		if f.rows != nil {
			f.rows.write(w, "items")
		}
		if f.members != nil {
			writeFields(w, "fields", f)
		}
	})
}

// writeTests writes as many tests as there is room for.
func writeTests(tests []goldenTest, room int) string {
	const heading = "\ntests:\n"
	var items strings.Builder
	for _, t := range tests {
		w := new(document.Writer)
		w.Block("tests", func() {
			w.Item(func() {
				w.Field("name", quote(t.name))
				w.Field("inputs", spell(t.inputs, quote))
				w.Field("expect", t.expect)
			})
		})
		if _, item, _ := strings.Cut(w.String(), "\n"); len(heading)+items.Len()+len(item) <= room {
			items.WriteString(item)
		}
	}
	if items.Len() == 0 {
		return ""
	}
	return heading + items.String()
}
