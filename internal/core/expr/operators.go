package expr

import (
	"cmp"
	"encoding/json"
	"fmt"
	"time"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

type binary func(ev *evaluation, a, b any) (any, error)

var binaries = map[string]binary{
	operators.Add:           add,
	operators.Subtract:      subtract,
	operators.Multiply:      scaling("cannot multiply %s by %s", multiplyNumbers, aDuration|aNumber, aDuration|aNumber),
	operators.Divide:        scaling("cannot divide %s by %s", divideNumbers, aDuration, aDuration|aNumber),
	operators.Modulo:        scaling("cannot take the remainder of %s divided by %s", remainder, 0, 0),
	operators.In:            (*evaluation).in,
	operators.Equals:        func(ev *evaluation, a, b any) (any, error) { return ev.equal(a, b), ev.halted },
	operators.NotEquals:     func(ev *evaluation, a, b any) (any, error) { return !ev.equal(a, b), ev.halted },
	operators.Less:          ordering(-1, -1),
	operators.LessEquals:    ordering(-1, 0),
	operators.Greater:       ordering(1, 1),
	operators.GreaterEquals: ordering(0, 1),
}

// operator compiles a call that is an operator.
func (c *compiler) operator(name string, args []ast.Expr) (code, bool) {
	switch name {
	case operators.Index, operators.OptIndex, operators.OptSelect:
		return c.index(args, name != operators.Index), true
	case operators.LogicalAnd, operators.LogicalOr:
		return logical(c.compile(args[0]), c.compile(args[1]), name == operators.LogicalOr), true
	case operators.Conditional:
		return conditional(c.compile(args[0]), c.compile(args[1]), c.compile(args[2])), true
	case operators.LogicalNot:
		operand := c.compile(args[0])
		return func(ev *evaluation) (any, error) {
			b, err := ev.test(operand)
			return !b, err
		}, true
	case operators.Negate:
		return negation(c.compile(args[0])), true
	}
	op, ok := binaries[name]
	if !ok {
		return nil, false
	}
	left, right := c.operand(args[0], args[1]), c.operand(args[1], args[0])
	return func(ev *evaluation) (any, error) {
		a, b, err := both(ev, left, right)
		if err != nil {
			return nil, err
		}
		return ev.apply(op, a, b)
	}, true
}

func (ev *evaluation) apply(op binary, a, b any) (any, error) {
	if !ev.marked {
		return op(ev, a, b)
	}
	var left, right Marked
	left.Value, left.Mask = unmark(a)
	right.Value, right.Mask = unmark(b)
	v, err := op(ev, left.Value, right.Value)
	if kinds := kindOf(v) | kindOf(left.Value) | kindOf(right.Value); kinds == aText || kinds == aList { // only + gives these
		return mark(v, JoinedMask(left, right)), err
	}
	return derived(v, left, right), err
}

// operand reads a type's name as that type only opposite type(x); elsewhere it is a variable.
func (c *compiler) operand(e, opposite ast.Expr) code {
	if _, ok := callTo(opposite, "type"); ok {
		switch name := e.AsIdent(); name {
		case "int", "uint", "double":
			return constant("number")
		case "null_type", "bool", "number", "string", "list", "map", "timestamp", "duration":
			return constant(name)
		}
	}
	return c.compile(e)
}

// logical is || when decisive is true, and && otherwise. As in CEL, a side that decides the
// result outweighs a failure of the other.
func logical(left, right code, decisive bool) code {
	return func(ev *evaluation) (any, error) {
		a, errA := ev.test(left)
		if errA == nil && a == decisive || ev.halted != nil {
			return decisive, ev.halted
		}
		b, errB := ev.test(right)
		if errB == nil && b == decisive {
			return decisive, nil
		}
		return !decisive, cmp.Or(errA, errB)
	}
}

func conditional(test, then, otherwise code) code {
	return func(ev *evaluation) (any, error) {
		b, err := ev.test(test)
		switch {
		case err != nil:
			return nil, err
		case b:
			return then(ev)
		}
		return otherwise(ev)
	}
}

func negation(operand code) code {
	return func(ev *evaluation) (any, error) {
		v, err := operand(ev)
		if err != nil {
			return nil, err
		}
		v, mask := unmark(v)
		switch x := v.(type) {
		case json.Number:
			return mark(negateNumber(x), mask), nil
		case time.Duration:
			return mark(-x, mask), nil
		}
		return nil, fmt.Errorf("cannot negate %s", TypeName(v))
	}
}

func ordering(low, high int) binary {
	return func(_ *evaluation, a, b any) (any, error) {
		order, err := compare(a, b)
		return low <= order && order <= high, err
	}
}
