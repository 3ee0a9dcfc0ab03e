package expr

import (
	"context"
	"strings"
	"unicode/utf8"
)

// A Template is text with {{ holes }}, a list or map of templates, or a constant.
type Template struct {
	holes []*Expr

	constant any         // without holes
	texts    []string    // of a text: what stands before, between and after the holes
	items    []*Template // of a list or map
	keys     []string    // of a map
}

// CompileTemplate compiles text with holes. A failure is an *[Error]. Offsets count into text.
func CompileTemplate(text string) (*Template, error) {
	t := &Template{}
	offset := 0
	for {
		before, rest, found := strings.Cut(text, "{{")
		if !found && t.holes == nil {
			return Constant(text), nil
		}
		t.texts = append(t.texts, before)
		if !found {
			return t, nil
		}
		offset += utf8.RuneCountInString(before)
		end := holeEnd(rest)
		if end < 0 {
			return nil, &Error{
				offset,
				`this "{{" is never closed: look for a missing "}}" or quote, or write {{ '{{' }} for the braces themselves`,
			}
		}
		source := rest[:end]
		if strings.TrimSpace(source) == "" {
			return nil, &Error{offset, `there is no expression between "{{" and "}}"`}
		}
		hole, err := compileAt(source, offset+len("{{"))
		if err != nil {
			return nil, err
		}
		t.holes = append(t.holes, hole)
		offset += utf8.RuneCountInString(source) + len("{{}}")
		text = rest[end+len("}}"):]
	}
}

// holeEnd finds the first "}}" outside strings and map literals, or -1.
func holeEnd(s string) int {
	depth := 0
	for i := 0; i < len(s); i = tokenEnd(s, i) {
		switch {
		case s[i] == '{':
			depth++
		case s[i] == '}' && depth > 0:
			depth--
		case strings.HasPrefix(s[i:], "}}"):
			return i
		}
	}
	return -1
}

// Constant is the template that always gives the value v.
func Constant(v any) *Template { return &Template{constant: v} }

// List is the template of a list.
func List(items []*Template) *Template { return compose(nil, items) }

// Map is the template of a map; keys and values pair up, in file order.
func Map(keys []string, values []*Template) *Template {
	return compose(append([]string{}, keys...), values)
}

func compose(keys []string, items []*Template) *Template {
	t := &Template{keys: keys, items: items}
	for _, item := range items {
		t.holes = append(t.holes, item.holes...)
	}
	if len(t.holes) == 0 {
		return Constant(t.renderItems(nil))
	}
	return t
}

// Constant gives the value of a template that has no holes at any depth.
func (t *Template) Constant() (any, bool) { return t.constant, len(t.holes) == 0 }

// Holes lists the holes at any depth, in file order. The caller must not change it.
func (t *Template) Holes() []*Expr { return t.holes }

// Fill gives the value of each hole. The holes share one bound on memory.
func (t *Template) Fill(ctx context.Context, s Scope) ([]any, error) {
	values, _, err := t.fill(&evaluation{ctx: ctx, scope: s})
	return values, err
}

// fill gives no masks unless a hole has one.
func (t *Template) fill(ev *evaluation) (values []any, masks []*Mask, _ error) {
	if len(t.holes) == 0 {
		return nil, nil, nil
	}
	values = make([]any, len(t.holes))
	room := maxMemory
	for i, hole := range t.holes {
		v, err := ev.evaluate(hole)
		if err != nil {
			return nil, nil, err
		}
		if len(values) > 1 { // many holes could repeat one big value
			if room -= sizeWithin(v.Value, room); room < 0 {
				return nil, nil, errMemory
			}
		}
		if values[i] = v.Value; v.Mask == nil {
			continue
		}
		if masks == nil {
			masks = make([]*Mask, len(values))
		}
		masks[i] = v.Mask
	}
	return values, masks, nil
}

// Render builds the value from one value per hole. Text that is exactly one hole keeps its type.
func (t *Template) Render(holes []any) any {
	switch {
	case len(t.holes) == 0:
		return t.constant
	case t.texts == nil:
		return t.renderItems(holes)
	case t.isOneHole():
		return holes[0]
	}
	return Join(t.Parts(holes))
}

func (t *Template) isOneHole() bool {
	return len(t.texts) == 2 && t.texts[0] == "" && t.texts[1] == ""
}

func (t *Template) renderItems(holes []any) any {
	values := make([]any, len(t.items))
	for i, item := range t.items {
		values[i] = item.Render(holes[:len(item.holes)])
		holes = holes[len(item.holes):]
	}
	if t.keys == nil {
		return values
	}
	m := make(map[string]any, len(values))
	for i, key := range t.keys {
		m[key] = values[i]
	}
	return m
}

// Eval renders the template with its holes filled.
func (t *Template) Eval(ctx context.Context, s Scope) (any, error) {
	v, err := t.evaluate(&evaluation{ctx: ctx, scope: s})
	return v.Value, err
}

func (t *Template) evaluate(ev *evaluation) (Marked, error) {
	if t.isOneHole() {
		return ev.evaluate(t.holes[0])
	}
	holes, masks, err := t.fill(ev)
	if err != nil {
		return Marked{}, err
	}
	v := Marked{t.Render(holes), t.maskOf(holes, masks)}
	if len(t.items) > 0 { // a loop could wrap a value until it can be stored but never read
		v.Value, err = Normalize(v.Value)
	}
	return v, err
}

// A Part is a stretch of rendered text: the author's own, or the [Text] of a hole's value.
type Part struct {
	Text string
	Hole bool
}

// Parts renders a text template so that Markdown and URLs can treat the holes apart. Every hole
// gives a part, even an empty one. A list or map is a single part.
func (t *Template) Parts(holes []any) []Part {
	if t.texts == nil {
		return []Part{{Text(t.Render(holes)), len(t.holes) > 0}}
	}
	parts := make([]Part, 0, len(t.texts)+len(t.holes))
	for i, text := range t.texts {
		if text != "" {
			parts = append(parts, Part{Text: text})
		}
		if i < len(t.holes) {
			parts = append(parts, Part{Text(holes[i]), true})
		}
	}
	return parts
}

// Join gives the text of the parts.
func Join(parts []Part) string {
	var b strings.Builder
	for _, part := range parts {
		b.WriteString(part.Text)
	}
	return b.String()
}
