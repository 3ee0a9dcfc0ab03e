package forms

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

var (
	plainNumber = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	// One mark before three digits may end the thousands or start the fraction.
	ambiguousNumber = regexp.MustCompile(`^[+-]?[1-9]\d{0,2}[.,]\d{3}$`)
	commaFraction   = regexp.MustCompile(`^[+-]?\d*,\d+$`)

	numberMarks = strings.NewReplacer("\u00A0", " ", "\u202F", " ", "\u2009", " ", "’", "'", "−", "-")

	groupings = []struct {
		mark    string
		pattern *regexp.Regexp
	}{
		{",", regexp.MustCompile(`^[+-]?[1-9](\d{0,2}(,\d{3})+|\d?(,\d\d)+,\d{3})(\.\d+)?$`)}, // also lakhs
		{".", regexp.MustCompile(`^[+-]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?$`)},
		{" ", regexp.MustCompile(`^[+-]?[1-9]\d{0,2}( \d{3})+([.,]\d+)?$`)},
		{"'", regexp.MustCompile(`^[+-]?[1-9]\d{0,2}('\d{3})+([.,]\d+)?$`)},
	}
)

// parseNumber reads a Number or an Integer, with either decimal mark and with thousands set apart.
func parseNumber(text string, t Type) (any, error) {
	text = numberMarks.Replace(text)
	// A lone point is the decimal mark, as it is in what is stored. Nobody means 1 by the whole number 1.000.
	if ambiguousNumber.MatchString(text) && (t == Integer || strings.Contains(text, ",")) {
		return nil, ambiguousMark(text, t)
	}
	plain, ok := withoutGrouping(text)
	if !ok {
		return nil, mustBe(t)
	}
	n, err := expr.ParseNumber(plain)
	if err != nil {
		return nil, fmt.Errorf("cannot be stored: %w", err)
	}
	if t == Integer && strings.Contains(string(n), ".") {
		return nil, mustBe(t)
	}
	return n, nil
}

func withoutGrouping(text string) (string, bool) {
	if plainNumber.MatchString(text) {
		return text, true
	}
	for _, g := range groupings {
		if g.pattern.MatchString(text) {
			return strings.Replace(strings.ReplaceAll(text, g.mark, ""), ",", ".", 1), true
		}
	}
	return strings.Replace(text, ",", ".", 1), commaFraction.MatchString(text)
}

func ambiguousMark(text string, t Type) error {
	whole, fraction := text[:len(text)-4], text[len(text)-3:]
	mark := "comma"
	if strings.Contains(text, ".") {
		mark = "point"
	}
	cause := "is ambiguous: the " + mark + " could mark thousands or decimals"
	advice := "; write " + whole + fraction
	if t == Number {
		advice += " or " + whole + "." + fraction
	}
	return revealingError{cause + advice, cause}
}
