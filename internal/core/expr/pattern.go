package expr

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"regexp/syntax"
	"runtime"
	"strings"
	"sync"
	"weak"
)

const (
	// maxPattern bounds a pattern's length, also with its repetitions written out.
	maxPattern = 10_000
	// shortText is the longest text that is matched without watching the context.
	shortText = 512
)

// ErrPatternSize refuses a pattern that is past the limit.
var ErrPatternSize = fmt.Errorf("a pattern can have at most %d parts, counting repetitions", maxPattern)

// A Pattern is a regular expression that has been read, and is compiled at its first use.
type Pattern struct {
	source string
	// parts counts repetitions as written out, and ranges are those of its character classes.
	parts, ranges int
	compiled      func() *regexp.Regexp
}

// patterns holds each one that is in use, as a weak pointer by its source.
var patterns sync.Map

// ParsePattern reads an RE2 pattern. Equal texts give the same Pattern. A failure is a *[syntax.Error].
func ParsePattern(source string) (*Pattern, error) {
	if known, ok := patterns.Load(source); ok {
		if p := known.(weak.Pointer[Pattern]).Value(); p != nil {
			return p, nil
		}
	}
	source = strings.Clone(source) // it may be part of a long text
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return nil, err
	}
	p := &Pattern{source, patternSize(tree), classRanges(tree), sync.OnceValue(func() *regexp.Regexp { return compileLean(source) })}
	pointer := weak.Make(p)
	patterns.Store(source, pointer)
	runtime.AddCleanup(p, func(source string) { patterns.CompareAndDelete(source, pointer) }, source)
	return p, nil
}

// compileLean keeps package regexp from building its one-pass matcher, which it tries for a pattern that
// begins with an anchor. That copies a class for each repetition: 10 MiB for ^\pL{1,255}$, in place of 30 KiB.
func compileLean(source string) *regexp.Regexp {
	if strings.Contains(source, "^") || strings.Contains(source, `\A`) {
		if re, err := regexp.Compile("(?:)" + source); err == nil {
			return re
		}
	}
	return regexp.MustCompile(source) // it has been parsed
}

// Regexp returns the compiled pattern.
func (p *Pattern) Regexp() *regexp.Regexp { return p.compiled() }

// Source is the pattern as written.
func (p *Pattern) Source() string { return p.source }

// Size is in proportion to the compiled pattern's memory: its parts, and one for each ten ranges of characters.
func (p *Pattern) Size() int { return p.parts + p.ranges/10 }

// CheckPattern refuses a pattern that is malformed or past the limit. Its errors do not quote the pattern.
func CheckPattern(source string) (*Pattern, error) {
	if len(source) > maxPattern {
		return nil, ErrPatternSize
	}
	p, err := ParsePattern(source)
	if problem, ok := errors.AsType[*syntax.Error](err); ok {
		return nil, fmt.Errorf("not a regular expression (RE2): %s", problem.Code)
	}
	if err == nil && p.parts > maxPattern {
		return nil, ErrPatternSize
	}
	return p, err
}

func compilePattern(v any) (any, error) { return CheckPattern(v.(string)) }

func classRanges(re *syntax.Regexp) (ranges int) {
	if re.Op == syntax.OpCharClass {
		ranges = len(re.Rune) / 2
	}
	for _, sub := range re.Sub {
		ranges += classRanges(sub)
	}
	return ranges
}

func patternSize(re *syntax.Regexp) int {
	size := 1
	if re.Op == syntax.OpLiteral {
		size = len(re.Rune)
	}
	for _, sub := range re.Sub {
		size += patternSize(sub)
	}
	return size * max(re.Min, re.Max, 1)
}

func matches(ev *evaluation, args []any) (any, error) {
	text, pattern := args[0].(string), args[1].(*Pattern).Regexp()
	if len(text) <= shortText {
		return pattern.MatchString(text), nil
	}
	return pattern.MatchReader(&watchedText{ev, strings.NewReader(text)}), ev.halted
}

// watchedText ends when the evaluation halts.
type watchedText struct {
	ev   *evaluation
	text *strings.Reader
}

func (w *watchedText) ReadRune() (rune, int, error) {
	if !w.ev.alive() {
		return 0, 0, io.EOF
	}
	return w.text.ReadRune()
}
