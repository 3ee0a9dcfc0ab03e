package mcp

import "testing"

func TestAMaskedOutputNeverBreaksTheSchema(t *testing.T) {
	a := newSite(t, `
name: bonus
inputs: {salary: {type: number, secret: true}}
outputs: {bonus: {type: number}, note: {}, high: {type: boolean}}
rules: [{do: [{set: {bonus: "{{ salary / 10 }}", note: "Of {{ salary }}", high: "{{ salary > 100 }}"}}]}]
`).agent(everything)
	a.call("bonus", `{"salary": 5000}`).has("outputs.note", "Of ********", "outputs.high", "true").says("they hold a secret: bonus.")
}
