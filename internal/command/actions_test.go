package command

import (
	"context"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestAnActionThatCannotBeAddedIsRefused(t *testing.T) {
	named := func(name string, params ...*forms.Field) effect.Action {
		return effect.New(name, "", params, func(context.Context, effect.Call, struct{}) (int, error) { return 0, nil })
	}
	for _, c := range []struct {
		action effect.Action
		want   string
	}{
		{named(""), `"": its name must be`},
		{named("Open Ticket"), `"Open Ticket": its name must be`},
		{named(strings.Repeat("a", 34)), "up to 33"},
		{named("http"), `"http": that is the name of a built-in action`},
		{named("save"), "a built-in action"},
		{named("human"), "a built-in action"},
		{named("retry"), "a key that stands beside an action"},
		{named("first"), "another of its actions"},
		{effect.Action{EffectSpec: ruleset.EffectSpec{Name: "idle"}}, "no Perform"},
		{named("ship", nil), "has no name"},
		{named("ship", &forms.Field{Name: "into"}), "into takes its result"},
	} {
		if err := (ownActions{named("first"), c.action}).check(); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the action %q: the error is %v, want one with %q", c.action.Name, err, c.want)
		}
	}
}
