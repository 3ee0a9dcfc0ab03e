package run

import (
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineLoop((*decision).each, (*decision).nextItem)
	defineLoop((*decision).repeat, (*decision).nextRound)
	defineAction((*decision).next)
	defineAction((*decision).breakLoop)
}

func (d *decision) each(a *ruleset.Action, step *ruleset.Each) error {
	list, err := step.In.Mark(&d.budget, d.scope())
	if err != nil {
		return err
	}
	value := list.Value
	items, isList := value.([]any)
	switch {
	case value == nil, isList && len(items) == 0: // a list field left blank is null
		return d.done(nil)
	case !isList:
		return failf(codeInvalidValue, "each needs a list, not %s", expr.TypeName(value))
	}
	size := expr.Size(value) + list.Mask.Size()
	if size+expr.Size(items[0]) > MaxContextBytes+commitBytes {
		return failf(codeLimit, "the list of each is past the limit of %d KiB", MaxContextBytes>>10)
	}
	if err := d.write(step.As, list.Item(0)); err != nil {
		return err
	}
	d.bytes += size
	d.top().setLocal(a.Path, Local{Items: items, Mask: list.Mask, unrecorded: true})
	d.enter(step.Do)
	return nil
}

func (d *decision) nextItem(a *ruleset.Action, step *ruleset.Each) error {
	f := d.top()
	loop := f.Locals[a.Path]
	if loop.Index++; loop.Index == len(loop.Items) {
		f.At = a.Path
		return nil
	}
	if err := d.write(step.As, expr.Marked{Value: loop.Items, Mask: loop.Mask}.Item(loop.Index)); err != nil {
		return err
	}
	f.setLocal(a.Path, loop)
	d.enter(step.Do)
	return nil
}

// repeat counts down the rounds that are left.
func (d *decision) repeat(a *ruleset.Action, step *ruleset.Repeat) error {
	rounds, err := d.count("max", step.Max)
	if err != nil {
		return err
	}
	d.top().setLocal(a.Path, Local{Index: rounds})
	d.enter(step.Do)
	return nil
}

func (d *decision) nextRound(a *ruleset.Action, step *ruleset.Repeat) error {
	f := d.top()
	holds, err := step.Until.Bool(&d.budget, d.scope())
	switch left := f.Locals[a.Path].Index - 1; {
	case err != nil:
		return err
	case holds:
		f.At = a.Path
	case left == 0:
		return failf(codeLimit, "repeat reached its max before %s held", step.Until.Source())
	default:
		f.setLocal(a.Path, Local{Index: left})
		d.enter(step.Do)
	}
	return nil
}

// next stands after the last action of the innermost loop.
func (d *decision) next(a *ruleset.Action, _ *ruleset.Next) error {
	loop := a.Loop()
	for a.Parent != loop {
		a = a.Parent
	}
	for a.Next != nil {
		a = a.Next
	}
	d.dropLocalsIn(loop)
	d.top().At, d.top().After = a.Path, true
	return nil
}

func (d *decision) breakLoop(a *ruleset.Action, _ *ruleset.Break) error {
	d.skipTo(a.Loop())
	return nil
}
