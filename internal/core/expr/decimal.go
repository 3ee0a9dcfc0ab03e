package expr

import (
	"encoding/json"
	"errors"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

var errDivisionByZero = errors.New("cannot divide by zero")

var (
	rounded = decimalContext(maxDigits, apd.RoundHalfUp)
	// The others have room for every digit of any quotient or rounded number.
	halfUp   = decimalContext(3*maxMagnitude, apd.RoundHalfUp)
	truncate = decimalContext(3*maxMagnitude, apd.RoundDown)
)

func decimalContext(precision uint32, rounding apd.Rounder) *apd.Context {
	c := apd.BaseContext.WithPrecision(precision)
	c.Rounding = rounding
	return c
}

// calculate applies one operation of apd to two canonical numbers.
func calculate(op func(out, x, y *apd.Decimal) (apd.Condition, error), a, b json.Number) (json.Number, error) {
	var d [3]apd.Decimal
	if !setDecimal(&d[1], a) || !setDecimal(&d[2], b) {
		return "", errNotNumber
	}
	if _, err := op(&d[0], &d[1], &d[2]); err != nil {
		return "", errMagnitude
	}
	return fromDigits(d[0].Negative, d[0].Coeff.String(), int64(d[0].Exponent))
}

func setDecimal(d *apd.Decimal, n json.Number) bool {
	whole, fraction, _ := strings.Cut(string(n), ".")
	if coefficient, ok := smallInt(json.Number(whole + fraction)); ok {
		d.SetFinite(coefficient, -int32(len(fraction)))
		return true
	}
	_, _, err := d.SetString(string(n))
	return err == nil
}

func smallInts(a, b json.Number) (x, y int64, ok bool) {
	if x, ok = smallInt(a); ok {
		y, ok = smallInt(b)
	}
	return x, y, ok
}

func addNumbers(a, b json.Number) (json.Number, error) {
	if x, y, ok := smallInts(a, b); ok {
		return number(x + y), nil
	}
	return calculate(rounded.Add, a, b)
}

func subtractNumbers(a, b json.Number) (json.Number, error) {
	if x, y, ok := smallInts(a, b); ok {
		return number(x - y), nil
	}
	return calculate(rounded.Sub, a, b)
}

func multiplyNumbers(a, b json.Number) (json.Number, error) {
	if x, y, ok := smallInts(a, b); ok && len(a)+len(b) <= 18 {
		return number(x * y), nil
	}
	return calculate(rounded.Mul, a, b)
}

func divideNumbers(a, b json.Number) (json.Number, error) {
	if b == "0" {
		return "", errDivisionByZero
	}
	if x, y, ok := smallInts(a, b); ok && y != 0 && x%y == 0 {
		return number(x / y), nil
	}
	return calculate(rounded.Quo, a, b)
}

// remainder has the sign of a.
func remainder(a, b json.Number) (json.Number, error) {
	if b == "0" {
		return "", errDivisionByZero
	}
	if x, y, ok := smallInts(a, b); ok && y != 0 {
		return number(x % y), nil
	}
	return calculate(truncate.Rem, a, b)
}

func negateNumber(n json.Number) json.Number {
	if positive, ok := strings.CutPrefix(string(n), "-"); ok || n == "0" {
		return json.Number(positive)
	}
	return "-" + n
}

// roundNumber rounds half away from zero; negative places round to tens, hundreds and so on.
func roundNumber(n json.Number, places int) (json.Number, error) {
	return calculate(func(out, x, _ *apd.Decimal) (apd.Condition, error) {
		return halfUp.Quantize(out, x, -int32(places))
	}, n, "0")
}

// wholePart drops the fraction.
func wholePart(n json.Number) json.Number {
	whole, _, _ := strings.Cut(string(n), ".")
	if whole == "-0" {
		return "0"
	}
	return json.Number(whole)
}

// roundToward gives the floor for a direction of -1 and the ceiling for +1.
func roundToward(n json.Number, direction int) (json.Number, error) {
	whole := wholePart(n)
	if Compare(n, whole) == direction {
		return addNumbers(whole, number(direction))
	}
	return whole, nil
}

// fixed writes n with exactly that many places.
func fixed(n json.Number, places int) (string, error) {
	n, err := roundNumber(n, places)
	if err != nil || places == 0 {
		return string(n), err
	}
	whole, fraction, _ := strings.Cut(string(n), ".")
	return whole + "." + fraction + strings.Repeat("0", places-len(fraction)), nil
}
