package expr

import (
	"errors"

	"cel.dev/cel-go/common/ast"
)

// optional is the result of a.?b and a[?b]. Unset keys and blank fields are null, so the
// functions here treat null like an absent value, and accept values that are not optional.
type optional struct {
	value   any
	present bool
}

// unwrap gives an optional's value, or null; anything else stays as it is.
func unwrap(v any) any {
	for {
		o, ok := v.(optional)
		if !ok {
			return v
		}
		v = o.value
	}
}

var optionalFunctions = map[string]function{
	"optional.of": {
		usage:   "optional.of(value)",
		params:  takes(anything),
		secrecy: passes,
		run: func(_ *evaluation, args []any) (any, error) {
			return optional{args[0], true}, nil
		},
	},
	"optional.none": {usage: "optional.none()", run: func(*evaluation, []any) (any, error) {
		return optional{}, nil
	}},
	"hasValue": {usage: "a.?b.hasValue()", params: takes(anything), run: func(_ *evaluation, args []any) (any, error) {
		return unwrap(args[0]) != nil, nil
	}},
	"value": {usage: "a.?b.value()", params: takes(anything), secrecy: passes, run: func(_ *evaluation, args []any) (any, error) {
		if v := unwrap(args[0]); v != nil {
			return v, nil
		}
		return nil, errors.New("there is no value; give a default with orValue()")
	}},
}

// fallback compiles or and orValue, which evaluate their second argument only when it is needed.
func (c *compiler) fallback(e ast.Expr, name string, args []ast.Expr) code {
	if len(args) != 2 {
		return c.fail(e, "%s() has the wrong number of arguments; write a.?b.%[1]s(other)", name)
	}
	first, second, unwraps := c.compile(args[0]), c.compile(args[1]), name == "orValue"
	return func(ev *evaluation) (any, error) {
		given, err := first(ev)
		v, mask := unmark(given)
		switch {
		case err != nil:
			return nil, err
		case unwrap(v) == nil:
			return second(ev)
		case unwraps:
			return mark(unwrap(v), mask), nil
		}
		return given, nil
	}
}
