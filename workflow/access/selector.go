package access

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/fermata/fermata/internal/core/suggest"
)

// A Selector is a comma-separated list of "*", categories, tool names and
// "prefix*". A leading "-" excludes, and exclusion wins.
type Selector string

// DefaultSelector is the selector of a grant that names none.
const DefaultSelector Selector = "rulesets,forms,runs,files"

const maxSelectorBytes = 8 << 10

// Clean returns s in its stored spelling, or an error that names an unknown
// word. others are the valid tool names beside the built-in ones.
func (s Selector) Clean(others []string) (Selector, error) {
	if len(s) > maxSelectorBytes {
		return "", fmt.Errorf("a selector has at most %d bytes", maxSelectorBytes)
	}
	known := slices.Concat(categories, others, Operator().BuiltInTools())
	words := strings.FieldsFunc(strings.ToLower(string(s)), func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) })
	includes := false
	for _, word := range words {
		name, excludes := strings.CutPrefix(word, "-")
		includes = includes || !excludes
		prefix, wild := strings.CutSuffix(name, "*")
		// A prefix may stand for rule sets that are published later.
		if wild && strings.Trim(prefix, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" || slices.Contains(known, name) {
			continue
		}
		return "", fmt.Errorf("%q is no tool or category%s", name, suggest.Hint(name, known))
	}
	if !includes {
		return "", errors.New(`the selector includes nothing; start it with "*" or a category`)
	}
	return Selector(strings.Join(words, ",")), nil
}

// selects reports whether a clean selector picks t.
func (s Selector) selects(t tool) bool {
	for word := range strings.SplitSeq(string(s), ",") {
		if t.isNamed(word) || t.fits(word) && !t.trusted() {
			return !s.excludes(t)
		}
	}
	return false
}

func (s Selector) excludes(t tool) bool {
	for word := range strings.SplitSeq(string(s), ",") {
		if name, excluded := strings.CutPrefix(word, "-"); excluded && (t.isNamed(name) || t.fits(name)) {
			return true
		}
	}
	return false
}

// isNamed takes a category's name for the category, also if a rule set shares it.
func (t tool) isNamed(word string) bool {
	return word == t.category || word == t.name && !slices.Contains(categories, word)
}

func (t tool) fits(word string) bool {
	prefix, wild := strings.CutSuffix(word, "*")
	return wild && strings.HasPrefix(t.name, prefix)
}
