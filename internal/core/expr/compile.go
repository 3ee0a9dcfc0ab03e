package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/common/types"
)

// compiler turns a syntax tree into code. After a mistake it goes on, and keeps the first.
type compiler struct {
	info     *ast.SourceInfo
	literals []literal
	base     int      // the source's offset in its template
	bound    []string // the macro variables in scope, by slot
	leading  map[int64]bool
	revealed int // the calls of reveal around what is being compiled
	out      *Expr
	problem  *Error
}

func compileAt(source string, base int) (*Expr, error) {
	tree, literals, problem := parse(source)
	if problem != nil {
		problem.Offset += base
		return nil, problem
	}
	c := compiler{info: tree.SourceInfo(), literals: literals, base: base, leading: map[int64]bool{}, out: &Expr{source: source}}
	root := tree.Expr()
	leading(root, c.leading)
	c.out.run = c.result(root)
	if c.problem != nil {
		return nil, c.problem
	}
	slices.SortFunc(c.out.refs, func(a, b Ref) int { return cmp.Compare(a.Offset, b.Offset) })
	if root.Kind() == ast.SelectKind {
		root = root.AsSelect().Operand()
	} else if args, ok := callTo(root, operators.Index); ok && textLiteral(args[1]) != "" {
		root = args[0]
	}
	c.out.alone = root.Kind() == ast.IdentKind
	return c.out, nil
}

func (c *compiler) offset(e ast.Expr) int {
	r, _ := c.info.GetOffsetRange(e.ID())
	return int(r.Start)
}

func (c *compiler) fail(e ast.Expr, format string, args ...any) code {
	if c.problem != nil {
		return constant(nil)
	}
	offset := c.offset(e)
	if e.Kind() == ast.CallKind { // the parser points at the bracket after the name
		before := strings.TrimRightFunc(string([]rune(c.out.source)[:offset]), unicode.IsSpace)
		if before, ok := strings.CutSuffix(before, e.AsCall().FunctionName()); ok {
			offset = utf8.RuneCountInString(before)
		}
	}
	c.problem = &Error{c.base + offset, fmt.Sprintf(format, args...)}
	return constant(nil)
}

func (c *compiler) compile(e ast.Expr) code {
	switch e.Kind() {
	case ast.LiteralKind:
		return c.literal(e)
	case ast.IdentKind:
		return c.variable(e, "")
	case ast.SelectKind:
		return c.field(e.AsSelect().Operand(), e.AsSelect().FieldName(), false)
	case ast.ListKind:
		return c.list(e.AsList())
	case ast.MapKind:
		return c.mapLiteral(e.AsMap())
	case ast.CallKind:
		return c.call(e)
	}
	return c.fail(e, "there are no message types; write a map, such as {'name': 1}")
}

func (c *compiler) compileAll(exprs []ast.Expr) []code {
	codes := make([]code, len(exprs))
	for i, e := range exprs {
		codes[i] = c.compile(e)
	}
	return codes
}

func constant(v any) code { return func(*evaluation) (any, error) { return v, nil } }

func (c *compiler) variable(e ast.Expr, field string) code {
	name := e.AsIdent()
	for slot, bound := range slices.Backward(c.bound) {
		if bound == name {
			return func(ev *evaluation) (any, error) { return ev.locals[slot], nil }
		}
	}
	c.out.refs = append(c.out.refs, Ref{name, field, c.base + c.offset(e), c.revealed > 0})
	leads := c.leading[e.ID()]
	return func(ev *evaluation) (any, error) {
		if ev.scope == nil {
			return nil, nil
		}
		v, ok := ev.scope.Lookup(name)
		if !ok {
			return nil, nil
		}
		if t, ok := v.(time.Time); ok {
			return t.UTC(), nil
		}
		if kindOf(v) == aStranger {
			return Normalize(v)
		}
		if leads && ev.onto == name {
			if ev.adds = true; kindOf(v) == aText {
				return "", nil
			}
			return []any{}, nil
		}
		if ev.masks != nil {
			if m := ev.masks.MaskOf(name, v); m != nil {
				ev.marked = true
				return mark(v, m), nil
			}
		}
		return v, nil
	}
}

func both(ev *evaluation, left, right code) (a, b any, err error) {
	if a, err = left(ev); err == nil {
		b, err = right(ev)
	}
	return a, b, err
}

func callTo(e ast.Expr, name string) ([]ast.Expr, bool) {
	if e.Kind() != ast.CallKind || e.AsCall().FunctionName() != name {
		return nil, false
	}
	return e.AsCall().Args(), true
}

// textLiteral is "" for anything else.
func textLiteral(e ast.Expr) string {
	text, _ := e.AsLiteral().(types.String)
	return string(text)
}
