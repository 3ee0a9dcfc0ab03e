package document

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
	*reader
	alias     *yaml.Node // the outermost one being expanded
	room      int        // the bytes that aliases may still add
	pastLimit bool
}

func (e *expander) expand(y *yaml.Node, depth int) *Node {
	n := &Node{Position: Position{y.Line, y.Column}, Kind: Refused, Text: y.Value, Style: y.Style}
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
		n.Kind = List
		for _, item := range y.Content {
			n.Items = append(n.Items, e.expand(item, depth+1))
		}
	case y.Kind == yaml.MappingNode:
		e.expandMap(n, y, depth)
	case y.Style != 0:
		n.Kind, n.Scalar = Scalar, y.Value
	default:
		var err error
		if n.Scalar, err = resolvePlain(y.Value); err != nil {
			e.errorf(n, "%v; if this is text, put it in quotes", err)
			break
		}
		n.Kind = Scalar
	}
	return n
}

func (e *expander) withinLimits(y *yaml.Node, depth int) bool {
	at := Position{y.Line, y.Column}
	if e.alias != nil {
		at = Position{e.alias.Line, e.alias.Column}
		e.room -= len(y.Value) + len(", ")
	}
	switch {
	case e.pastLimit:
	case e.room < 0:
		e.errorf(at, "with its aliases expanded, the file is larger than the limit of %d KiB", MaxSize>>10)
	case depth > maxNesting && y.Kind != yaml.ScalarNode && y.Kind != yaml.AliasNode:
		e.errorf(at, tooDeep, maxNesting)
	default:
		return true
	}
	e.pastLimit = true
	return false
}

// expandMap puts merged keys where the << stands. The map's own keys win, then earlier merges.
func (e *expander) expandMap(n *Node, y *yaml.Node, depth int) {
	first := make(map[string]*yaml.Node, len(y.Content)/2)
	for i := 0; i < len(y.Content) && !e.pastLimit; i += 2 {
		key := keyOf(y.Content[i])
		switch earlier := first[key.Value]; {
		case key.Kind == yaml.MappingNode && y.Style == yaml.FlowStyle:
			e.errorf(n, quoteHoles)
			return
		case key.Kind != yaml.ScalarNode:
			e.errorf(Position{key.Line, key.Column}, "a key must be text")
			return
		case earlier != nil:
			e.errorf(Position{y.Content[i].Line, y.Content[i].Column},
				"duplicate key %q; the first is at line %d", suggest.Shorten(key.Value), earlier.Line)
		default:
			first[key.Value] = y.Content[i]
		}
	}
	n.Kind = Map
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
		if k := e.expand(&key, depth+1); k.Kind == Scalar {
			n.Keys, n.Items = append(n.Keys, k), append(n.Items, item)
		}
	}
}

func keyOf(y *yaml.Node) *yaml.Node {
	if y.Kind == yaml.AliasNode {
		return y.Alias
	}
	return y
}

func (e *expander) merge(into, from *Node, taken map[string]*yaml.Node) {
	sources := []*Node{from}
	if from.Kind == List {
		sources = from.Items
	}
	for _, source := range sources {
		if source.Kind != Map && source.Kind != Refused {
			e.errorf(source, "<< merges a map or a list of maps, not %s", source.TypeName())
		}
		for i, key := range source.Keys {
			if _, ok := taken[key.Text]; !ok {
				taken[key.Text] = nil
				into.Keys, into.Items = append(into.Keys, key), append(into.Items, source.Items[i])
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
