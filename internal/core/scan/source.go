package scan

import (
	"bytes"
	"slices"
	"strings"
)

// maxJoined bounds the lines of one statement.
const maxJoined = 12

// A source is a file in three views of one length, so that an offset means the same in each.
type source struct {
	path string
	syntax
	// code is text with its comments blanked, and names is code with the text of its strings blanked.
	// In both, the lines of one statement are joined.
	text, code, names []byte
	lineEnds          []int
}

func (s *source) view(sees string) []byte {
	switch sees {
	case "all":
		return s.text
	case "names":
		return s.names
	}
	return s.code
}

// lineAt counts from 1.
func (s *source) lineAt(offset int) int {
	if s.lineEnds == nil {
		end := 0
		for line := range bytes.Lines(s.text) {
			end += len(line)
			s.lineEnds = append(s.lineEnds, end)
		}
	}
	before, _ := slices.BinarySearch(s.lineEnds, offset+1)
	return before + 1
}

// A span is a range of offsets.
type span struct{ from, to int }

func (s span) of(view []byte) []byte { return view[s.from:s.to] }

// lineAround leaves out the line's ending.
func lineAround(view []byte, offset int) span {
	line := span{bytes.LastIndexByte(view[:offset], '\n') + 1, find(view, offset, "\n")}
	if line.to > line.from && view[line.to-1] == '\r' {
		line.to--
	}
	return line
}

// find gives the end of text if wanted is not there.
func find(text []byte, from int, wanted string) int {
	if i := bytes.Index(text[from:], []byte(wanted)); i >= 0 {
		return from + i
	}
	return len(text)
}

func blank(part []byte) {
	for i, c := range part {
		if c != '\n' && c != '\r' {
			part[i] = ' '
		}
	}
}

// A lexer fills in a source's views.
type lexer struct {
	*source
	// last is the offset of the last byte of code that is no space, or -1.
	last     int
	brackets []byte
	joined   int
}

func (s *source) lex() {
	if s.language == "" {
		s.code, s.names = s.text, s.text
		return
	}
	s.code, s.names = bytes.Clone(s.text), bytes.Clone(s.text)
	l := lexer{source: s, last: -1}
	for i := 0; i < len(s.text); {
		switch c := s.text[i]; c {
		case ' ', '\t', '\r':
			i++
		case '\n':
			l.endLine(i)
			i++
		case '(', '[', '{':
			l.brackets, l.last = append(l.brackets, c), i
			i++
		case ')', ']', '}':
			l.brackets, l.last = l.brackets[:max(0, len(l.brackets)-1)], i
			i++
		case '/', '#', ';', '!', '<', '"', '\'', '`':
			i = l.token(i)
		default:
			for i+1 < len(s.text) && (s.text[i+1]|' ')-'a' < 26 { // the rest of a word
				i++
			}
			l.last = i
			i++
		}
	}
}

func (l *lexer) follows(marks string) bool {
	return l.last >= 0 && strings.IndexByte(marks, l.text[l.last]) >= 0
}

// endLine joins the next line to this one in the midst of a call's arguments, a chain of calls, a sum or an assignment.
func (l *lexer) endLine(i int) {
	inCall := bytes.HasSuffix(l.brackets, []byte("("))
	next := l.text[i+1+indentOf(l.text[i+1:]):]
	continues := inCall && l.follows("(,\"'") || l.follows("=\\") || l.follows("+") && !bytes.HasSuffix(l.text[:l.last], []byte("+")) ||
		bytes.HasPrefix(next, []byte("+ "))
	if inCall && l.language == "go" && !l.follows(",+") { // a group of declarations is no call
		continues = l.follows("(") && !bytes.HasSuffix(l.text[:l.last], []byte(" "))
	}
	chains := l.follows(".") && l.language == "go" || bytes.HasPrefix(next, []byte(".")) && !bytes.HasPrefix(next, []byte(".."))
	if continues || chains {
		l.join(i)
	} else {
		l.joined = 0
	}
}

// join blanks the line ending at i, unless the statement is as long as one may be.
func (l *lexer) join(i int) {
	if l.joined++; l.language == "config" || l.joined == maxJoined {
		l.joined = 0
		return
	}
	l.code[i], l.names[i] = ' ', ' '
}

// token passes over the comment, string or single byte at i.
func (l *lexer) token(i int) (end int) {
	if end = l.commentEnd(i); end > i {
		blank(l.code[i:end])
		copy(l.names[i:end], l.code[i:end])
		return end
	}
	switch c := l.text[i]; {
	case strings.IndexByte(l.quotes, c) >= 0:
		end = l.quoted(i)
	case c == '/' && l.isScript() && (l.follows("(,=:[!&|?{;") || bytes.HasSuffix(l.text[:l.last+1], []byte("return"))):
		end = l.regularExpressionEnd(i)
		blank(l.names[i:end])
	default:
		end = i + 1
	}
	l.last = end - 1
	return end
}

func (l *lexer) startsLine(i int) bool {
	return l.last < 0 || bytes.IndexByte(l.text[l.last:i], '\n') >= 0
}

// commentEnd gives i unless a comment starts there.
func (l *lexer) commentEnd(i int) int {
	at := func(mark string) bool { return bytes.HasPrefix(l.text[i:], []byte(mark)) }
	through := func(mark string) int { return min(len(l.text), find(l.text, i+2, mark)+len(mark)) }
	switch {
	case l.slashes && at("//"),
		l.hash && at("#") && (l.language == "python" || l.last < i-1 || i == 0),
		strings.IndexByte(l.lineMarks, l.text[i]) >= 0 && l.startsLine(i):
		return find(l.text, i, "\n")
	case l.slashes && at("/*"):
		return through("*/")
	case l.markup && at("<!--"):
		return through("-->")
	case l.language == "python" && (at(`"""`) || at("'''")) && len(l.brackets) == 0 && l.startsLine(i) && !l.follows(`\`): // a docstring
		return through(string(l.text[i : i+3]))
	}
	return i
}
