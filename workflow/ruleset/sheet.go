package ruleset

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fermata/fermata/internal/core/cell"
	"github.com/fermata/fermata/internal/core/suggest"
)

// A sheet is a CSV file that a table's rows are read from.
type sheet struct {
	file     string
	spelling cell.Spelling
}

var (
	// separatorLine is how Excel is told the separator.
	separatorLine = regexp.MustCompile(`\A"?sep=(.)"?\n`)
	outputHeading = regexp.MustCompile(`(?i)^then(?:\s*\.\s*(\S.*))?$`)
)

// readCSV turns the file into the nodes that rows would have held. They become
// part of the document, so the version follows the cells and not their spelling.
func (t *Table) readCSV(p *parser, n *node) {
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
	records[0][0].sheet.spelling.Learn(texts(slices.Concat(records[1:]...)))
	rows := p.sheetRows(records)
	t.readRows(p, rows)
	n.content = rows
}

// readSheet returns the heading, then the records under it that are not blank. It is nil after a problem.
func (p *parser) readSheet(file File) [][]*node {
	start := &node{position: fileStart, sheet: &sheet{file: file.Path}}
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
	var best [][]*node
	var failure *csv.ParseError
	for _, separator := range separators {
		records, err := splitSheet(text, &sheet{file: file.Path, spelling: cell.Spelling{Separator: separator}})
		if len(records) > 0 && (best == nil || len(records[0]) > len(best[0])) {
			best = records
			failure, _ = errors.AsType[*csv.ParseError](err)
		}
	}
	switch {
	case best == nil:
		p.errorf(start, "no line has a heading such as then.discount, which marks an output column")
	case failure != nil:
		p.errorf(&node{position: position{failure.StartLine, 1}, sheet: start.sheet}, `a quote is out of place or never closed; a cell that holds one is written "5"" pipe"`)
		return nil
	}
	return best
}

func decodeSheet(content []byte) (text []byte, ok bool) {
	text, _, err := transform.Bytes(unicode.BOMOverride(encoding.UTF8Validator), content)
	return text, err == nil && utf8.Valid(text) && !bytes.ContainsRune(text, 0)
}

func splitSheet(text string, s *sheet) (records [][]*node, _ error) {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = s.spelling.Separator, -1, s.spelling.Separator != '\t'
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
		var cells []*node
		for i, field := range fields {
			field = strings.TrimSpace(field)
			cells = append(cells, &node{position: position{line, i + 1}, sheet: s, text: field, scalar: field})
		}
		isNote := strings.HasPrefix(cells[0].text, "# ") && !slices.ContainsFunc(cells[1:], func(c *node) bool { return c.text != "" })
		if !isNote && slices.ContainsFunc(cells, func(c *node) bool { return c.text != "" && (records != nil || outputHeading.MatchString(c.text)) }) {
			records = append(records, cells)
		}
	}
}
