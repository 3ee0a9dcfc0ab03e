package scan

import "bytes"

// quoted passes over the string that opens at i, and blanks all but its holes among the names, unless it is a key.
func (l *lexer) quoted(i int) (end int) {
	quote := l.text[i : i+1]
	if triple := l.text[i:min(i+3, len(l.text))]; l.triples && bytes.Count(triple, quote) == 3 {
		quote = triple
	}
	spansLines, raw := len(quote) == 3 || quote[0] == '`', quote[0] == '`' && l.language == "go"
	hole, depth := l.holeMark(i), 0
	isKey := l.opensKey(i)
	for end = i + len(quote); end < len(l.text); end++ {
		switch c := l.text[end]; {
		case c == '\n':
			if !spansLines {
				return end
			}
			l.join(end)
		case depth > 0 && c == '{':
			depth++
		case depth > 0 && c == '}':
			depth--
		case depth > 0 && l.isScript(): // a hole may hold further templates
		case c == quote[0] && bytes.HasPrefix(l.text[end:], quote):
			return end + len(quote)
		case depth > 0:
		case hole != "" && bytes.HasPrefix(l.text[end:], []byte(hole)):
			depth, end = 1, end+len(hole)-1
		case c == '\\' && !raw && end+1 < len(l.text):
			blank(l.names[end : end+2])
			end++
		case !isKey:
			l.names[end] = ' '
		}
	}
	return len(l.text)
}

// opensKey reports whether the string at i names a member, as in user["email"] or form.get("email").
func (l *lexer) opensKey(i int) bool {
	before := l.text[max(0, i-len(".get(")):i]
	if holder, indexes := bytes.CutSuffix(before, []byte("[")); indexes {
		return len(holder) > 0 && bytes.IndexByte([]byte(" \t\n([{,=:"), holder[len(holder)-1]) < 0
	}
	return bytes.EqualFold(before, []byte(".get("))
}

// holeMark is what opens a hole in the string at i, or "" if it can have none.
func (l *lexer) holeMark(i int) string {
	switch {
	case l.text[i] == '`' && l.isScript():
		return "${"
	case l.language == "python" && bytes.ContainsAny(l.text[max(i-1, 0):i], "fF"):
		return "{"
	}
	return ""
}

// regularExpressionEnd passes over a script's /.../, whose quotes and slashes open nothing.
func (l *lexer) regularExpressionEnd(i int) int {
	inClass := false
	for end := i + 1; end < min(len(l.text), i+minifiedLine) && l.text[end] != '\n'; end++ {
		switch c := l.text[end]; {
		case c == '\\':
			end++
		case c == '[', c == ']':
			inClass = c == '['
		case c == '/' && !inClass:
			return end + 1
		}
	}
	return i + 1
}
