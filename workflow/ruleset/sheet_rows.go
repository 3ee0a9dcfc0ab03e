package ruleset

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/internal/core/cell"
	"github.com/fermata/fermata/internal/core/suggest"
)

// These bound what a small file of short lines under a wide heading can grow into.
const maxSheetColumns, maxSheetCells = 1000, 250_000

var formulaError = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A|#{2,})$`)

func (p *parser) sheetRows(records [][]*node) *node {
	heading := records[0]
	rows := &node{kind: listNode, position: heading[0].position, sheet: heading[0].sheet}
	if len(heading) > maxSheetColumns {
		p.errorf(heading[maxSheetColumns], "a table has at most %d columns", maxSheetColumns)
		return rows
	}
	written, seen := texts(heading), map[string]bool{}
	for _, cell := range heading {
		if p.respellHeading(cell); cell.text != "" && seen[cell.text] {
			p.errorf(cell, "the heading %q stands twice", suggest.Shorten(cell.text))
		}
		seen[cell.text], cell.hint = true, "; a column of notes needs # before its heading"
	}
	if seen["then"] && slices.ContainsFunc(heading, func(cell *node) bool { return strings.HasPrefix(cell.text, "then.") }) {
		p.errorf(rows, "the outputs are either one column headed then, or columns headed then.NAME")
	}
	if cells := len(heading) * len(records); cells > maxSheetCells {
		p.errorf(rows, "the table has %d cells, and the limit is %d", cells, maxSheetCells)
		return rows
	}
	for _, record := range records[1:] {
		if p.full() {
			break
		}
		if !slices.Equal(texts(record), written) { // a long export may repeat its heading
			rows.items = append(rows.items, p.sheetRow(heading, record))
		}
	}
	warnOfStrayText(p, rows.items)
	return rows
}

// warnOfStrayText finds the n/a or "about 5" in an output column that mostly holds numbers.
func warnOfStrayText(p *parser, rows []*node) {
	numbers, strays := map[int]int{}, map[int][]*node{}
	for _, row := range rows {
		then := row.get("then")
		for _, cell := range append([]*node{then}, then.items...) {
			switch cell.scalar.(type) {
			case json.Number:
				numbers[cell.column]++
			case string:
				if !hasHole(cell) && cell.style != yaml.DoubleQuotedStyle && !formulaError.MatchString(cell.text) {
					strays[cell.column] = append(strays[cell.column], cell)
				}
			}
		}
	}
	for column, cells := range strays {
		for _, cell := range cells {
			if numbers[column] > len(cells) {
				p.warnf(cell, `%q is text, in a column of numbers; if that is meant, write ="%[1]s"`, suggest.Shorten(cell.text))
			}
		}
	}
}

func texts(cells []*node) (texts []string) {
	for _, cell := range cells {
		texts = append(texts, cell.text)
	}
	return texts
}

// respellHeading undoes what people do to a name in a heading: Unit Price is the input unit_price.
func (p *parser) respellHeading(cell *node) {
	plain := func(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), "_") }
	m := outputHeading.FindStringSubmatch(cell.text)
	switch {
	case m != nil && strings.HasPrefix(cell.text, "then") && !strings.Contains(m[1], " "):
		cell.text = strings.TrimSuffix("then."+m[1], ".")
	case m != nil:
		cell.text = strings.TrimSuffix("then."+plain(m[1]), ".")
	case p.declared[cell.text] == nil && p.declared[plain(cell.text)] != nil:
		cell.text = plain(cell.text)
	}
	cell.scalar = cell.text
}

func (p *parser) sheetRow(heading, record []*node) *node {
	at := record[0]
	newMap := func() *node { return &node{kind: mapNode, position: at.position, sheet: at.sheet} }
	put := func(m *node, name *node, item *node) { m.keys, m.items = append(m.keys, name), append(m.items, item) }
	word := func(text string) *node {
		return &node{position: at.position, sheet: at.sheet, text: text, scalar: text}
	}
	tests, then, gives := newMap(), newMap(), false
	for i := range max(len(heading), len(record)) {
		cell := word("")
		if i < len(record) {
			cell = record[i]
		}
		if i >= len(heading) || heading[i].text == "" {
			if cell.text != "" {
				p.errorf(cell, "%q stands in a column with no heading; a value that holds the separator needs quotes", suggest.Shorten(cell.text))
			}
			continue
		}
		switch name, isOutput := strings.CutPrefix(heading[i].text, "then."); {
		case strings.HasPrefix(name, "#") && !isOutput: // notes
		case heading[i].text == "then":
			then, gives = p.sheetOutput(cell), cell.text != ""
		case isOutput:
			put(then, word(name), p.sheetOutput(cell))
			gives = gives || cell.text != ""
		case cell.text != "" && cell.text != "-":
			put(tests, heading[i], p.sheetValue(cell))
		}
	}
	if !gives {
		p.errorf(at, "this line has no output; remove it if it is a note or a total, or write null for a row that gives nothing")
	}
	row := newMap()
	put(row, word("if"), tests)
	put(row, word("then"), then)
	return row
}

// sheetOutput takes ="007", a spreadsheet's way to keep text as it is.
func (p *parser) sheetOutput(n *node) *node {
	if formula, ok := strings.CutPrefix(n.text, "="); ok {
		if text, quoted := cell.Unquote(formula); quoted {
			n.text, n.scalar, n.style = text, text, yaml.DoubleQuotedStyle
			return n
		}
	}
	return p.sheetValue(n)
}

// sheetValue gives a cell its type. In [a, b] a semicolon also parts the items.
func (p *parser) sheetValue(n *node) *node {
	items, opened := strings.CutPrefix(n.text, "[")
	items, closed := strings.CutSuffix(items, "]")
	switch {
	case n.text == "", n.text == "null":
		n.scalar = nil
	case formulaError.MatchString(n.text):
		p.errorf(n, "%s is a spreadsheet's error; mend the cell and export the file again", suggest.Shorten(n.text))
	case opened && closed && !cell.IsRange(n.text):
		list := &node{kind: listNode, position: n.position, sheet: n.sheet}
		separator := ","
		if strings.Contains(items, ";") {
			separator = ";"
		}
		for item := range strings.SplitSeq(items, separator) {
			if item = strings.TrimSpace(item); item != "" {
				value, _ := p.cellReader(n).Value(item)
				list.items = append(list.items, &node{position: n.position, sheet: n.sheet, text: item, scalar: value})
			}
		}
		return list
	default:
		n.scalar, _ = p.cellReader(n).Value(n.text)
	}
	return n
}
