package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v4"
)

// readJSON reads valid JSON, not all of which the YAML library accepts: an escaped emoji is one case.
func readJSON(text []byte) *yaml.Node {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	c := newCursor(text)
	open := []*yaml.Node{{}}
	for {
		unread := len(text) - int(decoder.InputOffset())
		c.skipWhile(func(r rune) bool { return len(c.rest) > unread || strings.ContainsRune(" \t\r\n,:", r) })
		token, err := decoder.Token()
		if err != nil { // the end, as the text is valid
			return open[0].Content[0]
		}
		n := &yaml.Node{Kind: yaml.ScalarNode, Line: c.Line, Column: c.Column}
		switch token {
		case json.Delim('}'), json.Delim(']'):
			open = open[:len(open)-1]
			continue
		case json.Delim('{'):
			n.Kind = yaml.MappingNode
		case json.Delim('['):
			n.Kind = yaml.SequenceNode
		case nil:
		default:
			n.Value = fmt.Sprint(token)
		}
		if _, ok := token.(string); ok {
			n.Style = yaml.DoubleQuotedStyle
		}
		parent := open[len(open)-1]
		parent.Content = append(parent.Content, n)
		if n.Kind != yaml.ScalarNode {
			open = append(open, n)
		}
	}
}
