package document

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strconv"

	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/internal/core/cell"
	"github.com/fermata/fermata/internal/core/expr"
)

// A Kind is the shape of a node.
type Kind int

// The kinds.
const (
	Scalar Kind = iota
	List
	Map
	// Refused has been reported already; readers pass over it in silence.
	Refused
)

// A Node is one value of a file, with aliases and merge keys expanded.
type Node struct {
	Position
	Kind Kind

	// A scalar's text is what was written, without quotes and escapes.
	Text   string
	Scalar any
	Style  yaml.Style

	// A map's keys and items pair up, in file order.
	Keys, Items []*Node

	// Sheet is set if the node comes from a CSV file, where its column counts cells.
	Sheet *Sheet
	// Hint follows each error at the node.
	Hint string
	// Content is what the file that this node names holds.
	Content *Node
}

// A Sheet is a CSV file that a table's rows are read from.
type Sheet struct {
	File     string
	Spelling cell.Spelling
}

// IsNull reports whether the node is an empty value.
func (n *Node) IsNull() bool { return n.Kind == Scalar && n.Scalar == nil }

func (n *Node) index(name string) int {
	return slices.IndexFunc(n.Keys, func(k *Node) bool { return k.Text == name })
}

// Get gives a map's item, or nil.
func (n *Node) Get(name string) *Node {
	if i := n.index(name); i >= 0 {
		return n.Items[i]
	}
	return nil
}

// Key gives a map's key, or nil.
func (n *Node) Key(name string) *Node {
	if i := n.index(name); i >= 0 {
		return n.Keys[i]
	}
	return nil
}

// Names gives the texts of a map's keys.
func (n *Node) Names() []string {
	names := make([]string, len(n.Keys))
	for i, k := range n.Keys {
		names[i] = k.Text
	}
	return names
}

// Value gives the node as written: holes stay text.
func (n *Node) Value() any {
	switch n.Kind {
	case List:
		list := make([]any, len(n.Items))
		for i, item := range n.Items {
			list[i] = item.Value()
		}
		return list
	case Map:
		m := make(map[string]any, len(n.Items))
		for i, item := range n.Items {
			m[n.Keys[i].Text] = item.Value()
		}
		return m
	}
	return n.Scalar
}

// TypeName names the node's type for a message.
func (n *Node) TypeName() string {
	switch {
	case n.Kind == List:
		return "a list"
	case n.Kind == Map:
		return "a map"
	case n.IsNull():
		return "an empty value"
	}
	return expr.TypeName(n.Scalar)
}

// Digest names the content. Runs are pinned to it, so the encoding must never change.
func (n *Node) Digest() string {
	sum := sha256.Sum256(n.appendCanonical(nil))
	return "sha256:" + hex.EncodeToString(sum[:])
}

func (n *Node) appendCanonical(b []byte) []byte {
	if n.Content != nil {
		b = n.Content.appendCanonical(b)
	}
	if n.Kind == Scalar {
		tag := byte('v')
		if _, ok := n.Scalar.(string); ok {
			tag = 's'
		}
		text := expr.Text(n.Scalar)
		b = strconv.AppendInt(append(b, tag), int64(len(text)), 10)
		return append(append(b, ':'), text...)
	}
	opening := byte('[')
	if n.Kind == Map {
		opening = '{'
	}
	b = append(b, opening)
	for i, item := range n.Items {
		if n.Kind == Map {
			b = n.Keys[i].appendCanonical(b)
		}
		b = item.appendCanonical(b)
	}
	return append(b, ';')
}
