package expr

import (
	"encoding/json"
	"fmt"
	"math"
	"time"
)

func add(ev *evaluation, a, b any) (any, error) {
	switch kindOf(a) | kindOf(b) {
	case aNumber:
		return addNumbers(a.(json.Number), b.(json.Number))
	case aText:
		x, y := a.(string), b.(string)
		if err := ev.spend(len(x)+len(y), 1); err != nil {
			return nil, err
		}
		return x + y, nil
	case aList:
		x, y := a.([]any), b.([]any)
		if err := ev.build(len(x)+len(y), itemBytes); err != nil {
			return nil, err
		}
		return append(append(make([]any, 0, len(x)+len(y)), x...), y...), nil
	case aText | aNumber:
		return nil, fmt.Errorf("cannot add %s and %s; convert one with string() or double()", TypeName(a), TypeName(b))
	}
	x, y := readTemporal(a, b)
	if kindOf(x) == aDuration {
		x, y = y, x
	}
	if d, ok := y.(time.Duration); ok && kindOf(x)&(aTime|aDuration) != 0 {
		return shift(x, d)
	}
	return nil, fmt.Errorf("cannot add %s and %s", TypeName(a), TypeName(b))
}

func subtract(_ *evaluation, a, b any) (any, error) {
	if kindOf(a)|kindOf(b) == aNumber {
		return subtractNumbers(a.(json.Number), b.(json.Number))
	}
	x, y := readTemporal(a, b)
	if d, ok := y.(time.Duration); ok && kindOf(x)&(aTime|aDuration) != 0 {
		return shift(x, -d)
	}
	if kindOf(x)|kindOf(y) == aTime {
		return checkedDuration(x.(time.Time).Sub(y.(time.Time)))
	}
	return nil, fmt.Errorf("cannot subtract %s from %s", TypeName(b), TypeName(a))
}

// readTemporal reads text beside a timestamp or a duration as whichever of the two it spells.
func readTemporal(a, b any) (any, any) {
	if (kindOf(a)|kindOf(b))&(aTime|aDuration) == 0 {
		return a, b
	}
	read := func(v any) any {
		if text, ok := v.(string); ok {
			if t, err := ParseTime(text); err == nil {
				return t
			}
			if d, err := asDuration(text); err == nil {
				return d
			}
		}
		return v
	}
	return read(a), read(b)
}

// shift adds d to a timestamp or a duration.
func shift(v any, d time.Duration) (any, error) {
	if t, ok := v.(time.Time); ok {
		return timeInRange(t.Add(d))
	}
	start := v.(time.Duration)
	if (start+d > start) != (d > 0) {
		return nil, errDurationRange
	}
	return checkedDuration(start + d)
}

// checkedDuration refuses the two values at which package time saturates.
func checkedDuration(d time.Duration) (any, error) {
	if d == math.MaxInt64 || d == math.MinInt64 {
		return nil, errDurationRange
	}
	return d, nil
}

// scaling is an operator on numbers that also takes a duration beside a number, on the sides
// that left and right allow. A duration divided by another is a number.
func scaling(refusal string, op func(a, b json.Number) (json.Number, error), left, right kind) binary {
	return func(_ *evaluation, a, b any) (any, error) {
		kinds := kindOf(a) | kindOf(b)
		if kinds == aNumber {
			return op(a.(json.Number), b.(json.Number))
		}
		if kindOf(a)&left == 0 || kindOf(b)&right == 0 || kinds == aDuration && left != aDuration {
			return nil, fmt.Errorf(refusal, TypeName(a), TypeName(b))
		}
		n, err := op(nanoseconds(a), nanoseconds(b))
		if err != nil || kinds == aDuration {
			return n, err
		}
		ns, err := wholePart(n).Int64()
		if err != nil {
			return nil, errDurationRange
		}
		return checkedDuration(time.Duration(ns))
	}
}

func nanoseconds(v any) json.Number {
	if d, ok := v.(time.Duration); ok {
		return number(int64(d))
	}
	return v.(json.Number)
}
