package services_test

import (
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
)

const guardedSource = `
name: guarded
title: Pay
internal: true
inputs: {amount: {type: number}, boss: {type: string, default: bo@x.test}}
rules:
  - do:
      - set: {limit: 100, note: plain}
      - rule: {ruleset: level, with: {amount: "{{ amount }}"}, into: risk}
      - check: {assert: amount < 9000, message: Large, accept: {by: ["role:cfo"]}}
      - gate: {}
  - name: review
    when: amount > limit || risk.high
    do:
      - human:
          title: Approve
          fields: {ok: {type: boolean}}
          assignees: ["role:finance", "{{ boss }}"]
          exclude: [intern@x.test]
          quorum: 2
          veto: "!form.ok"
          escalate: {after: 1d, to: ["role:board"]}
          notify: [{email: {to: desk@x.test, subject: Review, body: "{{ link }}"}}]
          into: answer
      - {stop: {}, when: answer.vetoed}
  - name: confirm
    do:
      - human: {fields: {seen: {type: boolean}}, allow_agents: true, into: second}
      - rule: {ruleset: strict}
  - name: pay
    when: second.seen
    do: [{http: {method: POST, url: "https://bank.test/pay"}}]
`

const levelSource = `{name: level, title: Level, inputs: {amount: {type: number}}, outputs: {high: {type: boolean}}, rules: [{do: [{set: {high: "{{ amount > 50 }}"}}]}]}`

func TestEveryChangeInWhoMayStartOrAnswerGivesANotice(t *testing.T) {
	r := newRig(t, nil, func(c *services.Config) { c.Actions = effect.Standard(nil, nil, nil) })
	const timed = `{name: timed, triggers: [{cron: {at: "0 9 * * *", started_by: a@x.test}}, {nats: {subject: in, when: body.ok}}]}`
	const first = `{name: first, match: first, inputs: {n: {type: number}}, rules: [{when: n < 5, do: [{log: {message: Small}}]}, {name: ask, do: [{human: {}}]}]}`
	const own = `{name: own, rules: [{name: only, when: 'run.started_by.email == "a@x.test"', do: [{log: {message: Hi}}]}]}`
	const saves = `{name: saves, rules: [{name: keep, do: [{set: {c: kim}}, {save: {path: "cust/{{ c }}.json", content: 1}}]}]}`
	r.publish(guardedSource, levelSource, saves, timed, first, own, `{name: strict, rules: [{do: [{human: {assignees: [cy@x.test]}}]}]}`, `{name: lax, rules: [{do: [{human: {}}]}]}`)
	const form = "in the form in the rule review, "
	for source, edits := range map[string]map[string]string{
		guardedSource: {
			"title: Pay => title: Payment":                            "",
			"title: Approve => title: Decide":                         "",
			"message: Large => message: Big":                          "",
			"note: plain => note: other":                              "",
			"rules:\n => rules:\n  - do: [{log: {message: Hello}}]\n": "",

			"bank.test/pay => bank.test/refund":                      "in the http action in the rule pay, url is now https://bank.test/refund; it was https://bank.test/pay",
			"method: POST => method: DELETE":                         "in the http action in the rule pay, method is now DELETE",
			`method: POST => method: POST, json: {to: "{{ boss }}"}`: "in the http action in the rule pay, json.to is now {{ boss }}",

			"internal: true => ":                                 "guarded: in the rule set, internal is removed; it was true",
			"role:finance => role:sales":                         form + `assignees is now ["role:sales","{{ boss }}"]; it was ["role:finance","{{ boss }}"]`,
			"exclude: [intern@x.test] => ":                       form + "exclude is removed",
			"quorum: 2 => quorum: 1":                             form + "quorum is now 1; it was 2",
			"quorum: 2 => quorum: 2\n          allow_self: true": form + "allow_self is now true",
			`"!form.ok" => "false"`:                              form + "veto is now false",
			"role:board => role:all":                             form + "escalate.to is now",
			"after: 1d => after: 1s":                             form + "escalate.after is now 1s",
			"desk@x.test => me@x.test":                           form + "notify.1.email.to is now me@x.test",
			"amount > limit || => ":                              form + "the condition is now risk.high",
			"allow_agents: true => allow_agents: false":          "in the form in the rule confirm, allow_agents is now false",
			"into: second => into: second, max_uses: 9":          "max_uses is now 9",
			"second} => second}\n        when: amount > 5":       "in the form in the rule confirm, the condition is now amount > 5",
			"role:cfo => role:all":                               "in the check in the rule rule_1, accept.by is now",
			`, accept: {by: ["role:cfo"]} => , severity: info`:   "the check in the rule rule_1 is removed",
			"      - gate: {}\n => ":                             "the gate in the rule rule_1 is removed",
			"ruleset: strict => ruleset: lax":                    "in the call in the rule confirm, ruleset is now lax; it was strict",
			"      - rule: {ruleset: strict}\n => ":              "the call in the rule confirm is removed",
			"{ruleset: strict} => {ruleset: strict}\n        on_error: [{continue: {}}]": "on_error.1.continue is now",
			"limit: 100 => limit: 900": "in the deciding value limit, source 1 is now 900; it was 100",
			"bo@x.test => me@x.test":   "in the deciding value boss, input.default is now me@x.test",
			`"{{ amount }}"} => 1}`:    "in the deciding value risk, source 1",
			"- gate: {} => - gate: {}\n      - {stop: {}, when: amount == 777}":                      form + "what comes before it is now gate, then stop when amount == 777",
			"- gate: {} => - gate: {}\n      - http: {method: POST, url: \"https://bank.test/pay\"}": form + "what comes before it is now gate, then http",
			"    when: second.seen\n => ":                             "in the answer second, use 1 is removed; it was http when second.seen",
			"role:finance => role:finance" + strings.Repeat("x", 300): form + "assignees is now",
		},
		levelSource: {"Level => Risk": "", "50 => 500": "level can change who is asked, or whether anyone is, in a calling rule set"},
		saves: {
			"cust/{{ c }} => policy/limits":                         "in the save action in the rule keep, path is now policy/limits.json",
			"c: kim => c: lee":                                      "in the deciding value c, source 1 is now lee",
			`, {save: {path: "cust/{{ c }}.json", content: 1}} => `: "the save action in the rule keep is removed",
		},
		timed: {
			"a@x.test => b@x.test": "triggers.1.cron.started_by is now b@x.test",
			", when: body.ok => ":  "triggers.2.nats.when is removed",
		},
		first: {"n < 5 => n < 500": "in the form in the rule ask, the condition is now unless an earlier rule fires: n < 500"},
		own:   {"a@x.test => b@x.test": "in the log in the rule only, the condition is now"},
	} {
		for edit, want := range edits {
			from, to, _ := strings.Cut(edit, " => ")
			if !strings.Contains(source, from) {
				t.Fatalf("the source lacks %q", from)
			}
			proposal := r.propose(operator, strings.Replace(source, from, to, 1))
			if got := strings.Join(proposal.Notices, "\n"); proposal.Problems.Failed() || !strings.Contains(got, want) || want == "" && got != "" {
				t.Errorf("%s: the notices are %q, want %q; problems: %v", edit, got, want, proposal.Problems)
			}
		}
	}
}
