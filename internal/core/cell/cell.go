// Package cell reads and matches the cells of a decision table: values, comparisons and ranges,
// with numbers and dates as people and spreadsheets write them.
package cell

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// A Cell tests the value of one of a table's Columns.
type Cell struct {
	Column int
	anyOf  []test
}

// A test is a value to equal, or not to, or else a range.
type test struct {
	value   Subject
	negated bool
	// loose lets a spreadsheet's 12345 or TRUE also equal text that is spelled so.
	loose     bool
	low, high *bound
}

// A Subject is a column's value, read once in each way that cells compare it.
type Subject struct {
	value any
	// ordered is as a bound holds it, and spelled is the number or boolean that text spells. Either may be nil.
	ordered, spelled any
}

// NewSubject prepares a value for [Cell.Matches].
func NewSubject(value any) *Subject {
	s := &Subject{value: value, ordered: ordered(value)}
	if text, isText := value.(string); isText {
		s.spelled, _ = literal(text, '.')
	}
	return s
}

// A bound is a json.Number or a time.Time.
type bound struct {
	at       any
	included bool
}

var (
	comparisonCell = regexp.MustCompile(`^(>=|<=|≥|≤|!=|<>|==|=|>|<)\s*(\S.*)$`)
	rangeCell      = regexp.MustCompile(`^([\[(\]])\s*(\S.*?)\s*\.\.\s*(\S.*?)\s*([\])\[])$`)
)

// A Reader reads the text of one cell.
type Reader struct {
	// Spelling is that of the cell's spreadsheet, or nil outside one.
	Spelling *Spelling
	// Errorf is told of each mistake. Reading goes on with what it can.
	Errorf func(format string, args ...any)
}

// Add makes the cell match one more item: a scalar, which as text may be a comparison or a range.
func (c *Cell) Add(r Reader, scalar any) { c.anyOf = append(c.anyOf, r.test(scalar)) }

// OnlyRulesOut reports whether every item of the cell is a value not to equal.
func (c Cell) OnlyRulesOut() bool {
	return !slices.ContainsFunc(c.anyOf, func(t test) bool { return !t.negated })
}

// IsRange reports whether text is written as a range, as in [1..5).
func IsRange(text string) bool { return rangeCell.MatchString(text) }

func (r Reader) test(scalar any) test {
	text, isText := scalar.(string)
	if !isText {
		return r.equalTo(scalar)
	}
	if m := rangeCell.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		t := test{low: r.bound(m[2], m[1] == "["), high: r.bound(m[3], m[4] == "]")}
		order, ok := compareBounds(t.low.at, t.high.at)
		if t.low.at != nil && t.high.at != nil && (!ok || order > 0 || order == 0 && !t.holds(t.low.at)) {
			r.Errorf("the range %q holds nothing", suggest.Shorten(text))
		}
		return t
	}
	m := comparisonCell.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return r.equalTo(text)
	}
	switch operator := m[1]; operator {
	case ">", ">=", "≥":
		return test{low: r.bound(m[2], operator != ">")}
	case "<", "<=", "≤":
		return test{high: r.bound(m[2], operator != "<")}
	default:
		value, _ := r.operand(m[2])
		t := r.equalTo(value)
		t.negated = operator == "!=" || operator == "<>"
		return t
	}
}

func (r Reader) equalTo(value any) test {
	return test{value: Subject{value: value, ordered: ordered(value)}, loose: r.Spelling != nil}
}

// operand reads what follows an operator. Quotes keep it text.
func (r Reader) operand(text string) (_ any, ok bool) {
	if inner, quoted := Unquote(text); quoted {
		return inner, true
	}
	if text == "null" {
		return nil, true
	}
	return r.Value(text)
}

// Unquote takes off a pair of single or double quotes.
func Unquote(text string) (inner string, quoted bool) {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last], true
	}
	return text, false
}

func (r Reader) bound(text string, included bool) *bound {
	value, ok := r.operand(text)
	b := &bound{ordered(value), included}
	if b.at == nil && ok {
		r.Errorf("%q is not a number or a date such as 2027-01-31; to match the text itself, write == before it", suggest.Shorten(text))
	}
	return b
}

// ordered gives a value as a bound holds it, or nil if it has no order.
func ordered(value any) any {
	if text, ok := value.(string); ok && len(text) >= len(time.DateOnly) {
		if t, err := expr.ParseTime(text); err == nil {
			return t
		}
	}
	if number, ok := value.(json.Number); ok {
		return number
	}
	return nil
}

func compareBounds(a, b any) (order int, fits bool) {
	switch a := a.(type) {
	case json.Number:
		if b, ok := b.(json.Number); ok {
			return expr.Compare(a, b), true
		}
	case time.Time:
		if b, ok := b.(time.Time); ok {
			return a.Compare(b), true
		}
	}
	return 0, false
}

// holds reports whether an ordered value lies in the range.
func (t test) holds(value any) bool {
	within := func(b *bound, side int) bool {
		if b == nil {
			return true
		}
		order, ok := compareBounds(value, b.at)
		return ok && (order == side || order == 0 && b.included)
	}
	return within(t.low, 1) && within(t.high, -1)
}

func (t test) anyBound() *bound {
	if t.low != nil {
		return t.low
	}
	return t.high
}

func (t test) matches(s *Subject) (matches, fits bool) {
	b := t.anyBound()
	if b == nil {
		return t.equals(s) != t.negated, true
	}
	_, fits = compareBounds(s.ordered, b.at)
	return t.holds(s.ordered), fits
}

// equals relies on a cell's value being a scalar, and on a number having one spelling.
func (t test) equals(s *Subject) bool {
	if order, ok := compareBounds(s.ordered, t.value.ordered); ok {
		return order == 0
	}
	return t.value.value == s.value || t.loose && s.spelled != nil && t.value.value == s.spelled
}

// Matches fails, as an expression would, if the value cannot be compared with a range.
func (c Cell) Matches(s *Subject) (_ bool, err error) {
	for _, t := range c.anyOf {
		switch matches, fits := t.matches(s); {
		case matches:
			return true, nil
		case !fits:
			err = fmt.Errorf("%s cannot be compared with the cell's range", expr.TypeName(s.value))
		}
	}
	return false, err
}

// Misfits warns of each value that an input's field rules out, which is mostly a slip of the pen.
func (c Cell) Misfits(f *forms.Field, warnf func(format string, args ...any)) {
	for _, t := range c.anyOf {
		if t.anyBound() != nil || t.value.value == nil {
			continue
		}
		_, isText := t.value.value.(string)
		shown := suggest.Shorten(expr.Text(t.value.value))
		switch {
		case len(f.Options) > 0 && !slices.ContainsFunc(f.Options, func(o any) bool { return t.equals(NewSubject(o)) }):
			warnf("%q is not among the options of %s", shown, f.Name)
		case isText && f.Type == forms.Boolean:
			warnf("%s is true or false, never the text %q", f.Name, shown)
		case isText && (f.Type == forms.Number || f.Type == forms.Integer):
			warnf("%s is a number, never the text %q; a range reads [1..5]", f.Name, shown)
		case t.value.ordered == nil && (f.Type == forms.Date || f.Type == forms.DateTime):
			warnf("%s is a date such as 2027-01-31, never %q", f.Name, shown)
		}
	}
}
