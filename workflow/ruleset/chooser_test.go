package ruleset_test

import (
	"strings"
	"testing"

	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestCheckWarnsWhereTheCallerChoosesWhoAnswers(t *testing.T) {
	const mail = `notify: [{email: {subject: a, body: "{{ link }}", to: `
	for actions, want := range map[string]string{
		`{human: {assignees: ["{{ who }}"]}}`: `7:33: warning: ` +
			`the input "who" chooses this form's assignees`,
		`{set: {a: "{{ who.trim() }}", b: {to: "{{ a }}"}}}, {human: {assignees: "{{ b.to }}"}}`: `"who" chooses this form's assignees`,
		`{each: {in: "[who]", as: p, do: [{human: {assignees: "{{ p }}"}}]}}`:                    `"who" chooses this form's assignees`,
		`{table: {into: p, rows: [{then: "{{ who }}"}]}}, {human: {assignees: "{{ p }}"}}`:       `"who" chooses this form's assignees`,
		`{human: {assignees: "{{ who != '' ? who : 'role:a' }}", allow_agents: "{{ n < 5 }}"}}`:  `"who" chooses this form's assignees`,
		`{human: {assignees: "role:a", escalate: {after: 1h, to: ` +
			`"{{ who }}"}}}`: `"who" chooses to whom this form is escalated`,
		`{check: {assert: n > 0, accept: {by: "{{ who }}"}}}`: `"who" chooses who may accept this risk`,
		`{human: {` + mail + `"{{ who }}"}}]}}`:               `"who" chooses where this form's link goes`,

		`{human: {assignees: "{{ who }}", allow_agents: true}}`:                             "",
		`{human: {assignees: "{{ boss }}", exclude: "{{ who }}"}}`:                          "",
		`{human: {assignees: "{{ who == 'a' ? 'role:a' : {'b': 'role:b'}[who] }}"}}`:        "",
		`{human: {assignees: "role:a", ` + mail + `"{{ who }}"}}]}}`:                        "",
		`{human: {notify: [{email: {to: "{{ who }}", subject: a, body: We have asked.}}]}}`: "",
	} {
		source := `name: a
inputs:
  who: {type: string}
  boss: {type: string, options: [a@example.com]}
  n: {type: number}
rules:
- do: [` + actions + `]`
		_, problems := ruleset.Parse(ruleset.File{Content: []byte(source)}, []ruleset.EffectSpec{effect.Email(nil).EffectSpec})
		if got := problems.Error(); problems.Failed() || !strings.Contains(got, want) || len(problems) != min(len(want), 1) {
			t.Errorf("%s\ngot  %s\nwant %s", actions, got, want)
		}
	}
}
