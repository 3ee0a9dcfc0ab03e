package expr

import (
	"context"
	"fmt"
)

// What one evaluation may build, and the estimates charged against it.
const (
	maxMemory  = 64 << 20
	itemBytes  = 16  // a slot of a list
	boxedBytes = 48  // a slot, and a new number or text header in it
	mapBytes   = 320 // a small map
	entryBytes = 80
)

var errMemory = fmt.Errorf("the expression builds more than %d MiB of values", maxMemory>>20)

// code is a compiled part of an expression.
type code func(*evaluation) (any, error)

// evaluation is the state of one Eval or Fill.
type evaluation struct {
	ctx    context.Context
	scope  Scope
	locals []any // the variables of macros
	stack  []any // the arguments of calls in progress
	memory int
	output int   // the size of the results that were measured
	built  bool  // a list or map was made, so the result may be huge or hold timestamps
	halted error // once set it ends the evaluation; not even && and || get past it

	masks  MaskedScope // nil unless secrecy is followed
	marked bool        // a secret was read
	onto   string      // the variable that reads as empty where it leads; see [Template.MarkOnto]
	adds   bool        // it did
}

func (ev *evaluation) evaluate(e *Expr) (result Marked, _ error) {
	if !ev.alive() {
		return result, ev.halted
	}
	ev.locals, ev.built = make([]any, e.locals), false
	v, err := e.run(ev)
	if ev.onto = ""; ev.halted != nil {
		return result, ev.halted
	}
	if err != nil {
		return result, err
	}
	v, result.Mask = unmark(v)
	if result.Value, err = ev.export(v); !result.Secret() {
		result.Mask = nil
	}
	return result, err
}

// alive reports whether to go on. Every loop asks it.
func (ev *evaluation) alive() bool {
	if err := ev.ctx.Err(); err != nil && ev.halted == nil {
		ev.halted = fmt.Errorf("the expression was stopped: %w", err)
	}
	return ev.halted == nil
}

// spend charges for count things of a size, before they are made.
func (ev *evaluation) spend(count, size int) error {
	if size > 0 && count > (maxMemory-ev.memory)/size {
		ev.halted = errMemory
	} else {
		ev.memory += count * size
	}
	ev.alive()
	return ev.halted
}

// build is spend for the items of a list or map.
func (ev *evaluation) build(count, size int) error {
	ev.built = true
	return ev.spend(count, size)
}

// test evaluates a condition. What it built is garbage afterwards, and is not charged.
func (ev *evaluation) test(c code) (bool, error) {
	before := ev.memory
	v, err := c(ev)
	b, err := condition(plain(v), err)
	ev.memory = before
	return b, err
}

// release takes back what was charged since mark, if the result v cannot hold on to it.
func (ev *evaluation) release(mark int, v any) {
	if kindOf(plain(v))&(aText|aList|aMap|anOptional) == 0 {
		ev.memory = mark
	}
}

// text is Text for a result, charged before it is written.
func (ev *evaluation) text(v any) (string, error) {
	if err := ev.spend(sizeWithin(v, maxMemory), 1); err != nil {
		return "", err
	}
	v, err := Normalize(v)
	return Text(v), err
}
