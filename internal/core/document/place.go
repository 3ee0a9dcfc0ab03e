package document

import (
	"bytes"
	"strconv"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

// A Place is where a problem lies. It is worked out only once there is a problem.
type Place interface {
	Locate(source []byte) (line, column int)
}

// A Position counts from 1, in characters.
type Position struct{ Line, Column int }

// Locate implements [Place].
func (p Position) Locate([]byte) (line, column int) { return p.Line, p.Column }

// A cursor walks through source text.
type cursor struct {
	rest []byte
	Position
}

func newCursor(source []byte) *cursor {
	return &cursor{bytes.TrimPrefix(source, []byte(byteOrderMark)), Position{1, 1}}
}

func (c *cursor) peek() rune {
	r, _ := utf8.DecodeRune(c.rest)
	return r
}

func (c *cursor) next() rune {
	r, size := utf8.DecodeRune(c.rest)
	c.rest = c.rest[size:]
	if c.Column++; r == '\n' || r == '\r' && c.peek() != '\n' {
		c.Position = Position{c.Line + 1, 1}
	}
	return r
}

func (c *cursor) skipWhile(match func(rune) bool) {
	for len(c.rest) > 0 && match(c.peek()) {
		c.next()
	}
}

func (c *cursor) seek(to Position) {
	c.skipWhile(func(rune) bool { return c.Line < to.Line || c.Line == to.Line && c.Column < to.Column })
}

// At is the place in a scalar's text that lies offset runes from its start. A CSV cell has no places inside it.
func (n *Node) At(offset int) Place {
	if n.Sheet != nil {
		return n
	}
	return inside{n, offset}
}

type inside struct {
	scalar *Node
	offset int
}

// Locate counts visible characters, since folding and indentation change only white space.
func (in inside) Locate(source []byte) (line, column int) {
	text := []rune(in.scalar.Text)
	before, total := 0, 0
	for i, r := range text {
		if !unicode.IsSpace(r) {
			if total++; i < in.offset {
				before++
			}
		}
	}
	c := newCursor(source)
	c.seek(in.scalar.Position)
	c.skipOpening(in.scalar.Style)
	for seen := 0; len(c.rest) > 0 && seen < total; {
		at := c.Position
		if c.nextIsVisible(in.scalar.Style) {
			if seen++; seen > before {
				return at.Line, at.Column
			}
		}
	}
	return c.Line, c.Column
}

// skipOpening passes a scalar's anchor, and its quote or block header.
func (c *cursor) skipOpening(style yaml.Style) {
	if c.peek() == '&' {
		c.skipWhile(func(r rune) bool { return !unicode.IsSpace(r) })
		c.skipWhile(unicode.IsSpace)
	}
	switch style {
	case yaml.SingleQuotedStyle, yaml.DoubleQuotedStyle:
		c.next()
	case yaml.LiteralStyle, yaml.FoldedStyle:
		c.seek(Position{c.Line + 1, 1})
	}
}

// nextIsVisible passes one character of a scalar, however it is escaped.
func (c *cursor) nextIsVisible(style yaml.Style) bool {
	r := c.next()
	switch {
	case r == '\'' && style == yaml.SingleQuotedStyle:
		c.next()
	case r == '\\' && style == yaml.DoubleQuotedStyle:
		r = c.next()
		digits := map[rune]int{'x': 2, 'u': 4, 'U': 8}[r]
		if digits == 0 {
			return !unicode.IsSpace(r) && !bytes.ContainsRune([]byte("tnvfrN_LP"), r)
		}
		code, _ := strconv.ParseInt(string(c.rest[:min(digits, len(c.rest))]), 16, 32)
		c.seek(Position{c.Line, c.Column + digits})
		if r = rune(code); utf16.IsSurrogate(r) {
			return r < 0xDC00 // a pair counts once
		}
	}
	return !unicode.IsSpace(r)
}
