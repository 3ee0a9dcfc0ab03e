package expr

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

const (
	maxDigits    = 34
	maxMagnitude = 100 // a number other than zero is at least 1e-100 and less than 1e100
)

var (
	errNotNumber = errors.New("not a number")
	errDigits    = fmt.Errorf("a number can have at most %d significant digits", maxDigits)
	errMagnitude = fmt.Errorf("a number's size must be between 1e-%d and 1e%[1]d", maxMagnitude)
)

// ParseNumber reads decimal text, such as "+1.50" or "2e3", in its canonical form: no exponent,
// no needless zeros and no "-0". It refuses more than 34 significant digits and sizes outside
// 1e-100 to 1e100.
func ParseNumber(text string) (json.Number, error) {
	if isCanonical(text) {
		return json.Number(text), nil
	}
	text = strings.TrimSpace(text)
	text, negative := strings.CutPrefix(text, "-")
	if !negative {
		text = strings.TrimPrefix(text, "+")
	}
	exponent := int64(0)
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		var err error
		// Out of range, ParseInt gives its largest value, which is refused below.
		if exponent, err = strconv.ParseInt(text[i+1:], 10, 32); errors.Is(err, strconv.ErrSyntax) {
			return "", errNotNumber
		}
		text = text[:i]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction
	if !isDigits(digits) {
		return "", errNotNumber
	}
	return fromDigits(negative, digits, exponent-int64(len(fraction)))
}

// fromDigits gives the canonical form of digits × 10^exponent.
func fromDigits(negative bool, digits string, exponent int64) (json.Number, error) {
	digits = strings.TrimLeft(digits, "0")
	magnitude := int64(len(digits)) + exponent
	digits = strings.TrimRight(digits, "0")
	switch {
	case digits == "":
		return "0", nil
	case len(digits) > maxDigits:
		return "", errDigits
	case magnitude > maxMagnitude, magnitude <= -maxMagnitude:
		return "", errMagnitude
	}
	sign := ""
	if negative {
		sign = "-"
	}
	point := int(magnitude)
	switch {
	case point <= 0:
		return json.Number(sign + "0." + strings.Repeat("0", -point) + digits), nil
	case point >= len(digits):
		return json.Number(sign + digits + strings.Repeat("0", point-len(digits))), nil
	}
	return json.Number(sign + digits[:point] + "." + digits[point:]), nil
}

// isCanonical recognises the short canonical numbers, which are nearly all.
func isCanonical(text string) bool {
	if len(text) > maxDigits || text == "-0" {
		return false
	}
	whole, fraction, pointed := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	return isDigits(whole) && (whole[0] != '0' || whole == "0") &&
		(!pointed || isDigits(fraction) && !strings.HasSuffix(fraction, "0"))
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isDigits(text string) bool {
	for i := range len(text) {
		if !isDigit(text[i]) {
			return false
		}
	}
	return text != ""
}

// Compare orders two canonical numbers: -1, 0 or +1.
func Compare(a, b json.Number) int {
	x, xNegative := strings.CutPrefix(string(a), "-")
	y, yNegative := strings.CutPrefix(string(b), "-")
	switch {
	case xNegative && yNegative:
		x, y = y, x
	case xNegative:
		return -1
	case yNegative:
		return 1
	}
	xWhole, _, _ := strings.Cut(x, ".")
	yWhole, _, _ := strings.Cut(y, ".")
	return cmp.Or(cmp.Compare(len(xWhole), len(yWhole)), strings.Compare(x, y))
}

func number[T int | int64](n T) json.Number { return json.Number(strconv.FormatInt(int64(n), 10)) }

// smallInt reads a whole number of up to 18 digits, so the sum of two cannot overflow.
func smallInt(n json.Number) (int64, bool) {
	digits, negative := strings.CutPrefix(string(n), "-")
	if len(digits) > 18 {
		return 0, false
	}
	var v int64
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return 0, false
		}
		v = v*10 + int64(digits[i]-'0')
	}
	if negative {
		v = -v
	}
	return v, true
}

// position reads an index or a count, which must lie from low to high.
func position(what string, v any, low, high int) (int, error) {
	n, _ := v.(json.Number)
	if n == "" || strings.Contains(string(n), ".") {
		return 0, fmt.Errorf("%s must be a whole number", what)
	}
	i, ok := smallInt(n)
	if !ok || i < int64(low) || i > int64(high) {
		return 0, fmt.Errorf("%s is out of range", what)
	}
	return int(i), nil
}
