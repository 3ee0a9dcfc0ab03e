package ruleset

import (
	"slices"

	"github.com/fermata/fermata/internal/core/cell"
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
	case t.Hit != "first" && earlier.meets(row) &&
		(t.Hit == "unique" || !expr.Equal(earlier.at.Get("then").Value(), row.at.Get("then").Value())):
		p.warnf(row.at, "row %d overlaps row %d (line %d), which fails the run under hit: %s", i+1, j+1, earlier.Line, t.Hit)
	default:
		return false
	}
	return true
}

func (r *Row) firstValue() (key string, single bool) {
	if c := r.cell(0); c != nil {
		return c.OnlyValue()
	}
	return "", false
}

func (r *Row) weight() (tests int) {
	for _, c := range r.Cells {
		tests += c.Len()
	}
	return tests + 1
}

func (r *Row) cell(column int) *cell.Cell {
	if i := slices.IndexFunc(r.Cells, func(c cell.Cell) bool { return c.Column == column }); i >= 0 {
		return &r.Cells[i]
	}
	return nil
}

// covers reports whether r hits whenever other does.
func (r *Row) covers(other *Row) bool {
	return !slices.ContainsFunc(r.Cells, func(mine cell.Cell) bool {
		theirs := other.cell(mine.Column)
		return theirs == nil || !mine.Covers(*theirs)
	})
}

// meets reports whether both rows can hit, taking the columns as independent.
func (r *Row) meets(other *Row) bool {
	return !slices.ContainsFunc(r.Cells, func(mine cell.Cell) bool {
		theirs := other.cell(mine.Column)
		return theirs != nil && !mine.Meets(*theirs)
	})
}
