package ruleset

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fermata/fermata/internal/core/cell"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/suggest"
)

var (
	// separatorLine is how Excel is told the separator.
	separatorLine = regexp.MustCompile(`\A"?sep=(.)"?\n`)
	outputHeading = regexp.MustCompile(`(?i)^then(?:\s*\.\s*(\S.*))?$`)
)

// readCSV turns the file into the nodes that rows would have held. They become
// part of the document, so the version follows the cells and not their spelling.
func (t *Table) readCSV(p *parser, n *document.Node) {
	name, ok := p.text(n)
	if !ok {
		return
	}
	file, found := p.given.sheet(name)
	if !found {
		p.errorf(n, "the file %q is missing: it must lie in or below this file's folder, and be published with it", suggest.Shorten(name))
		return
	}
	if !slices.ContainsFunc(p.set.Sheets, func(f File) bool { return f.Path == name }) {
		p.set.Sheets = append(p.set.Sheets, File{Path: name, Content: bytes.Clone(file.Content)})
	}
	records := p.readSheet(file)
	if records == nil {
		return
	}
	records[0][0].Sheet.Spelling.Learn(texts(slices.Concat(records[1:]...)))
	rows := p.sheetRows(records)
	t.readRows(p, rows)
	n.Content = rows
}

// readSheet returns the heading, then the records under it that are not blank. It is nil after a problem.
func (p *parser) readSheet(file File) [][]*document.Node {
	start := &document.Node{Position: document.Start, Sheet: &document.Sheet{File: file.Path}}
	if size := len(file.Content); p.sheetBytes+size > maxSheetBytes {
		p.errorf(start, "a rule set's CSV files have at most %d KiB in all", maxSheetBytes>>10)
		return nil
	}
	p.sheetBytes += len(file.Content)
	decoded, ok := decodeSheet(file.Content)
	if !ok {
		p.errorf(start, `the file is not UTF-8 text; save it as "CSV UTF-8"`)
		return nil
	}
	text, separators := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(decoded)), ",;\t|"
	if m := separatorLine.FindStringSubmatch(text); m != nil {
		text, separators = text[len(m[0])-1:], m[1]
	}
	// The separator is the one under which some line has an output's heading in a cell of its own.
	var best [][]*document.Node
	var failure *csv.ParseError
	for _, separator := range separators {
		records, err := splitSheet(text, &document.Sheet{File: file.Path, Spelling: cell.Spelling{Separator: separator}})
		if len(records) > 0 && (best == nil || len(records[0]) > len(best[0])) {
			best = records
			failure, _ = errors.AsType[*csv.ParseError](err)
		}
	}
	switch {
	case best == nil:
		p.errorf(start, "no line has a heading such as then.discount, which marks an output column")
	case failure != nil:
		p.errorf(&document.Node{Position: document.Position{Line: failure.StartLine, Column: 1}, Sheet: start.Sheet},
			`a quote is out of place or never closed; a cell that holds one is written "5"" pipe"`)
		return nil
	}
	return best
}

func decodeSheet(content []byte) (text []byte, ok bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	return text, err == nil && utf8.Valid(text) && !bytes.ContainsRune(text, 0)
}

func splitSheet(text string, s *document.Sheet) (records [][]*document.Node, _ error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = s.Spelling.Separator, -1, s.Spelling.Separator != '\t'
	for {
		fields, err := r.Read()
		if errors.Is(err, io.EOF) {
			return records, nil
		}
		if _, ofOneLine := errors.AsType[*csv.ParseError](err); ofOneLine && records == nil {
			continue // a title may hold anything
		}
		if err != nil {
			return records, err
		}
		line, _ := r.FieldPos(0)
		var cells []*document.Node
		for i, field := range fields {
			field = strings.TrimSpace(field)
			at := document.Position{Line: line, Column: i + 1}
			cells = append(cells, &document.Node{Position: at, Sheet: s, Text: field, Scalar: field})
		}
		isNote := strings.HasPrefix(cells[0].Text, "# ") &&
			!slices.ContainsFunc(cells[1:], func(c *document.Node) bool { return c.Text != "" })
		if !isNote && slices.ContainsFunc(cells, func(c *document.Node) bool {
			return c.Text != "" && (records != nil || outputHeading.MatchString(c.Text))
		}) {
			records = append(records, cells)
		}
	}
}

// These bound what a small file of short lines under a wide heading can grow into.
const maxSheetColumns, maxSheetCells = 1000, 250_000

var formulaError = regexp.MustCompile(`^#([A-Z/0]+[!?]|N/A|#{2,})$`)

func (p *parser) sheetRows(records [][]*document.Node) *document.Node {
	heading := records[0]
	rows := &document.Node{Kind: document.List, Position: heading[0].Position, Sheet: heading[0].Sheet}
	if len(heading) > maxSheetColumns {
		p.errorf(heading[maxSheetColumns], "a table has at most %d columns", maxSheetColumns)
		return rows
	}
	written, seen := texts(heading), map[string]bool{}
	for _, cell := range heading {
		if p.respellHeading(cell); cell.Text != "" && seen[cell.Text] {
			p.errorf(cell, "the heading %q stands twice", suggest.Shorten(cell.Text))
		}
		seen[cell.Text], cell.Hint = true, "; a column of notes needs # before its heading"
	}
	if seen["then"] && slices.ContainsFunc(heading, func(cell *document.Node) bool { return strings.HasPrefix(cell.Text, "then.") }) {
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
			rows.Items = append(rows.Items, p.sheetRow(heading, record))
		}
	}
	warnOfStrayText(p, rows.Items)
	return rows
}

