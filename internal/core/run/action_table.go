package run

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/fermata/fermata/internal/core/cell"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineInstantAction((*decision).table)
	defineEvent[*TableHit]("rule.hit", Wording{look.Info, look.Check, "The table of *{rule}* was consulted", "Matching rows: {rows}"})
}

const codeOverlap = "overlapping_rows"

// aggregators work on the list named hits.
var aggregators = func() map[string]*expr.Expr {
	compiled := map[string]*expr.Expr{}
	for _, name := range []string{"sum", "min", "max"} {
		compiled[name], _ = expr.Compile(name + "(hits)")
	}
	return compiled
}()

func (d *decision) table(a *ruleset.Action, t *ruleset.Table) error {
	e := &TableHit{Place: d.place(), Rule: a.Rule.Name, At: a.Path, Rows: []int{}}
	s := d.scope()
	s.reads = &e.Read
	columns := make([]*cell.Subject, len(t.Columns))
	results, masks := []any{}, []*expr.Mask{}
	for i, row := range t.Rows {
		hit, err := d.hits(t, row, s, columns)
		if err != nil {
			return fmt.Errorf("row %d of the table: %w", i+1, err)
		}
		if !hit {
			continue
		}
		var result expr.Marked
		if t.Hit != "count" {
			if result, err = d.value(row.Then); err != nil {
				return err
			}
		}
		if len(results) > 0 && (t.Hit == "unique" || t.Hit == "any" && !expr.Equal(result.Value, results[0])) {
			return failf(codeOverlap, "rows %d and %d of the table both match, which hit: %s forbids", e.Rows[0], i+1, t.Hit)
		}
		e.Rows, results, masks = append(e.Rows, i+1), append(results, result.Value), append(masks, result.Mask)
		if t.Hit == "first" {
			break
		}
	}
	result, err := d.combine(t, results)
	if err != nil {
		return err
	}
	d.bytes += 6 * len(e.Rows)
	d.emit(e)
	return d.write(t.Into, expr.Marked{Value: result, Mask: maskOfHits(t, masks)})
}

func maskOfHits(t *ruleset.Table, masks []*expr.Mask) *expr.Mask {
	switch all := expr.ListMask(masks); {
	case all == nil, t.Hit == "collect":
		return all
	case t.Aggregates():
		return expr.Whole
	}
	return masks[0]
}

// hits evaluates a column only when a cell needs it, and then only once.
func (d *decision) hits(t *ruleset.Table, row *ruleset.Row, s *scope, columns []*cell.Subject) (bool, error) {
	for _, c := range row.Cells {
		column := t.Columns[c.Column]
		if columns[c.Column] == nil {
			value, err := column.Eval(&d.budget, s)
			if err != nil {
				return false, err
			}
			columns[c.Column] = cell.NewSubject(value)
		}
		if matches, err := c.Matches(columns[c.Column]); err != nil {
			return false, fmt.Errorf("%s: %w", column.Source(), err)
		} else if !matches {
			return false, nil
		}
	}
	return true, nil
}

func (d *decision) combine(t *ruleset.Table, results []any) (any, error) {
	switch {
	case t.Hit == "collect":
		return results, nil
	case t.Hit == "count":
		return json.Number(strconv.Itoa(len(results))), nil
	case len(results) == 0 && t.Hit != "sum":
		return nil, nil
	case !t.Aggregates():
		return results[0], nil
	}
	numbers := slices.Clone(results)
	for i, result := range results {
		if members, isMap := result.(map[string]any); isMap && len(members) == 1 {
			for _, only := range members {
				numbers[i] = only
			}
		}
	}
	return aggregators[t.Hit].Eval(&d.budget, expr.Values{"hits": numbers})
}

// TableHit records the rows of a table that hit, counted from 1, and the keys that its columns read.
type TableHit struct {
	Place
	Rule string   `json:"rule" show:"all"`
	At   string   `json:"at"`
	Rows []int    `json:"rows" show:"all"`
	Read []string `json:"read,omitempty" show:"all"`
}

func (*TableHit) apply(*State, time.Time) {}
