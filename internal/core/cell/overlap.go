package cell

import (
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// Covers reports whether c matches all that other does.
func (c Cell) Covers(other Cell) bool {
	return !slices.ContainsFunc(other.anyOf, func(theirs test) bool {
		return !slices.ContainsFunc(c.anyOf, func(mine test) bool { return mine.covers(theirs) })
	})
}

// Meets reports whether some value matches both cells.
func (c Cell) Meets(other Cell) bool {
	return slices.ContainsFunc(other.anyOf, func(theirs test) bool { return slices.ContainsFunc(c.anyOf, theirs.meets) })
}

// Len is the number of values and ranges in the cell.
func (c Cell) Len() int { return len(c.anyOf) }

// OnlyValue gives the text of the cell's value, if it is one value and no more.
func (c Cell) OnlyValue() (text string, ok bool) {
	if len(c.anyOf) != 1 || !c.anyOf[0].isValue() {
		return "", false
	}
	return expr.Text(c.anyOf[0].value.value), true
}

func (t test) isValue() bool { return t.anyBound() == nil && !t.negated }

func (t test) takes(value Subject) bool {
	matches, _ := t.matches(&value)
	return matches
}

func (t test) covers(other test) bool {
	switch {
	case other.isValue():
		return t.takes(other.value)
	case t.negated:
		return !other.takes(t.value)
	case t.isValue(), other.negated:
		return false
	}
	reaches := func(mine, theirs *bound, side int) bool {
		if mine == nil || theirs == nil {
			return mine == nil
		}
		order, ok := compareBounds(mine.at, theirs.at)
		return ok && (order == side || order == 0 && (mine.included || !theirs.included))
	}
	return reaches(t.low, other.low, -1) && reaches(t.high, other.high, 1)
}

func (t test) meets(other test) bool {
	switch {
	case t.isValue():
		return other.takes(t.value)
	case other.isValue():
		return t.takes(other.value)
	case t.negated, other.negated:
		return true
	}
	below := func(low, high *bound) bool {
		if low == nil || high == nil {
			return true
		}
		order, ok := compareBounds(low.at, high.at)
		return ok && (order < 0 || order == 0 && low.included && high.included)
	}
	return below(t.low, other.high) && below(other.low, t.high)
}
