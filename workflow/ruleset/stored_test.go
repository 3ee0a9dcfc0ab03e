package ruleset_test

import (
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestAStoredVersionSkipsTheChecksOfPublishing(t *testing.T) {
	effects := []ruleset.EffectSpec{{Name: "ship", Params: forms.Fields{{Name: "to", Type: forms.String, Required: true}}}}
	for source, loads := range map[string]bool{
		`{name: get_run}`:                                                              true,
		`{name: a, inputs: {now: {}}}`:                                                 true,
		`{name: a, rules: [{when: typo, do: []}]}`:                                     true,
		`{name: a, rules: [{do: [{ship: {}}]}]}`:                                       true,
		`{name: a, rules: [{do: [{human: {assignees: nobody, quorum: 2}}]}]}`:          true,
		`{name: a, rules: [{do: [{ship: {to: x}, on_error: [{log: {message: x}}]}]}]}`: true,
		`{name: a, rules: [{do: [{shop: {to: x}}]}]}`:                                  false,
		`{name: a, rules: [{do: [{ship: {to: x, by: y}}]}]}`:                           false,
		`{name: a, rules: [{when: "1 +", do: []}]}`:                                    false,
	} {
		file := ruleset.File{Path: "a.yaml", Content: []byte(source)}
		if rs, _ := ruleset.Parse(file, effects); rs != nil {
			t.Errorf("%s can be published", source)
		}
		if rs, problems := ruleset.ParseStored(file, effects); (rs != nil) != loads {
			t.Errorf("%s: loads = %v, want %v: %v", source, rs != nil, loads, problems)
		}
	}
}
