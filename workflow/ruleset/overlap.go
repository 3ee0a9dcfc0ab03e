package ruleset

import (
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// maxOverlapWork bounds the pairs of cell tests that one file's search for overlaps compares.
const maxOverlapWork = 30_000_000

// warnOfOverlaps finds the rows that an earlier one hides and, where only one may hit, those that can hit together.
func (t *Table) warnOfOverlaps(p *parser) {
	if t.Aggregates() || t.Hit == "collect" {
		return
	}
	// Rows that want different values in the first column cannot clash, which keeps a long lookup table quick.
	var all, unkeyed []int
	keyed := map[string][]int{}
	for i, row := range t.Rows {
		rivals := [][]int{all}
		if key, ok := row.firstValue(); ok {
			rivals, keyed[key] = [][]int{keyed[key], unkeyed}, append(keyed[key], i)
		} else {
			unkeyed = append(unkeyed, i)
		}
		all = append(all, i)
		for _, j := range slices.Concat(rivals...) {
			if p.overlapWork += row.weight() * t.Rows[j].weight(); p.overlapWork > maxOverlapWork {
				p.warnf(row.at, "the rows from here on are too many to be searched for overlaps")
				return
			}
			if t.warnOfClash(p, i, j) {
				break
			}
		}
	}
}

func (t *Table) warnOfClash(p *parser, i, j int) bool {
	row, earlier := t.Rows[i], t.Rows[j]
	switch {
	case t.Hit == "first" && earlier.covers(row):
		p.warnf(row.at, "row %d is unreachable: row %d (line %d) matches all that it does", i+1, j+1, earlier.Line)
	case t.Hit != "first" && earlier.meets(row) && (t.Hit == "unique" || !expr.Equal(earlier.at.get("then").value(), row.at.get("then").value())):
		p.warnf(row.at, "row %d overlaps row %d (line %d), which fails the run under hit: %s", i+1, j+1, earlier.Line, t.Hit)
	default:
		return false
	}
	return true
}

func (r *Row) firstValue() (key string, single bool) {
	c := r.cell(0)
	if c == nil || len(c.anyOf) != 1 || !c.anyOf[0].isValue() {
		return "", false
	}
	return expr.Text(c.anyOf[0].value.value), true
}

func (r *Row) weight() (tests int) {
	for _, c := range r.Cells {
		tests += len(c.anyOf)
	}
	return tests + 1
}

func (r *Row) cell(column int) *Cell {
	if i := slices.IndexFunc(r.Cells, func(c Cell) bool { return c.Column == column }); i >= 0 {
		return &r.Cells[i]
	}
	return nil
}

// covers reports whether r hits whenever other does.
func (r *Row) covers(other *Row) bool {
	return !slices.ContainsFunc(r.Cells, func(mine Cell) bool {
		theirs := other.cell(mine.Column)
		return theirs == nil || slices.ContainsFunc(theirs.anyOf, func(t cellTest) bool {
			return !slices.ContainsFunc(mine.anyOf, func(m cellTest) bool { return m.covers(t) })
		})
	})
}

// meets reports whether both rows can hit, taking the columns as independent.
func (r *Row) meets(other *Row) bool {
	return !slices.ContainsFunc(r.Cells, func(mine Cell) bool {
		theirs := other.cell(mine.Column)
		return theirs != nil && !slices.ContainsFunc(theirs.anyOf, func(t cellTest) bool { return slices.ContainsFunc(mine.anyOf, t.meets) })
	})
}

func (t cellTest) isValue() bool { return t.anyBound() == nil && !t.negated }

func (t cellTest) takes(value Subject) bool {
	matches, _ := t.matches(&value)
	return matches
}

func (t cellTest) covers(other cellTest) bool {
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

func (t cellTest) meets(other cellTest) bool {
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