// warnOfStrayText finds the n/a or "about 5" in an output column that mostly holds numbers.
func warnOfStrayText(p *parser, rows []*document.Node) {
	numbers, strays := map[int]int{}, map[int][]*document.Node{}
	for _, row := range rows {
		then := row.Get("then")
		for _, cell := range append([]*document.Node{then}, then.Items...) {
			switch cell.Scalar.(type) {
			case json.Number:
				numbers[cell.Column]++
			case string:
				if !hasHole(cell) && cell.Style != yaml.DoubleQuotedStyle && !formulaError.MatchString(cell.Text) {
					strays[cell.Column] = append(strays[cell.Column], cell)
				}
			}
		}
	}
	for column, cells := range strays {
		for _, cell := range cells {
			if numbers[column] > len(cells) {
				p.warnf(cell, `%q is text, in a column of numbers; if that is meant, write ="%[1]s"`, suggest.Shorten(cell.Text))
			}
		}
	}
}

func texts(cells []*document.Node) (texts []string) {
	for _, cell := range cells {
		texts = append(texts, cell.Text)
	}
	return texts
}

// respellHeading undoes what people do to a name in a heading: Unit Price is the input unit_price.
func (p *parser) respellHeading(cell *document.Node) {
	plain := func(text string) string { return strings.Join(strings.Fields(strings.ToLower(text)), "_") }
	m := outputHeading.FindStringSubmatch(cell.Text)
	switch {
	case m != nil && strings.HasPrefix(cell.Text, "then") && !strings.Contains(m[1], " "):
		cell.Text = strings.TrimSuffix("then."+m[1], ".")
	case m != nil:
		cell.Text = strings.TrimSuffix("then."+plain(m[1]), ".")
	case p.declared[cell.Text] == nil && p.declared[plain(cell.Text)] != nil:
		cell.Text = plain(cell.Text)
	}
	cell.Scalar = cell.Text
}

func (p *parser) sheetRow(heading, record []*document.Node) *document.Node {
	at := record[0]
	newMap := func() *document.Node {
		return &document.Node{Kind: document.Map, Position: at.Position, Sheet: at.Sheet}
	}
	put := func(m *document.Node, name *document.Node, item *document.Node) {
		m.Keys, m.Items = append(m.Keys, name), append(m.Items, item)
	}
	word := func(text string) *document.Node {
		return &document.Node{Position: at.Position, Sheet: at.Sheet, Text: text, Scalar: text}
	}
	tests, then, gives := newMap(), newMap(), false
	for i := range max(len(heading), len(record)) {
		cell := word("")
		if i < len(record) {
			cell = record[i]
		}
		if i >= len(heading) || heading[i].Text == "" {
			if cell.Text != "" {
				p.errorf(cell, "%q stands in a column with no heading; a value that holds the separator needs quotes",
					suggest.Shorten(cell.Text))
			}
			continue
		}
		switch name, isOutput := strings.CutPrefix(heading[i].Text, "then."); {
		case strings.HasPrefix(name, "#") && !isOutput: // notes
		case heading[i].Text == "then":
			then, gives = p.sheetOutput(cell), cell.Text != ""
		case isOutput:
			put(then, word(name), p.sheetOutput(cell))
			gives = gives || cell.Text != ""
		case cell.Text != "" && cell.Text != "-":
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
func (p *parser) sheetOutput(n *document.Node) *document.Node {
	if formula, ok := strings.CutPrefix(n.Text, "="); ok {
		if text, quoted := cell.Unquote(formula); quoted {
			n.Text, n.Scalar, n.Style = text, text, yaml.DoubleQuotedStyle
			return n
		}
	}
	return p.sheetValue(n)
}

// sheetValue gives a cell its type. In [a, b] a semicolon also parts the items.
func (p *parser) sheetValue(n *document.Node) *document.Node {
	items, opened := strings.CutPrefix(n.Text, "[")
	items, closed := strings.CutSuffix(items, "]")
	switch {
	case n.Text == "", n.Text == "null":
		n.Scalar = nil
	case formulaError.MatchString(n.Text):
		p.errorf(n, "%s is a spreadsheet's error; mend the cell and export the file again", suggest.Shorten(n.Text))
	case opened && closed && !cell.IsRange(n.Text):
		list := &document.Node{Kind: document.List, Position: n.Position, Sheet: n.Sheet}
		separator := ","
		if strings.Contains(items, ";") {
			separator = ";"
		}
		for item := range strings.SplitSeq(items, separator) {
			if item = strings.TrimSpace(item); item != "" {
				value, _ := p.cellReader(n).Value(item)
				list.Items = append(list.Items, &document.Node{Position: n.Position, Sheet: n.Sheet, Text: item, Scalar: value})
			}
		}
		return list
	default:
		n.Scalar, _ = p.cellReader(n).Value(n.Text)
	}
	return n
}
