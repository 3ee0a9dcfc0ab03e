package ruleset

import (
	"slices"

	"github.com/fermata/fermata/internal/core/document"
)

// The language is written down once, as tables of keys. The parser, its hints, the JSON Schema
// and the list of actions all read those tables.

type schema = map[string]any

// A shape is one kind of value: how to read it, and its JSON Schema. After a problem, read
// gives what it can.
type shape[V any] struct {
	schema func() schema
	read   func(*parser, *document.Node) V
}

// A key is one row of a table.
type key struct {
	name, doc string
	required  bool
	schema    func() schema
	read      func(*parser, *document.Node)
}

// A table lists the keys of a map. They are read in the table's order, so a row can rely on
// those above it.
type table []key

func optional[V any](name string, to *V, s shape[V], doc string) key {
	return key{name: name, doc: doc, schema: s.schema, read: func(p *parser, n *document.Node) { *to = s.read(p, n) }}
}

func required[V any](name string, to *V, s shape[V], doc string) key {
	k := optional(name, to, s, doc)
	k.required = true
	return k
}

func (t table) names() []string {
	names := make([]string, len(t))
	for i, k := range t {
		names[i] = k.name
	}
	return names
}

func (t table) has(name string) bool {
	return slices.ContainsFunc(t, func(k key) bool { return k.name == name })
}

// read reports whether n is a map at all. What names the map in messages.
func (t table) read(p *parser, n *document.Node, what string) bool {
	if !p.isMap(n, what) {
		return false
	}
	for _, k := range n.Keys {
		if !t.has(k.Text) && !p.full() {
			p.unknownKey(n, k, t.names(), what)
		}
	}
	for _, k := range t {
		if item := n.Get(k.name); item != nil {
			p.within(k.name, func() { k.read(p, item) })
		} else if k.required {
			p.errorf(n, "%s needs %q", what, k.name)
		}
	}
	return true
}

func (t table) schema() schema {
	properties := schema{}
	s := schema{"type": "object", "properties": properties, "additionalProperties": false}
	var needed []any
	for _, k := range t {
		property := k.schema()
		if k.doc != "" {
			property["description"] = k.doc
		}
		if properties[k.name] = property; k.required {
			needed = append(needed, k.name)
		}
	}
	if needed != nil {
		s["required"] = needed
	}
	return s
}

// record is the shape of a map that fills a new T. Its table may also set T's defaults.
func record[T any](what string, keys func(*T) table) shape[*T] {
	return shape[*T]{
		func() schema { return keys(new(T)).schema() },
		func(p *parser, n *document.Node) *T {
			v := new(T)
			keys(v).read(p, n, what)
			return v
		},
	}
}

// then checks or completes what was read.
func (s shape[V]) then(finish func(*parser, *document.Node, V)) shape[V] {
	return shape[V]{s.schema, func(p *parser, n *document.Node) V {
		v := s.read(p, n)
		if n.Kind != document.Refused {
			finish(p, n, v)
		}
		return v
	}}
}

// check is then for a value that has had no problem so far.
func (s shape[V]) check(judge func(*parser, *document.Node, V)) shape[V] {
	return shape[V]{s.schema, func(p *parser, n *document.Node) V {
		before := p.errors
		v := s.read(p, n)
		if p.errors == before && n.Kind != document.Refused {
			judge(p, n, v)
		}
		return v
	}}
}

// seeing reads in a changed scope.
func (s shape[V]) seeing(change func(scope) scope) shape[V] {
	return shape[V]{s.schema, func(p *parser, n *document.Node) V {
		defer p.enter(change(p.scope))()
		return s.read(p, n)
	}}
}

func (s shape[V]) describedAs(describe func() schema) shape[V] { return shape[V]{describe, s.read} }

func convert[A, B any](s shape[A], f func(A) B) shape[B] {
	return shape[B]{s.schema, func(p *parser, n *document.Node) B { return f(s.read(p, n)) }}
}

func listOf[V any](item shape[V]) shape[[]V] {
	return shape[[]V]{
		func() schema { return schema{"type": "array", "items": item.schema()} },
		func(p *parser, n *document.Node) (list []V) {
			if p.isList(n) {
				for _, each := range n.Items {
					list = append(list, item.read(p, each))
				}
			}
			return list
		},
	}
}

func typed(name string) func() schema { return func() schema { return schema{"type": name} } }

func mapSchema(item func() schema) func() schema {
	return func() schema { return schema{"type": "object", "additionalProperties": item()} }
}

func either(choices ...func() schema) func() schema {
	return func() schema {
		list := make([]any, len(choices))
		for i, choice := range choices {
			list[i] = choice()
		}
		return schema{"anyOf": list}
	}
}
