package command

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// ownActions are those that a program has added to the command line.
type ownActions []effect.Action

// allSpecs describes every outbound action that this program's server has, for commands that perform none.
func (own ownActions) allSpecs() []ruleset.EffectSpec {
	return services.Specs(append(effect.Standard(nil, nil, nil), own...))
}

// actionName leaves room for "action_" in the 40 characters of a tool's name.
var actionName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,32}$`)

// check refuses an action that no rule set could use, or that would replace another.
func (own ownActions) check() error {
	if len(own) == 0 {
		return nil
	}
	taken := map[string]string{}
	for _, key := range []string{"when", "on_error", "retry", "into"} {
		taken[key] = "a key that stands beside an action"
	}
	for _, builtIn := range ruleset.Actions(ownActions(nil).allSpecs()) {
		taken[builtIn.Name] = "a built-in action"
	}
	for _, action := range own {
		var err error
		switch {
		case !actionName.MatchString(action.Name):
			err = errors.New("its name must be up to 33 of a-z, 0-9 and _, with a letter first")
		case taken[action.Name] != "":
			err = fmt.Errorf("that is the name of %s", taken[action.Name])
		case action.Perform == nil:
			err = errors.New("it has no Perform")
		case slices.ContainsFunc(action.Params, func(f *forms.Field) bool { return f == nil || f.Name == "" }):
			err = errors.New("one of its parameters has no name")
		case slices.Contains(action.Params.Names(), "into"):
			err = errors.New("into takes its result, so no parameter can have that name")
		}
		if err != nil {
			return fmt.Errorf("this program cannot add the action %q: %w", action.Name, err)
		}
		taken[action.Name] = "another of its actions"
	}
	return nil
}
