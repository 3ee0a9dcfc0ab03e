package scan

import (
	"bytes"
	"regexp"
)

// contextBytes bounds how far a context reaches in each direction.
const contextBytes = 2048

// opensLiteral tells `T{` and `f(a, {` from the opening of a block.
var opensLiteral = regexp.MustCompile(`(?:\w|[(,=:]\s*)\{\s*$`)

func indentOf(line []byte) (n int) {
	for n < len(line) && (line[n] == ' ' || line[n] == '\t') {
		n++
	}
	return n
}

func isBlank(line []byte) bool { return len(bytes.TrimSpace(line)) == 0 }

// context gives, from a view and one to a line, the statements that open the blocks around a
// statement, the statement, and the rest of a literal that it opens. Indentation tells the blocks.
func (s *source) context(statement span, view []byte) []byte {
	own, depth := statement, indentOf(statement.of(s.code))
	if opensLiteral.Match(statement.of(s.code)) {
		for rest := s.code[statement.to:min(len(s.code), statement.to+contextBytes)]; len(rest) > 0; {
			line := rest[:min(len(rest), find(rest, 0, "\n")+1)]
			if !isBlank(line) && indentOf(line) <= depth {
				break
			}
			own.to, rest = own.to+len(line), rest[len(line):]
		}
	}
	text := own.of(view)
	for from := statement.from; depth > 0 && from > 0 && statement.from-from < contextBytes; {
		above := lineAround(s.code, from-1)
		if line := above.of(s.code); !isBlank(line) && indentOf(line) < depth && len(line) < contextBytes {
			depth, text = indentOf(line), bytes.Join([][]byte{above.of(view), text}, []byte("\n"))
		}
		from = above.from
	}
	return text
}
