package ruleset

import (
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// The shapes of values that are fixed when the file is read.
var (
	plainText = shape[string]{typed("string"), func(p *parser, n *node) string {
		text, _ := p.text(n)
		return text
	}}

	boolean = shape[bool]{typed("boolean"), func(p *parser, n *node) bool {
		b, ok := n.scalar.(bool)
		if !ok {
			p.mismatch(n, "true or false")
		}
		return b
	}}

	count = shape[int]{
		func() schema { return schema{"type": "integer", "minimum": 1} },
		func(p *parser, n *node) int {
			number, _ := n.scalar.(json.Number)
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

	positiveDuration = duration.check(func(p *parser, n *node, d time.Duration) {
		if d == 0 {
			p.errorf(n, "%s must be longer than 0", p.setting)
		}
	})

	instant = parsed(expr.ParseTime)

	literalMap = shape[map[string]any]{typed("object"), func(p *parser, n *node) map[string]any {
		p.isMap(n, p.setting)
		m, _ := n.value().(map[string]any)
		return m
	}}
)

// parsed is text in a notation of its own.
func parsed[V any](parse func(string) (V, error)) shape[V] {
	return shape[V]{typed("string"), func(p *parser, n *node) (v V) {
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
	return plainText.check(func(p *parser, n *node, word string) {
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
func (p *parser) text(n *node) (string, bool) {
	defer p.unreadable()()
	switch {
	case n.kind != scalarNode || n.isNull():
		p.mismatch(n, "text")
	case expr.Text(n.scalar) != n.text:
		p.errorf(n, "YAML reads %s as %s; put it in quotes", suggest.Shorten(n.text), expr.Text(n.scalar))
	default:
		return n.text, true
	}
	return "", false
}

func (p *parser) mismatch(n *node, wanted string) { p.mismatchOf(n, p.setting, wanted) }

func (p *parser) mismatchOf(n *node, what, wanted string) {
	defer p.unreadable()()
	found := n.typeName()
	if text, ok := n.scalar.(string); ok {
		found = "the text " + strconv.Quote(suggest.Shorten(text))
	} else if n.scalar != nil {
		found = suggest.Shorten(n.text)
	}
	if n.kind != refusedNode {
		p.errorf(n, "%s must be %s, not %s", what, wanted, found)
	}
}

// isMap takes an empty value for an empty map.
func (p *parser) isMap(n *node, what string) bool {
	ok := n.kind == mapNode || n.isNull()
	if !ok {
		p.mismatchOf(n, what, "a map")
	}
	return ok
}

// isList takes an empty value for an empty list.
func (p *parser) isList(n *node) bool {
	ok := n.kind == listNode || n.isNull()
	if !ok {
		p.mismatch(n, "a list")
	}
	return ok
}
