package ruleset

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/internal/core/expr"
)

type nodeKind int

const (
	scalarNode nodeKind = iota
	listNode
	mapNode
	// refusedNode has been reported already; readers pass over it in silence.
	refusedNode
)

// A node is one value of a file, with aliases and merge keys expanded.
type node struct {
	position
	kind nodeKind

	// A scalar's text is what was written, without quotes and escapes.
	text   string
	scalar any
	style  yaml.Style

	// A map's keys and items pair up, in file order.
	keys, items []*node

	// sheet is set if the node comes from a CSV file, where its column counts cells.
	sheet *sheet
	// hint follows each error at the node.
	hint string
	// content is what the file that this node names holds.
	content *node
}

func (n *node) isNull() bool { return n.kind == scalarNode && n.scalar == nil }

func (n *node) index(name string) int {
	return slices.IndexFunc(n.keys, func(k *node) bool { return k.text == name })
}

// get gives a map's item, or nil.
func (n *node) get(name string) *node {
	if i := n.index(name); i >= 0 {
		return n.items[i]
	}
	return nil
}

// key gives a map's key, or nil.
func (n *node) key(name string) *node {
	if i := n.index(name); i >= 0 {
		return n.keys[i]
	}
	return nil
}

func (n *node) names() []string {
	names := make([]string, len(n.keys))
	for i, k := range n.keys {
		names[i] = k.text
	}
	return names
}

// value gives the node as written: holes stay text.
func (n *node) value() any {
	switch n.kind {
	case listNode:
		list := make([]any, len(n.items))
		for i, item := range n.items {
			list[i] = item.value()
		}
		return list
	case mapNode:
		m := make(map[string]any, len(n.items))
		for i, item := range n.items {
			m[n.keys[i].text] = item.value()
		}
		return m
	}
	return n.scalar
}

func (n *node) typeName() string {
	switch {
	case n.kind == listNode:
		return "a list"
	case n.kind == mapNode:
		return "a map"
	case n.isNull():
		return "an empty value"
	}
	return expr.TypeName(n.scalar)
}

// digest names the content. Runs are pinned to it, so the encoding must never change.
func (n *node) digest() string {
	sum := sha256.Sum256(n.appendCanonical(nil))
	return "sha256:" + hex.EncodeToString(sum[:])
}

func (n *node) appendCanonical(b []byte) []byte {
	if n.content != nil {
		b = n.content.appendCanonical(b)
	}
	if n.kind == scalarNode {
		tag := byte('v')
		if _, ok := n.scalar.(string); ok {
			tag = 's'
		}
		text := expr.Text(n.scalar)
		b = strconv.AppendInt(append(b, tag), int64(len(text)), 10)
		return append(append(b, ':'), text...)
	}
	opening := byte('[')
	if n.kind == mapNode {
		opening = '{'
	}
	b = append(b, opening)
	for i, item := range n.items {
		if n.kind == mapNode {
			b = n.keys[i].appendCanonical(b)
		}
		b = item.appendCanonical(b)
	}
	return append(b, ';')
}
