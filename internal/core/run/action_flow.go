package run

import (
	"maps"
	"strings"

	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction((*decision).group)
	defineAction((*decision).stopRules)
	defineAction((*decision).fail)
	defineAction((*decision).nextRule)
	defineAction((*decision).resumeAfter)
}

func (d *decision) group(_ *ruleset.Action, step *ruleset.Group) error {
	d.enter(step.Do)
	return nil
}

func (d *decision) stopRules(*ruleset.Action, *ruleset.Stop) error {
	d.goToRule(len(d.ruleset().Rules))
	return nil
}

func (d *decision) fail(_ *ruleset.Action, step *ruleset.Fail) error {
	message, err := d.shownText(step.Message)
	if err != nil {
		return err
	}
	return &Failure{Code: codeFailed, Message: message}
}

func (d *decision) nextRule(*ruleset.Action, *ruleset.Continue) error {
	d.goToRule(d.top().Rule + 1)
	return nil
}

func (d *decision) resumeAfter(a *ruleset.Action, _ *ruleset.Resume) error {
	d.skipTo(a.Handled())
	return nil
}

// skipTo stands after an action that the current one lies in.
func (d *decision) skipTo(target *ruleset.Action) {
	d.dropLocalsIn(target)
	d.top().At, d.top().After = target.Path, true
}

// dropLocalsIn ends the loops and handlers inside an action.
func (d *decision) dropLocalsIn(a *ruleset.Action) {
	maps.DeleteFunc(d.top().Locals, func(path string, _ Local) bool { return strings.HasPrefix(path, a.Path+".") })
}
