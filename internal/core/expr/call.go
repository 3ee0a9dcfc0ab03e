package expr

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"

	"github.com/fermata/fermata/internal/core/suggest"
)

// A function is called as f(a, b) or as a.f(b); the two are the same.
type function struct {
	usage    string // a call, for messages
	params   []param
	optional int  // how many of the last params may be left out
	variadic bool // the last param repeats
	secrecy  secrecy
	// run gets arguments that passed their params. It must not keep the slice.
	run func(ev *evaluation, args []any) (any, error)
}

// A param admits some kinds of value and may convert them. A literal is converted while compiling.
type param struct {
	kinds   kind
	convert func(any) (any, error)
}

func takes(kinds ...kind) []param {
	params := make([]param, len(kinds))
	for i, k := range kinds {
		params[i].kinds = k
	}
	return params
}

var functions = func() map[string]function {
	all := map[string]function{}
	for _, group := range []map[string]function{textFunctions, listFunctions, mathFunctions, conversions, timeFunctions, optionalFunctions} {
		maps.Copy(all, group)
	}
	all["reveal"] = function{usage: "reveal(value)", params: takes(anything), secrecy: reveals, run: converted}
	return all
}()

// foreignNames maps what other languages call a function, in lower case, to its name here.
var foreignNames = map[string]string{
	"len": "size", "length": "size", "count": "size", "includes": "contains", "match": "matches",
	"lower": "lowerAscii", "tolower": "lowerAscii", "tolowercase": "lowerAscii", "strip": "trim",
	"upper": "upperAscii", "toupper": "upperAscii", "touppercase": "upperAscii", "replaceall": "replace",
	"str": "string", "tostring": "string", "number": "double", "float": "double", "date": "timestamp",
	"tojson": "to_json", "fromjson": "from_json", "tofixed": "fixed", "default": "orValue",
	"any": "exists", "some": "exists", "every": "all", "unique": "distinct", "range": "lists.range",
	"greatest": "max", "least": "min",
}

func functionNames() []string {
	names := append([]string{"has", "or", "orValue"}, slices.Collect(maps.Keys(functions))...)
	return slices.Sorted(slices.Values(slices.AppendSeq(names, maps.Keys(macros))))
}

func (c *compiler) call(e ast.Expr) code {
	call := e.AsCall()
	name, args := call.FunctionName(), call.Args()
	if op, ok := c.operator(name, args); ok {
		return op
	}
	if call.IsMemberFunction() {
		qualified := call.Target().AsIdent() + "." + name
		if _, ok := functions[qualified]; ok {
			name = qualified
		} else if strings.HasPrefix(qualified, "math.") && len(args) > 0 && isMath(name) {
			return c.fail(call.Target(), "unknown function %q%s", qualified, functionHint(name))
		} else {
			args = append([]ast.Expr{call.Target()}, args...)
		}
	}
	switch name {
	case "has":
		return c.has(e, args)
	case "or", "orValue":
		return c.fallback(e, name, args)
	}
	if m, ok := macros[name]; ok {
		return c.macro(e, name, m, args)
	}
	if f, ok := functions[name]; ok {
		return c.function(e, name, f, args)
	}
	if name == "now" {
		return c.fail(e, "now is a variable: leave out the brackets")
	}
	return c.fail(e, "unknown function %q%s", name, functionHint(name))
}

func isMath(name string) bool {
	_, ok := mathFunctions[ownName(name)]
	return ok
}

func ownName(name string) string {
	if own, ok := foreignNames[strings.ToLower(name)]; ok {
		return own
	}
	return name
}

func functionHint(name string) string { return suggest.Hint(ownName(name), functionNames()) }

func (c *compiler) function(e ast.Expr, name string, f function, args []ast.Expr) code {
	if len(args) < len(f.params)-f.optional {
		return c.fail(e, "%s() has too few arguments; write %s", name, f.usage)
	}
	if len(args) > len(f.params) && !f.variadic {
		return c.fail(e, "%s() has too many arguments; write %s", name, f.usage)
	}
	if f.secrecy == reveals {
		c.revealed++
		defer func() { c.revealed-- }()
	}
	codes := make([]code, len(args))
	for i, arg := range args {
		codes[i] = c.argument(name, f.params[min(i, len(f.params)-1)], arg)
	}
	return func(ev *evaluation) (any, error) {
		base, mark := len(ev.stack), ev.memory
		defer func() { ev.stack = ev.stack[:base] }()
		for _, arg := range codes {
			v, err := arg(ev)
			if err != nil {
				return nil, err
			}
			ev.stack = append(ev.stack, v)
		}
		if !ev.alive() {
			return nil, ev.halted
		}
		var v any
		var err error
		if ev.marked {
			v, err = ev.callMarked(f, ev.stack[base:])
		} else {
			v, err = f.run(ev, ev.stack[base:])
		}
		if err != nil {
			return nil, fmt.Errorf("%s(): %w", name, err)
		}
		ev.release(mark, v)
		return v, nil
	}
}

func (c *compiler) argument(name string, p param, e ast.Expr) code {
	arg := c.compile(e)
	admitted := func(ev *evaluation) (any, error) {
		given, err := arg(ev)
		v, mask := unmark(given)
		switch {
		case err != nil:
			return nil, err
		case kindOf(v)&p.kinds == 0:
			return nil, fmt.Errorf("%s() needs %s, not %s", name, p.kinds, TypeName(v))
		case p.convert == nil:
			return given, nil
		}
		if v, err = p.convert(v); err != nil {
			return nil, fmt.Errorf("%s(): %w", name, err)
		}
		return mark(v, mask), nil
	}
	if e.Kind() != ast.LiteralKind {
		return admitted
	}
	v, err := admitted(nil) // a literal needs no evaluation
	if err != nil {
		return c.fail(e, "%v", err)
	}
	if pattern, ok := v.(*Pattern); ok {
		c.out.patterns = append(c.out.patterns, pattern)
	}
	return constant(v)
}

// converted is the body of a function whose param does all its work.
func converted(_ *evaluation, args []any) (any, error) { return args[0], nil }
