package ruleset

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fermata/fermata/internal/core/cell"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(tableStep, actionKind{
		name: "table", order: 90,
		doc: "Look values up in a decision table.",
	})
}

// A Table is a decision table.
type Table struct {
	// Hit is first, unique, any, collect, sum, min, max or count.
	Hit, Into string
	// Columns are the distinct expressions that the rows test.
	Columns []*expr.Expr
	Rows    []*Row
	// File is the one that the rows' lines are in: the rule set's, or a CSV file.
	File string
}

// A Row hits when all its cells match.
type Row struct {
	Line  int
	Cells []cell.Cell
	Then  *expr.Template

	at *document.Node
}

// Aggregates reports whether into gets one number.
func (t *Table) Aggregates() bool {
	return slices.Contains([]string{"sum", "min", "max", "count"}, t.Hit)
}

func (t *Table) resultKey() string { return t.Into }

func (t *Table) conditions() []*expr.Expr { return t.Columns }

func (t *Table) writes() (writes []write) {
	for _, row := range t.Rows {
		writes = append(writes, writesInto(t.Into, row.Then)...)
	}
	return writes
}

func (t *Table) summary() Summary {
	rows := fmt.Sprint(len(t.Rows), " rows")
	if len(t.Rows) == 1 {
		rows = "1 row"
	}
	return Summary{Icon: look.Grid, Detail: rows + " into " + t.Into}
}

var tableStep = record("table", func(t *Table) table {
	t.Hit = "first"
	rowSchema := table{
		{name: "if", doc: "Expressions, each with a value, a list, a comparison or a range.", schema: typed("object")},
		{name: "then", doc: "What the row gives.", schema: anyTemplate.schema},
	}.schema
	return table{
		optional("hit", &t.Hit, choice("first", "unique", "any", "collect", "sum", "min", "max", "count"),
			"Which rows count. The default is first."),
		required("into", &t.Into, openKey, "The key for the result."),
		{name: "rows", doc: "The rows, in order.", schema: listOf(shape[any]{schema: rowSchema}).schema, read: t.readRows},
		{name: "csv", doc: "A spreadsheet export beside this file that holds the rows.", schema: typed("string"), read: t.readCSV},
	}
}).check(func(p *parser, n *document.Node, t *Table) {
	switch {
	case (n.Key("rows") == nil) == (n.Key("csv") == nil):
		p.errorf(n, "table needs either rows or csv")
	case len(t.Rows) == 0:
		p.errorf(n, "the table has no rows")
	default:
		t.warnOfOverlaps(p)
	}
})

func (t *Table) readRows(p *parser, n *document.Node) {
	if !p.isList(n) {
		return
	}
	if t.File = p.file; n.Sheet != nil {
		t.File = n.Sheet.File
	}
	columns := map[string]int{}
	for _, item := range n.Items {
		row := &Row{Line: item.Line, at: item}
		then := optional("then", &row.Then, anyTemplate, "")
		then.required = t.Hit != "count"
		cells := key{name: "if", read: func(p *parser, n *document.Node) {
			if p.isMap(n, "if") {
				for i, column := range n.Keys {
					c := p.cell(t.column(p, column, columns), n.Items[i])
					if input := p.set.input[column.Text]; input != nil {
						c.Misfits(input, func(format string, args ...any) { p.warnf(n.Items[i], format, args...) })
					}
					row.Cells = append(row.Cells, c)
				}
			}
		}}
		if (table{cells, then}).read(p, item, "a row") && row.Then != nil && t.Aggregates() && t.Hit != "count" {
			checkAddend(p, t.Hit, item.Get("then"))
		}
		t.Rows = append(t.Rows, row)
	}
}

// column compiles each expression once.
func (t *Table) column(p *parser, n *document.Node, known map[string]int) int {
	if _, ok := known[n.Text]; !ok {
		known[n.Text], t.Columns = len(t.Columns), append(t.Columns, p.expression(n))
	}
	return known[n.Text]
}

func (p *parser) cell(column int, n *document.Node) cell.Cell {
	c := cell.Cell{Column: column}
	for _, item := range oneOrMany(n) {
		switch {
		case item.Kind == document.Refused:
		case item.Kind != document.Scalar:
			p.mismatchOf(item, "a cell", "a value, a list of values, a comparison or a range")
		case hasHole(item):
			p.errorf(item, "a cell holds no {{ hole }}; put the expression in the key, as in {amount > limit: true}")
		default:
			c.Add(p.cellReader(item), item.Scalar)
		}
	}
	if c.Len() > 1 && c.OnlyRulesOut() {
		p.errorf(n, "a list matches if any item does, so this one matches all; to rule several values out, give them an earlier row")
	}
	return c
}

func (p *parser) cellReader(n *document.Node) cell.Reader {
	r := cell.Reader{Errorf: func(format string, args ...any) { p.errorf(n, format, args...) }}
	if n.Sheet != nil {
		r.Spelling = &n.Sheet.Spelling
	}
	return r
}

func checkAddend(p *parser, hit string, then *document.Node) {
	if then.Kind == document.Map && len(then.Items) == 1 {
		then = then.Items[0]
	}
	if _, isNumber := then.Scalar.(json.Number); !isNumber && !hasHole(then) {
		p.errorf(then, "with hit: %s, then must be one number, or a map that holds one", hit)
	}
}
