package run

import (
	"reflect"

	"github.com/fermata/fermata/workflow/ruleset"
)

// A performer carries out the current action, whose when holds.
type performer func(d *decision, a *ruleset.Action) error

// These are by the type of an action's step, and fixed once the package is initialised.
var (
	performers = map[reflect.Type]performer{}
	// repeaters take over when a loop's list has ended.
	repeaters = map[reflect.Type]performer{}
)

// defineAction says what an action does. Unless it fails, perform must move the run on, or stop it.
// Each control action has a file named action_*.go, which calls this or one of the two below.
func defineAction[S ruleset.Step](perform func(*decision, *ruleset.Action, S) error) {
	performers[reflect.TypeFor[S]()] = forStep(perform)
}

// defineInstantAction is for an action that is over when perform returns.
func defineInstantAction[S ruleset.Step](perform func(*decision, *ruleset.Action, S) error) {
	defineAction(func(d *decision, a *ruleset.Action, step S) error { return d.done(perform(d, a, step)) })
}

// defineLoop is for an action that decides, each time that its list ends, whether to run it again.
func defineLoop[S ruleset.Step](begin, again func(*decision, *ruleset.Action, S) error) {
	defineAction(begin)
	repeaters[reflect.TypeFor[S]()] = forStep(again)
}

func forStep[S ruleset.Step](perform func(*decision, *ruleset.Action, S) error) performer {
	return func(d *decision, a *ruleset.Action) error { return perform(d, a, a.Step.(S)) }
}

func (d *decision) perform(a *ruleset.Action) error {
	if d.Actions++; d.Actions > MaxActions {
		return fatal(codeLimit, "the run took more than %d actions without a pause", MaxActions)
	}
	if a.When != nil {
		if holds, err := a.When.Bool(&d.budget, d.scope()); err != nil || !holds {
			return d.done(err)
		}
	}
	perform := performers[reflect.TypeOf(a.Step)]
	if perform == nil {
		return fatal(codeInvalidValue, "the action %s cannot be run", a.Name)
	}
	return perform(d, a)
}

// done marks the current action as finished, unless it failed.
func (d *decision) done(err error) error {
	d.top().After = err == nil
	return err
}

// enter goes into a list of the current action.
func (d *decision) enter(actions []*ruleset.Action) {
	if len(actions) == 0 {
		d.top().After = true
	} else {
		d.top().moveTo(actions[0].Path)
	}
}

// leave moves past a finished action.
func (d *decision) leave(a *ruleset.Action) error {
	f := d.top()
	delete(f.Locals, a.Path)
	switch {
	case a.Next != nil:
		f.moveTo(a.Next.Path)
		return nil
	case a.Parent == nil:
		d.endRule(a.Branch == ruleset.BranchDo)
		return nil
	}
	if again := repeaters[reflect.TypeOf(a.Parent.Step)]; again != nil {
		return again(d, a.Parent)
	}
	f.At = a.Parent.Path
	return nil
}
