package run

import (
	"maps"
	"strings"

	"github.com/fermata/fermata/workflow/ruleset"
)

// skipTo stands after an action that the current one lies in.
func (d *decision) skipTo(target *ruleset.Action) {
	d.dropLocalsIn(target)
	d.top().At, d.top().After = target.Path, true
}

// dropLocalsIn ends the loops and handlers inside an action.
func (d *decision) dropLocalsIn(a *ruleset.Action) {
	maps.DeleteFunc(d.top().Locals, func(path string, _ Local) bool { return strings.HasPrefix(path, a.Path+".") })
}

// next stands after the last action of the innermost loop.
func (d *decision) next(a *ruleset.Action) {
	loop := a.Loop()
	for a.Parent != loop {
		a = a.Parent
	}
	for a.Next != nil {
		a = a.Next
	}
	d.dropLocalsIn(loop)
	d.top().At, d.top().After = a.Path, true
}
