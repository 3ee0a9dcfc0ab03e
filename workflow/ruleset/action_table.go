package ruleset

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/fermata/fermata/forms"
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
	Cells []Cell
	Then  *expr.Template

	at *node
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
		optional("hit", &t.Hit, choice("first", "unique", "any", "collect", "sum", "min", "max", "count"), "Which rows count. The default is first."),
		required("into", &t.Into, openKey, "The key for the result."),
		{name: "rows", doc: "The rows, in order.", schema: listOf(shape[any]{schema: rowSchema}).schema, read: t.readRows},
		{name: "csv", doc: "A spreadsheet export beside this file that holds the rows.", schema: typed("string"), read: t.readCSV},
	}
}).check(func(p *parser, n *node, t *Table) {
	switch {
	case (n.key("rows") == nil) == (n.key("csv") == nil):
		p.errorf(n, "table needs either rows or csv")
	case len(t.Rows) == 0:
		p.errorf(n, "the table has no rows")
	default:
		t.warnOfOverlaps(p)
	}
})

func (t *Table) readRows(p *parser, n *node) {
	if !p.isList(n) {
		return
	}
	if t.File = p.file; n.sheet != nil {
		t.File = n.sheet.file
	}
	columns := map[string]int{}
	for _, item := range n.items {
		row := &Row{Line: item.line, at: item}
		then := optional("then", &row.Then, anyTemplate, "")
		then.required = t.Hit != "count"
		cells := key{name: "if", read: func(p *parser, n *node) {
			if p.isMap(n, "if") {
				for i, column := range n.keys {
					cell := p.cell(t.column(p, column, columns), n.items[i])
					warnOfMisfit(p, p.set.input[column.text], n.items[i], cell)
					row.Cells = append(row.Cells, cell)
				}
			}
		}}
		if (table{cells, then}).read(p, item, "a row") && row.Then != nil && t.Aggregates() && t.Hit != "count" {
			checkAddend(p, t.Hit, item.get("then"))
		}
		t.Rows = append(t.Rows, row)
	}
}

// column compiles each expression once.
func (t *Table) column(p *parser, n *node, known map[string]int) int {
	if _, ok := known[n.text]; !ok {
		known[n.text], t.Columns = len(t.Columns), append(t.Columns, p.expression(n))
	}
	return known[n.text]
}

// warnOfMisfit finds a value that an input's field rules out, which is mostly a slip of the pen.
func warnOfMisfit(p *parser, f *forms.Field, at *node, c Cell) {
	for _, t := range c.anyOf {
		if f == nil || t.anyBound() != nil || t.value.value == nil {
			continue
		}
		_, isText := t.value.value.(string)
		shown := shorten(expr.Text(t.value.value))
		switch {
		case len(f.Options) > 0 && !slices.ContainsFunc(f.Options, func(o any) bool { return t.equals(NewSubject(o)) }):
			p.warnf(at, "%q is not among the options of %s", shown, f.Name)
		case isText && f.Type == forms.Boolean:
			p.warnf(at, "%s is true or false, never the text %q", f.Name, shown)
		case isText && (f.Type == forms.Number || f.Type == forms.Integer):
			p.warnf(at, "%s is a number, never the text %q; a range reads [1..5]", f.Name, shown)
		case t.value.ordered == nil && (f.Type == forms.Date || f.Type == forms.DateTime):
			p.warnf(at, "%s is a date such as 2027-01-31, never %q", f.Name, shown)
		}
	}
}

func checkAddend(p *parser, hit string, then *node) {
	if then.kind == mapNode && len(then.items) == 1 {
		then = then.items[0]
	}
	if _, isNumber := then.scalar.(json.Number); !isNumber && !hasHole(then) {
		p.errorf(then, "with hit: %s, then must be one number, or a map that holds one", hit)
	}
}
