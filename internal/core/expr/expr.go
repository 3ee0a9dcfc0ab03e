package expr

import (
	"context"
	"fmt"
	"strings"
)

// A Scope gives the variables of an expression: values, or a time.Time. A name that is not found is null.
type Scope interface {
	Lookup(name string) (any, bool)
}

// Values is a Scope held in a map.
type Values map[string]any

// Lookup implements [Scope].
func (v Values) Lookup(name string) (any, bool) {
	value, ok := v[name]
	return value, ok
}

// An Error is a mistake found while compiling.
type Error struct {
	Offset  int // in runes, into the source or the template's text
	Message string
}

func (e *Error) Error() string { return e.Message }

// A Ref is one use of a free variable.
type Ref struct {
	Name   string
	Field  string // selected directly from it, as in a.b, a["b"] and has(a.b), or ""
	Offset int    // as in Error
	// Revealed is set inside reveal().
	Revealed bool
}

// An Expr is a compiled expression. It is safe for concurrent use.
type Expr struct {
	source string
	run    code
	refs   []Ref
	alone  bool
	locals int
	// patterns are the literal ones.
	patterns []*Pattern
}

// Compile compiles a CEL expression. Variables need no declaring: the caller checks [Expr.Refs].
// A failure is an *[Error].
func Compile(source string) (*Expr, error) { return compileAt(source, 0) }

// Source is the expression as written, without surrounding space.
func (e *Expr) Source() string { return strings.TrimSpace(e.source) }

// Refs lists each use of a free variable, in source order. The caller must not change it.
func (e *Expr) Refs() []Ref { return e.refs }

// Patterns lists the literal patterns of the expression's matches calls. The caller must not change it.
func (e *Expr) Patterns() []*Pattern { return e.patterns }

// Alone reports whether the whole expression is just name or name.field.
func (e *Expr) Alone() (Ref, bool) {
	if !e.alone {
		return Ref{}, false
	}
	return e.refs[0], true
}

// Eval gives the expression's value. Timestamps become RFC 3339 text in UTC, and durations the
// text of [FormatDuration]. When ctx ends, the error wraps ctx.Err(). The scope may be nil.
// No error quotes a value from the scope.
func (e *Expr) Eval(ctx context.Context, s Scope) (any, error) {
	ev := &evaluation{ctx: ctx, scope: s}
	v, err := ev.evaluate(e)
	return v.Value, err
}

// Bool is Eval for a condition: anything but a boolean is an error.
func (e *Expr) Bool(ctx context.Context, s Scope) (bool, error) {
	return condition(e.Eval(ctx, s))
}

func condition(v any, err error) (bool, error) {
	b, ok := v.(bool)
	if !ok && err == nil {
		err = fmt.Errorf("a condition must be true or false, not %s", TypeName(v))
	}
	return b, err
}
