package expr

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/parser"
)

var (
	numberToken = regexp.MustCompile(`^(?:0[xX][0-9a-fA-F]+[uU]?|\d+[uU]|\d*\.?\d+(?:[eE][+-]?\d+)?)`)
	nameToken   = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

	reservedWords = strings.Fields(`true false null in as break const continue else for function
		if import let loop namespace package return var void while`)
)

// ValidName reports whether an expression can spell name as a variable: letters a to z, digits
// and _, with no digit first, and not a reserved word such as "in" or "null".
func ValidName(name string) bool {
	return nameToken.MatchString(name) && !slices.Contains(reservedWords, name)
}

// The parser expands no macros; the compiler turns them into loops of its own.
var celParser = sync.OnceValues(func() (*parser.Parser, error) {
	return parser.NewParser(parser.EnablePrattParser(true), parser.EnableOptionalSyntax(true), parser.EnableIdentEscapeSyntax(true))
})

func parse(source string) (*ast.AST, []literal, *Error) {
	if strings.TrimSpace(source) == "" {
		return nil, nil, &Error{0, "the expression is empty"}
	}
	masked, literals, problem := maskNumbers(source)
	if problem != nil {
		return nil, nil, problem
	}
	p, err := celParser()
	if err != nil {
		return nil, nil, &Error{0, err.Error()}
	}
	text := common.NewTextSource(masked)
	tree, problems := p.Parse(text)
	if all := problems.GetErrors(); len(all) > 0 {
		offset, _ := text.LocationOffset(all[0].Location)
		return nil, nil, syntaxError(source, int(offset), all[0].Message)
	}
	return tree, literals, nil
}

// syntaxError puts the parser's message into an author's words.
func syntaxError(source string, offset int, message string) *Error {
	runes := []rune(source)
	offset = min(max(offset, 0), len(runes))
	rest := strings.TrimSpace(string(runes[offset:]))
	message, isSyntax := strings.CutPrefix(message, "Syntax error: ")
	switch {
	case strings.HasPrefix(strings.TrimSpace(source), "{{"):
		return &Error{0, `this is already an expression: leave out "{{" and "}}"`}
	case !isSyntax:
	case rest == "":
		message = "the expression ends too early"
	default:
		token := rest[:tokenEnd(rest, 0)]
		message = fmt.Sprintf("unexpected %q", token)
		if meant, ok := foreignOperators[strings.ToLower(token)]; ok {
			message += fmt.Sprintf("; did you mean %q?", meant)
		} else if quote := rest[:1]; (quote == `"` || quote == "'") && !strings.HasSuffix(token[1:], quote) {
			message = "this quote is never closed"
		}
	}
	return &Error{offset, message}
}

var foreignOperators = map[string]string{"=": "==", "and": "&&", "&": "&&", "or": "||", "|": "||"}

// A literal is a number in the source, and the offset of its last character.
type literal struct {
	offset int
	value  json.Number
}

// maskNumbers takes the numbers out of the source, because the parser would read them as int64
// or float64. Each becomes a 1, padded so that no offset moves.
func maskNumbers(source string) (string, []literal, *Error) {
	masked := []byte(source)
	var literals []literal
	for i, offset := 0, 0; i < len(source); {
		token := source[i:tokenEnd(source, i)]
		if startsNumber(token) {
			value, err := parseLiteral(token)
			if err != nil {
				return "", nil, &Error{offset, err.Error()}
			}
			literals = append(literals, literal{offset + len(token) - 1, value})
			copy(masked[i:], strings.Repeat(" ", len(token)-1)+"1")
		}
		i += len(token)
		offset += utf8.RuneCountInString(token)
	}
	return string(masked), literals, nil
}

func parseLiteral(token string) (json.Number, error) {
	token = strings.TrimSuffix(strings.ToLower(token), "u")
	hex, ok := strings.CutPrefix(token, "0x")
	if !ok {
		return ParseNumber(token)
	}
	if len(hex) > maxMagnitude {
		return "", errMagnitude
	}
	n, ok := new(big.Int).SetString(hex, 16)
	if !ok {
		return "", errors.New("not a hexadecimal number")
	}
	return ParseNumber(n.String())
}

func startsNumber(s string) bool {
	return isDigit(s[0]) || s[0] == '.' && len(s) > 1 && isDigit(s[1])
}

func isLetter(c byte) bool { return c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' }

// tokenEnd skips the string, number, name, comment or single character that starts at i.
func tokenEnd(s string, i int) int {
	switch c := s[i]; {
	case c == '"', c == '\'', c == '`':
		return stringEnd(s, i, false)
	case startsNumber(s[i:]):
		return i + len(numberToken.FindString(s[i:]))
	case isLetter(c):
		end := i
		for end < len(s) && (isLetter(s[end]) || isDigit(s[end])) {
			end++
		}
		if end < len(s) && (s[end] == '"' || s[end] == '\'') && strings.EqualFold(s[i:end], "r") {
			return stringEnd(s, end, true)
		}
		return end
	case strings.HasPrefix(s[i:], "//"):
		for i < len(s) && s[i] != '\n' && !strings.HasPrefix(s[i:], "}}") {
			i++
		}
		return i
	}
	_, size := utf8.DecodeRuneInString(s[i:])
	return i + size
}

func stringEnd(s string, i int, raw bool) int {
	quote := s[i : i+1]
	if i+2 < len(s) && s[i+1] == s[i] && s[i+2] == s[i] {
		quote = s[i : i+3]
	}
	for i += len(quote); i < len(s); i++ {
		if strings.HasPrefix(s[i:], quote) {
			return i + len(quote)
		}
		if s[i] == '\\' && !raw {
			i++
		}
	}
	return len(s)
}
