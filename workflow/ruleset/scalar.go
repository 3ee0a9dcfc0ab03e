package ruleset

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// The shapes of values that are fixed when the file is read.
var (
	plainText = shape[string]{typed("string"), func(p *parser, n *document.Node) string {
		text, _ := p.text(n)
		return text
	}}

	boolean = shape[bool]{typed("boolean"), func(p *parser, n *document.Node) bool {
		b, ok := n.Scalar.(bool)
		if !ok {
			p.mismatch(n, "true or false")
		}
		return b
	}}

	count = shape[int]{
		func() schema { return schema{"type": "integer", "minimum": 1} },
		func(p *parser, n *document.Node) int {
			number, _ := n.Scalar.(json.Number)
			i, err := strconv.ParseInt(string(number), 10, 32)
			if err != nil || i < 1 {
				p.mismatch(n, "a whole number from 1 to 2147483647")
			}
			return int(i)
		},
	}

	duration = parsed(expr.ParseDuration).describedAs(func() schema {
		return schema{"type": "string", "pattern": `^(0|([0-9.]+ ?(ns|us|µs|ms|s|m|h|d) ?)+)$`}
	})

	positiveDuration = duration.check(func(p *parser, n *document.Node, d time.Duration) {
		if d == 0 {
			p.errorf(n, "%s must be longer than 0", p.setting)
		}
	})

	instant = parsed(expr.ParseTime)

	literalMap = shape[map[string]any]{typed("object"), func(p *parser, n *document.Node) map[string]any {
		p.isMap(n, p.setting)
		m, _ := n.Value().(map[string]any)
		return m
	}}
)

// parsed is text in a notation of its own.
func parsed[V any](parse func(string) (V, error)) shape[V] {
	return shape[V]{typed("string"), func(p *parser, n *document.Node) (v V) {
		defer p.unreadable()()
		if text, ok := p.text(n); ok {
			var err error
			if v, err = parse(text); err != nil {
				p.errorf(n, "%s: %v", p.setting, err)
			}
		}
		return v
	}}
}

func choice(words ...string) shape[string] {
	return plainText.check(func(p *parser, n *document.Node, word string) {
		if !slices.Contains(words, word) {
			p.unknown(n, word, among(words...), "%q is not a valid %s", p.setting)
		}
	}).describedAs(func() schema {
		values := make([]any, len(words))
		for i, word := range words {
			values[i] = word
		}
		return schema{"type": "string", "enum": values}
	})
}

// text also takes a number or boolean, unless YAML's reading of it would change its spelling.
func (p *parser) text(n *document.Node) (string, bool) {
	defer p.unreadable()()
	switch {
	case n.Kind != document.Scalar || n.IsNull():
		p.mismatch(n, "text")
	case expr.Text(n.Scalar) != n.Text:
		p.errorf(n, "YAML reads %s as %s; put it in quotes", suggest.Shorten(n.Text), expr.Text(n.Scalar))
	default:
		return n.Text, true
	}
	return "", false
}

func (p *parser) mismatch(n *document.Node, wanted string) { p.mismatchOf(n, p.setting, wanted) }

func (p *parser) mismatchOf(n *document.Node, what, wanted string) {
	defer p.unreadable()()
	found := n.TypeName()
	if text, ok := n.Scalar.(string); ok {
		found = "the text " + strconv.Quote(suggest.Shorten(text))
	} else if n.Scalar != nil {
		found = suggest.Shorten(n.Text)
	}
	if n.Kind != document.Refused {
		p.errorf(n, "%s must be %s, not %s", what, wanted, found)
	}
}

// isMap takes an empty value for an empty map.
func (p *parser) isMap(n *document.Node, what string) bool {
	ok := n.Kind == document.Map || n.IsNull()
	if !ok {
		p.mismatchOf(n, what, "a map")
	}
	return ok
}

// isList takes an empty value for an empty list.
func (p *parser) isList(n *document.Node) bool {
	ok := n.Kind == document.List || n.IsNull()
	if !ok {
		p.mismatch(n, "a list")
	}
	return ok
}
