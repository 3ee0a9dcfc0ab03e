package cell

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

const monthName = `(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*`

var (
	// A leading zero marks a code, such as 007, which stays text.
	plainNumber = regexp.MustCompile(`^[-+]?(0|[1-9]\d*|(0|[1-9]\d*)?\.\d+)([eE][-+]?\d+)?$`)
	// spelledNumber takes a sign or brackets, a currency, digits with separators, and a percent sign.
	spelledNumber = regexp.MustCompile(
		`^(\(?)([-+−]?)\p{Sc}?[ \x{A0}]?([-−]?)(\d[\d.,'’ \x{A0}\x{202F}]*?)[ \x{A0}\x{202F}]?(\p{Sc}|%)?(\)?)$`)
	groupedDigits = regexp.MustCompile(`^(0|[1-9]\d*|[1-9]\d{0,2}(\D\d{3})+|[1-9]\d?(,\d\d)+,\d{3})$`)

	spelledDate = regexp.MustCompile(`(?i)^(?:[a-z]{3,9}, )?` +
		`(?:\d{4}[-/.]\d\d?[-/.]\d\d?|(?:\d\d?[-/.]\d\d?[-/.]|\d\d?(?:st|nd|rd|th)?[-/. ]+` +
		monthName + `[-/., ]+|` + monthName + `[-/. ]+\d\d?(?:st|nd|rd|th)?[-/., ]+)(?:\d{4}|\d\d))([ T,]+\d\d?:\d\d.*)?$`)
	eitherFirst = regexp.MustCompile(`^(\d\d?)[-/](\d\d?)[-/](\d{4}.*)$`)

	errTwoNumbers = errors.New("can be read as two different numbers; leave out the thousands separator, or add a decimal place")
)

// The orders of a date's parts.
const dayFirst, monthFirst = 'd', 'm'

// A Spelling is how one spreadsheet writes numbers and dates.
type Spelling struct {
	// Separator parts its cells.
	Separator rune
	// decimalMark and dateOrder are what the cells that can be read only one way agree on, or else 0.
	decimalMark, dateOrder byte
}

// Learn lets a file's 0,15 tell what its 1.000 is, and its 31/01/2027 what 01/02/2027 is.
func (s *Spelling) Learn(cells []string) {
	shown := map[byte]bool{}
	for _, cell := range cells {
		for _, text := range operandsOf(cell) {
			shown[decimalMarkOf(text)], shown[dateOrderOf(text)] = true, true
		}
	}
	only := func(one, other byte) byte {
		switch {
		case shown[one] == shown[other]:
			return 0
		case shown[one]:
			return one
		}
		return other
	}
	s.decimalMark, s.dateOrder = only('.', ','), only(dayFirst, monthFirst)
}

func operandsOf(cell string) []string {
	if m := rangeCell.FindStringSubmatch(cell); m != nil {
		return m[2:4]
	}
	if m := comparisonCell.FindStringSubmatch(cell); m != nil {
		return m[2:]
	}
	return []string{cell}
}

// decimalMarkOf is 0 unless the text is a number with only one of the two marks.
func decimalMarkOf(text string) byte {
	if !strings.ContainsAny(text, ".,") {
		return 0
	}
	switch point, comma := plainDecimal(text, '.'), plainDecimal(text, ','); {
	case point != "" && comma == "":
		return '.'
	case comma != "" && point == "":
		return ','
	}
	return 0
}

func dateOrderOf(text string) byte {
	const months = 12
	for i, order := range []byte{dayFirst, monthFirst} {
		if m := eitherFirst.FindStringSubmatch(text); m != nil {
			if part, _ := strconv.Atoi(m[i+1]); part > months {
				return order
			}
		}
	}
	return 0
}

// Value reads a boolean, a number or date as spreadsheets show one, or else text. It is not ok after a mistake.
func (r Reader) Value(text string) (_ any, ok bool) {
	value, err := cmp.Or(r.Spelling, &Spelling{Separator: ','}).read(text)
	if err != nil {
		r.Errorf(`%q %v (to keep it as text, write ="%[1]s")`, suggest.Shorten(text), err)
	}
	if value == nil {
		return text, err == nil
	}
	return value, err == nil
}

// read gives nil for text.
func (s *Spelling) read(text string) (any, error) {
	if m := spelledDate.FindStringSubmatch(text); m != nil {
		return s.date(text, m[1] != "")
	}
	point, comma := plainDecimal(text, '.'), plainDecimal(text, ',')
	mark := byte('.')
	switch {
	case point == comma, comma == "":
	case point == "":
		mark = ','
	case s.decimalMark != 0:
		mark = s.decimalMark
	case s.Separator != ',' || strings.Contains(text, ","): // where commas part the cells, 1.250 is what it seems
		return nil, errTwoNumbers
	}
	return literal(text, mark)
}

// date reads as an input would. Midnight is how spreadsheets often write a whole day.
func (s *Spelling) date(text string, hasClock bool) (any, error) {
	switch s.dateOrder {
	case dayFirst:
		text = eitherFirst.ReplaceAllString(text, "$1.$2.$3")
	case monthFirst:
		text = eitherFirst.ReplaceAllString(text, "$2.$1.$3")
	}
	field := &forms.Field{Name: "cell", Type: forms.DateTime}
	values, err := forms.Fields{field}.Validate(context.Background(), map[string]any{field.Name: text}, nil)
	if invalid, ok := errors.AsType[forms.Errors](err); ok {
		return nil, errors.New(invalid[field.Name])
	}
	moment := expr.Text(values[field.Name])
	if !hasClock || !strings.HasSuffix(text, "Z") {
		moment = strings.TrimSuffix(moment, "T00:00:00Z")
	}
	return moment, err
}

// literal gives the boolean or number that text spells, or nil.
func literal(text string, decimalMark byte) (any, error) {
	if isTrue := strings.EqualFold(text, "true"); isTrue || strings.EqualFold(text, "false") {
		return isTrue, nil
	}
	decimal := plainDecimal(text, decimalMark)
	if decimal == "" {
		return nil, nil
	}
	number, err := expr.ParseNumber(decimal)
	if err != nil {
		return nil, err
	}
	return number, nil
}

// plainDecimal is empty for what is no number with that decimal mark.
func plainDecimal(text string, mark byte) string {
	const longest = 80
	if len(text) > longest || !strings.ContainsFunc(text, unicode.IsDigit) {
		return ""
	}
	text = width.Fold.String(text)
	if amount, ok := strings.CutSuffix(text, "-"); ok { // as ledgers write it
		text = "-" + amount
	}
	plain := strings.Replace(text, string(mark), ".", 1)
	if (mark == '.' || !strings.Contains(text, ".")) && plainNumber.MatchString(plain) {
		return plain
	}
	m := spelledNumber.FindStringSubmatch(text)
	if m == nil || len(m[1]) != len(m[6]) || m[2] != "" && m[3] != "" {
		return ""
	}
	whole, fraction, _ := strings.Cut(m[4], string(mark))
	notDigit := func(r rune) bool { return !unicode.IsDigit(r) }
	if !groupedDigits.MatchString(whole) || strings.HasSuffix(m[4], string(mark)) || strings.ContainsFunc(fraction, notDigit) {
		return ""
	}
	decimal := strings.Join(strings.FieldsFunc(whole, notDigit), "") + "." + fraction + "0"
	if m[1] != "" || strings.ContainsAny(m[2]+m[3], "-−") {
		decimal = "-" + decimal
	}
	if m[5] == "%" {
		decimal += "e-2"
	}
	return decimal
}
