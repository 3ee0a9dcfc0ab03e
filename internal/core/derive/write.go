package derive

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	var b strings.Builder
	d.writeNotes(&b)
	fmt.Fprintf(&b, "name: %s\n", quote(name))
	for _, key := range []string{"title", "description"} {
		if text := strings.TrimSpace(root.text(key)); text != "" {
			fmt.Fprintf(&b, "%s: %s\n", key, prose(text))
		}
	}
	b.WriteString("mcp: {read_only: true}\n\ninputs:\n")
	for _, m := range d.inputs.members {
		m.write(&b, "  ", m.Name)
	}
	if len(d.checks) > 0 {
		b.WriteString("\nrules:\n")
	}
	uses := map[string]int{}
	for _, c := range d.checks {
		name := c.name
		if uses[name]++; uses[name] > 1 {
			name += "__" + strconv.Itoa(uses[name]) // no other name has two underscores in a row
		}
		fmt.Fprintf(&b, "  - name: %s\n    description: %s\n    do:\n      - check:\n", quote(name), prose("From #"+c.pointer))
		fmt.Fprintf(&b, "          assert: %s\n", quote(c.assert))
		if list, _, _ := strings.Cut(c.path, ".*"); list != "" {
			fmt.Fprintf(&b, "          field: %s\n", prose(list))
		}
		fmt.Fprintf(&b, "          message: %s\n", prose(c.message))
	}
	return b.String()
}

// writeNotes lists the pointers under their reasons, dropped keywords first.
func (d *deriver) writeNotes(b *strings.Builder) {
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
		fmt.Fprintf(b, "# %s\n", heading)
		for _, reason := range reasons {
			fmt.Fprintf(b, "# - %s.\n#     %s\n", reason, strings.Join(slices.Compact(slices.Sorted(slices.Values(pointers[reason]))), "\n#     "))
		}
		b.WriteString("\n")
	}
}

func (f *field) write(b *strings.Builder, indent, key string) {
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
		fmt.Fprintf(b, "%s%s: {%s}\n", indent, quote(key), line)
		return
	}
	fmt.Fprintf(b, "%s%s:\n%[1]s  %[3]s\n", indent, quote(key), strings.Join(settings, "\n  "+indent))
	if f.rows != nil {
		f.rows.write(b, indent+"  ", "items")
	}
	if f.members != nil {
		fmt.Fprintf(b, "%s  fields:\n", indent)
	}
	for _, m := range f.members {
		m.write(b, indent+"    ", m.Name)
	}
}

// writeTests writes as many tests as there is room for.
func writeTests(tests []goldenTest, room int) string {
	var b strings.Builder
	heading := "\ntests:\n"
	for _, t := range tests {
		entry := fmt.Sprintf("%s  - name: %s\n    inputs: %s\n    expect: %s\n", heading, quote(t.name), spell(t.inputs, quote), t.expect)
		if b.Len()+len(entry) <= room {
			b.WriteString(entry)
			heading = ""
		}
	}
	return b.String()
}
