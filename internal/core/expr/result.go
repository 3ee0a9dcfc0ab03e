package expr

import (
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
)

// result compiles an expression whose value is the outcome. Lists that are added there are
// exported one by one, so that list + [x] copies the list without looking at its items.
func (c *compiler) result(e ast.Expr) code {
	if args, ok := callTo(e, operators.Conditional); ok {
		return conditional(c.compile(args[0]), c.result(args[1]), c.result(args[2]))
	}
	args, ok := callTo(e, operators.Add)
	if !ok {
		return c.compile(e)
	}
	left, right := exportingLists(c.result(args[0])), exportingLists(c.compile(args[1]))
	return func(ev *evaluation) (any, error) {
		a, b, err := both(ev, left, right)
		if err != nil {
			return nil, err
		}
		sum, err := ev.apply(add, a, b)
		ev.built = false
		return sum, err
	}
}

func exportingLists(operand code) code {
	return func(ev *evaluation) (any, error) {
		ev.built = false
		v, err := operand(ev)
		list, mask := unmark(v)
		if err != nil || kindOf(list) != aList {
			return v, err
		}
		list, err = ev.export(list)
		return mark(list, mask), err
	}
}

// export turns a result into a value. Lists and maps straight from the scope are not looked at.
func (ev *evaluation) export(v any) (any, error) {
	switch kindOf(v) {
	case aNull, aBool, aNumber, aText:
		return v, nil
	case anOptional:
		return ev.export(unwrap(v))
	case aList, aMap:
		if !ev.built {
			return v, nil
		}
	}
	if ev.output += sizeWithin(v, maxMemory-ev.output); ev.output > maxMemory {
		return nil, errMemory
	}
	return Normalize(v)
}
