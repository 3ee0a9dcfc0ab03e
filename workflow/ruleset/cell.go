package ruleset

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
)

// A Cell tests the value of one of a table's Columns.
type Cell struct {
	Column int
	anyOf  []cellTest
}

// A cellTest is a value to equal, or not to, or else a range.
type cellTest struct {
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

func (p *parser) cell(column int, n *node) Cell {
	c := Cell{Column: column}
	for _, item := range oneOrMany(n) {
		switch {
		case item.kind == refusedNode:
		case item.kind != scalarNode:
			p.mismatchOf(item, "a cell", "a value, a list of values, a comparison or a range")
		case hasHole(item):
			p.errorf(item, "a cell holds no {{ hole }}; put the expression in the key, as in {amount > limit: true}")
		default:
			c.anyOf = append(c.anyOf, p.cellTest(item))
		}
	}
	if len(c.anyOf) > 1 && !slices.ContainsFunc(c.anyOf, func(t cellTest) bool { return !t.negated }) {
		p.errorf(n, "a list matches if any item does, so this one matches all; to rule several values out, give them an earlier row")
	}
	return c
}

func (p *parser) cellTest(n *node) cellTest {
	text, isText := n.scalar.(string)
	if !isText {
		return equalTo(n, n.scalar)
	}
	if m := rangeCell.FindStringSubmatch(strings.TrimSpace(text)); m != nil {
		t := cellTest{low: p.bound(n, m[2], m[1] == "["), high: p.bound(n, m[3], m[4] == "]")}
		if order, ok := compareBounds(t.low.at, t.high.at); t.low.at != nil && t.high.at != nil && (!ok || order > 0 || order == 0 && !t.holds(t.low.at)) {
			p.errorf(n, "the range %q holds nothing", shorten(text))
		}
		return t
	}
	m := comparisonCell.FindStringSubmatch(strings.TrimSpace(text))
	if m == nil {
		return equalTo(n, text)
	}
	switch operator := m[1]; operator {
	case ">", ">=", "≥":
		return cellTest{low: p.bound(n, m[2], operator != ">")}
	case "<", "<=", "≤":
		return cellTest{high: p.bound(n, m[2], operator != "<")}
	default:
		t := equalTo(n, p.operand(n, m[2]))
		t.negated = operator == "!=" || operator == "<>"
		return t
	}
}

func equalTo(n *node, value any) cellTest {
	return cellTest{value: Subject{value: value, ordered: ordered(value)}, loose: n.sheet != nil}
}

// operand reads what follows an operator. Quotes keep it text.
func (p *parser) operand(n *node, text string) any {
	if inner, quoted := unquote(text); quoted {
		return inner
	}
	if text == "null" {
		return nil
	}
	return p.typed(n, text)
}

func unquote(text string) (inner string, quoted bool) {
	if last := len(text) - 1; last > 0 && text[0] == text[last] && (text[0] == '"' || text[0] == '\'') {
		return text[1:last], true
	}
	return text, false
}

func (p *parser) bound(n *node, text string, included bool) *bound {
	before := p.errors
	b := &bound{ordered(p.operand(n, text)), included}
	if b.at == nil && p.errors == before {
		p.errorf(n, "%q is not a number or a date such as 2027-01-31; to match the text itself, write == before it", shorten(text))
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
func (t cellTest) holds(value any) bool {
	within := func(b *bound, side int) bool {
		if b == nil {
			return true
		}
		order, ok := compareBounds(value, b.at)
		return ok && (order == side || order == 0 && b.included)
	}
	return within(t.low, 1) && within(t.high, -1)
}

func (t cellTest) anyBound() *bound {
	if t.low != nil {
		return t.low
	}
	return t.high
}

func (t cellTest) matches(s *Subject) (matches, fits bool) {
	b := t.anyBound()
	if b == nil {
		return t.equals(s) != t.negated, true
	}
	_, fits = compareBounds(s.ordered, b.at)
	return t.holds(s.ordered), fits
}

// equals relies on a cell's value being a scalar, and on a number having one spelling.
func (t cellTest) equals(s *Subject) bool {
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
