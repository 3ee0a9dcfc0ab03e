package ruleset

import (
	"errors"
	"math/big"
	"regexp"

	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

const (
	tooDeep   = "lists and maps are nested deeper than the limit of %d"
	quoteTags = `YAML reads a leading ! as a tag, and tags are not allowed: put the value in quotes, as in "!approved"`
)

// The numbers of YAML 1.2's core schema.
var (
	decimalScalar   = regexp.MustCompile(`^[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?$`)
	radixScalar     = regexp.MustCompile(`^0(o[0-7]{1,200}|x[0-9a-fA-F]{1,200})$`)
	nonFiniteScalar = regexp.MustCompile(`^([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))$`)
)

// An expander turns the library's graph into a tree of nodes, within the limits.
type expander struct {
	*reporter
	alias     *yaml.Node // the outermost one being expanded
	room      int        // the bytes that aliases may still add
	pastLimit bool
}

func (e *expander) expand(y *yaml.Node, depth int) *node {
	n := &node{position: position{y.Line, y.Column}, kind: refusedNode, text: y.Value, style: y.Style}
	switch {
	case !e.withinLimits(y, depth):
	case y.Kind == yaml.AliasNode:
		if e.alias == nil {
			e.alias = y
			defer func() { e.alias = nil }()
		}
		return e.expand(y.Alias, depth)
	case y.Style&yaml.TaggedStyle != 0 || y.Tag == "!":
		e.errorf(n, quoteTags)
	case y.Kind == yaml.SequenceNode:
		n.kind = listNode
		for _, item := range y.Content {
			n.items = append(n.items, e.expand(item, depth+1))
		}
	case y.Kind == yaml.MappingNode:
		e.expandMap(n, y, depth)
	case y.Style != 0:
		n.kind, n.scalar = scalarNode, y.Value
	default:
		var err error
		if n.scalar, err = resolvePlain(y.Value); err != nil {
			e.errorf(n, "%v; if this is text, put it in quotes", err)
			break
		}
		n.kind = scalarNode
	}
	return n
}

func (e *expander) withinLimits(y *yaml.Node, depth int) bool {
	at := position{y.Line, y.Column}
	if e.alias != nil {
		at = position{e.alias.Line, e.alias.Column}
		e.room -= len(y.Value) + len(", ")
	}
	switch {
	case e.pastLimit:
	case e.room < 0:
		e.errorf(at, "with its aliases expanded, the file is larger than the limit of %d KiB", maxFileSize>>10)
	case depth > maxNesting && y.Kind != yaml.ScalarNode && y.Kind != yaml.AliasNode:
		e.errorf(at, tooDeep, maxNesting)
	default:
		return true
	}
	e.pastLimit = true
	return false
}

// expandMap puts merged keys where the << stands. The map's own keys win, then earlier merges.
func (e *expander) expandMap(n *node, y *yaml.Node, depth int) {
	first := make(map[string]*yaml.Node, len(y.Content)/2)
	for i := 0; i < len(y.Content) && !e.pastLimit; i += 2 {
		key := keyOf(y.Content[i])
		switch earlier := first[key.Value]; {
		case key.Kind == yaml.MappingNode && y.Style == yaml.FlowStyle:
			e.errorf(n, quoteHoles)
			return
		case key.Kind != yaml.ScalarNode:
			e.errorf(position{key.Line, key.Column}, "a key must be text")
			return
		case earlier != nil:
			e.errorf(position{y.Content[i].Line, y.Content[i].Column}, "duplicate key %q; the first is at line %d", suggest.Shorten(key.Value), earlier.Line)
		default:
			first[key.Value] = y.Content[i]
		}
	}
	n.kind = mapNode
	for i := 0; i < len(y.Content) && !e.pastLimit; i += 2 {
		key := *keyOf(y.Content[i])
		if first[key.Value] != y.Content[i] {
			continue
		}
		item := e.expand(y.Content[i+1], depth+1)
		if key.Tag == "!!merge" {
			e.merge(n, item, first)
			continue
		}
		if y.Content[i].Kind == yaml.AliasNode {
			e.room -= len(key.Value)
		}
		key.Style |= yaml.DoubleQuotedStyle // a key is text, whatever it looks like
		if k := e.expand(&key, depth+1); k.kind == scalarNode {
			n.keys, n.items = append(n.keys, k), append(n.items, item)
		}
	}
}

func keyOf(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

func (e *expander) merge(into, from *node, taken map[string]*yaml.Node) {
	sources := []*node{from}
	if from.kind == listNode {
		sources = from.items
	}
	for _, source := range sources {
		if source.kind != mapNode && source.kind != refusedNode {
			e.errorf(source, "<< merges a map or a list of maps, not %s", source.typeName())
		}
		for i, key := range source.keys {
			if _, ok := taken[key.text]; !ok {
				taken[key.text] = nil
				into.keys, into.items = append(into.keys, key), append(into.items, source.items[i])
			}
		}
	}
}

// resolvePlain reads an unquoted scalar as YAML 1.2 does: no and 2026-01-02 are text, 010 is ten.
func resolvePlain(text string) (any, error) {
	switch text {
	case "", "~", "null", "Null", "NULL":
		return nil, nil
	case "true", "True", "TRUE":
		return true, nil
	case "false", "False", "FALSE":
		return false, nil
	}
	switch {
	case decimalScalar.MatchString(text):
		return expr.ParseNumber(text)
	case radixScalar.MatchString(text):
		whole, _ := new(big.Int).SetString(text, 0)
		return expr.ParseNumber(whole.String())
	case nonFiniteScalar.MatchString(text):
		return nil, errors.New("a number must be finite")
	}
	return text, nil
}
