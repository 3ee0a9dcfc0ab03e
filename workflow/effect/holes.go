package effect

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// One rule holds for every parameter that says where something goes. A value that
// is exactly one hole is taken as it is. A hole inside text fills the piece that
// it stands in and cannot add another: a URL and a mail's display name escape
// what would, and whatever has no way to escape refuses it.

// Confined returns a text parameter that separators divide into pieces, as "/" does
// a path. It fails if a hole inside the text holds one of them, or is empty.
func (c Call) Confined(name, separators string) (string, error) {
	if slices.ContainsFunc(c.parts(name), func(p expr.Part) bool { return p.Hole && strings.TrimSpace(p.Text) == "" }) {
		return "", invalid("a hole in %s is null or empty, so other runs could name the same place", name)
	}
	return confine(name, c.parts(name), separators)
}

func confine(name string, parts []expr.Part, separators string) (string, error) {
	for _, part := range parts {
		if i := strings.IndexAny(part.Text, separators); i >= 0 && part.Hole && len(parts) > 1 {
			return "", invalid("a hole inside the text of %s holds %q, which could change where this goes; "+
				"only a value that is exactly one hole may", name, part.Text[i:i+1])
		}
	}
	return expr.Join(parts), nil
}

// itemParts gives the parts of a parameter's text, or of each item if it is a list.
func (c Call) itemParts(name string) (items [][]expr.Part) {
	list, isList := c.Params[name].([]any)
	if !isList {
		return [][]expr.Part{c.parts(name)}
	}
	for i, item := range list {
		parts, ok := c.Parts[fmt.Sprintf("%s[%d]", name, i)]
		if !ok {
			parts = []expr.Part{{Text: expr.Text(item)}}
		}
		items = append(items, parts)
	}
	return items
}

// nextMark returns the first of marks in the author's own text, or 0.
func nextMark(parts []expr.Part, marks string) byte {
	i := slices.IndexFunc(parts, func(p expr.Part) bool { return !p.Hole && strings.ContainsAny(p.Text, marks) })
	if i < 0 {
		return 0
	}
	return parts[i].Text[strings.IndexAny(parts[i].Text, marks)]
}
