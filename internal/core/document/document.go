// Package document reads a YAML or JSON file into a tree whose nodes know their places, within limits
// of size and depth. It explains a mistake in terms of its likely cause.
package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// MaxSize is the most bytes that a file may have, also with its aliases expanded.
const MaxSize = 512 << 10

// Start is the position of a problem with the whole file.
var Start = Position{1, 1}

const (
	maxNesting    = 64
	byteOrderMark = "\uFEFF"

	quoteHoles = `YAML reads an unquoted {{ as a map: put the whole value in quotes, ` +
		`as in "{{ amount }}" (a condition takes no braces at all)`
)

var (
	// The library knows only the directive for 1.1. Scalars are resolved here, as 1.2 says.
	versionDirective = regexp.MustCompile(`\A((?:\s*#.*\n)*\s*%YAML +1\.)2`)
	unquotedHole     = regexp.MustCompile(`^[^"'#]*\{\{`)
)

// A reader is one call of [Read].
type reader struct {
	source []byte
	errorf func(at Place, format string, args ...any)
}

// Read gives the file's tree, or nil after a problem that leaves none. It tells errorf of each problem.
func Read(source []byte, errorf func(at Place, format string, args ...any)) *Node {
	r := &reader{source, errorf}
	if !checkEncoding(r) {
		return nil
	}
	text := bytes.TrimPrefix(r.source, []byte(byteOrderMark))
	var root *yaml.Node
	if json.Valid(text) {
		root = readJSON(text)
	} else if root = readYAML(r, text); root == nil {
		return nil
	}
	e := expander{reader: r, room: MaxSize - len(r.source)}
	if tree := e.expand(root, 1); !e.pastLimit {
		return tree
	}
	return nil
}

func checkEncoding(r *reader) bool {
	start := r.source[:min(2, len(r.source))]
	switch {
	case len(r.source) > MaxSize:
		r.errorf(Start, "the file is larger than the limit of %d KiB", MaxSize>>10)
	case string(start) == "\xff\xfe", string(start) == "\xfe\xff", bytes.Count(start, []byte{0}) == 1:
		r.errorf(Start, "the file is in UTF-16; save it as UTF-8")
	case !utf8.Valid(r.source):
		c := newCursor(r.source)
		c.skipWhile(func(r rune) bool { return r != utf8.RuneError || bytes.HasPrefix(c.rest, []byte("\uFFFD")) })
		r.errorf(c.Position, "this character is not UTF-8; save the file as UTF-8")
	default:
		return true
	}
	return false
}

func readYAML(r *reader, text []byte) *yaml.Node {
	decoder := yaml.NewDecoder(bytes.NewReader(versionDirective.ReplaceAll(text, []byte("${1}1"))))
	var root *yaml.Node
	for {
		var document yaml.Node
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			reportSyntax(r, err)
			return nil
		}
		content := document.Content[0]
		switch {
		case content.Tag == "!!null": // a --- with nothing after it
		case root != nil:
			r.errorf(Position{document.Line, document.Column}, "a second YAML document starts here; a file holds one rule set")
			return nil
		default:
			root = content
		}
	}
	if root == nil {
		r.errorf(Start, "the file is empty; a rule set needs a name and rules")
	}
	return root
}

// reportSyntax adds the likely cause to the library's message.
func reportSyntax(r *reader, err error) {
	syntax, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		r.errorf(Start, "invalid YAML: %v", err)
		return
	}
	c := newCursor(r.source)
	at := Position{syntax.Mark.Line, syntax.Mark.Column}
	if at.Line == 0 { // a control character, for which the library has no place
		c.skipWhile(func(r rune) bool { return !unicode.IsControl(r) || strings.ContainsRune("\t\r\n\u0085", r) })
		r.errorf(c.Position, "invalid YAML: %s", syntax.Message)
		return
	}
	c.seek(Position{at.Line, 1})
	line, _, _ := bytes.Cut(c.rest, []byte("\n"))
	c.seek(at)
	opened := Position{syntax.ContextMark.Line, syntax.ContextMark.Column}
	switch {
	case strings.Contains(syntax.Message, "max depth"):
		r.errorf(at, tooDeep, maxNesting)
	case c.peek() == '\t' || strings.Contains(syntax.Message, "tab character"):
		r.errorf(at, "invalid YAML: indent with spaces, not tabs")
	case bytes.HasPrefix(line, []byte("```")):
		r.errorf(at, "invalid YAML: remove the Markdown fence (```) around the text")
	case unquotedHole.Match(line):
		r.errorf(at, `invalid YAML: %s; put a value with {{ holes }} in quotes`, syntax.Message)
	case strings.Contains(syntax.Message, "mapping values"):
		r.errorf(at, `invalid YAML: unexpected ":"; check the indentation, and put a value that holds ": " in quotes`)
	case strings.Contains(syntax.ContextMsg, "tag"):
		r.errorf(at, quoteTags)
	case strings.Contains(syntax.Message, "end of stream") && opened.Line > 0:
		r.errorf(opened, "invalid YAML: this quote is never closed")
	case opened.Line > 0 && opened != at:
		r.errorf(at, "invalid YAML: %s %s that starts at line %d, column %d", syntax.Message, syntax.ContextMsg, opened.Line, opened.Column)
	default:
		r.errorf(at, "invalid YAML: %s", syntax.Message)
	}
}
