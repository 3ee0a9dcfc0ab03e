package ruleset_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

const everything = `name: everything
title: All of it
match: first
key: "{{ id }}"
inputs: {id: {required: true}, pin: {secret: true}}
outputs: {token: {secret: true}}
prompts:
  greet: {arguments: {who: {}}, messages: [{text: "Hello {{ who }}"}]}
triggers:
  - cron: {at: "0 9 * * MON", timezone: Europe/Berlin, inputs: {id: "{{ now }}"}}
  - webhook: {secret: "{{ secrets.HOOK }}", signature: github, inputs: {id: "{{ body.id }}"}}
  - nats: {subject: orders.*, id: "{{ subject }}", inputs: {id: "{{ vars.ZONE }}"}}
rules:
  - when: id != ""
    do:
      - human:
          fields: {code: {secret: true}, note: {}}
          into: answer
          assignees: "role:a"
          notify: [{email: {to: "{{ assignees }}", subject: a, body: "{{ link }}"}}]
          escalate: {after: 1h, to: "role:b", notify: [{email: {to: "{{ vars.BOSS }}", subject: a, body: b}}]}
          on_expire: [{log: {message: late}}, {stop: }]
      - http: {url: "{{ secrets.URL }}", into: reply}
        retry: {attempts: 3}
        on_error: [{continue: {}}]
    else:
      - each: {in: "[1]", as: item, do: [{rule: {ruleset: everything, with: {id: a}}}]}
  - do:
      - human: {assignees: "role:a", quorum: 2, fields: {code: {secret: true}}, into: board}
      - receive: {send: [{http: {url: "{{ link }}"}}]}
      - repeat: {do: [{do: [{wait: {for: 1s}}]}], until: true, max: 2}
tests:
  - name: one
    inputs: {id: "{{ not a hole }}"}
    answers: [expire, {values: {note: a}, by: a@example.com, kind: user, roles: [a], refused: true}]
    effects: [{error: down}, {status: 500, error: x}, ok]
    vars: {ZONE: 1}
    now: 2026-01-02
    expect: {status: failed, error: down}
`

func TestActionsAreLinkedByPath(t *testing.T) {
	set := parse(t, everything)
	for path, want := range map[string]string{
		"0.do.0":             "human in do, before 0.do.1",
		"0.do.0.notify.0":    "email in notify of 0.do.0",
		"0.do.0.escalate.0":  "email in escalate of 0.do.0",
		"0.do.0.on_expire.0": "log in on_expire of 0.do.0, before 0.do.0.on_expire.1",
		"0.do.1.on_error.0":  "continue in on_error of 0.do.1",
		"0.else.0.do.0":      "rule in do of 0.else.0",
		"1.do.1.send.0":      "http in send of 1.do.1",
		"1.do.2.do.0.do.0":   "wait in do of 1.do.2.do.0",
	} {
		a := set.Action(path)
		got := fmt.Sprintf("%s in %s", a.Name, a.Branch)
		if a.Parent != nil {
			got += " of " + a.Parent.Path
		}
		if a.Next != nil {
			got += ", before " + a.Next.Path
		}
		if got != want || a.Rule != set.Rules[path[0]-'0'] {
			t.Errorf("%s: got %q in rule %d, want %q", path, got, a.Rule.Index, want)
		}
	}
}

func TestCompiledSettings(t *testing.T) {
	set := parse(t, everything)
	equal(t, set.Calls, []string{"everything"})
	equal(t, set.Effects, []string{"email", "http"})
	equal(t, set.Vars, []string{"BOSS", "ZONE"})
	equal(t, set.Secrets, []string{"HOOK", "URL"})
	equal(t,
		[]any{set.Timeout, set.MatchFirst, set.Rules[1].Name, set.Prompts[0].Name, set.Prompts[0].Messages[0].Role},
		[]any{30 * time.Second, true, "rule_2", "everything_greet", "user"})
	equal(t,
		[]any{set.Triggers[0].Cron.Location.String(), *set.Triggers[1].Webhook, set.Triggers[2].Subject, set.Triggers[2].Cron == nil},
		[]any{"Europe/Berlin", ruleset.Webhook{Secret: "HOOK", Signature: "github"}, "orders.*", true})

	h := set.Action("0.do.0").Step.(*ruleset.Human)
	var defaults []string
	for _, setting := range []*expr.Template{h.Title, h.Description, h.ExpiresIn, h.MaxUses, h.AllowAgents, h.AllowSelf} {
		v, _ := setting.Constant()
		defaults = append(defaults, expr.Text(v))
	}
	equal(t, defaults, []string{"All of it", "", "24h", "1", "false", "false"})

	retried, once := set.Action("0.do.1").Step.(*ruleset.Effect), set.Action("1.do.1.send.0").Step.(*ruleset.Effect)
	equal(t,
		[]any{retried.Retry, retried.Into, len(retried.Params), once.Retry.Attempts},
		[]any{ruleset.Retry{Attempts: 3, Backoff: time.Second}, "reply", 1, 1})
}

func TestGoldenTestsAreReadAsWritten(t *testing.T) {
	want := ruleset.Test{
		Name: "one", Line: 33,
		Inputs: map[string]any{"id": "{{ not a hole }}"},
		Answers: []ruleset.Answer{
			{Expire: true},
			{Values: map[string]any{"note": "a"}, By: "a@example.com", Kind: "user", Roles: []string{"a"}, Refused: true},
		},
		Effects: []ruleset.EffectResult{{Error: "down"}, {Value: value(t, `{"status": 500, "error": "x"}`)}, {Value: "ok"}},
		Vars:    map[string]string{"ZONE": "1"},
		Now:     time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC),
		Expect:  ruleset.Expectation{Status: "failed", Error: "down"},
	}
	if got := parse(t, everything).Tests[0]; !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func value(t *testing.T, text string) map[string]any {
	t.Helper()
	v, err := expr.ParseJSON([]byte(text))
	must(t, err)
	return v.(map[string]any)
}

func TestMask(t *testing.T) {
	const text = `{"id": "a", "pin": "SECRET", "token": "SECRET", "answer": {"code": "SECRET", "note": "b"},
		"board": {"vetoed": false, "answers": [{"by": "c", "values": {"code": "SECRET"}}]}}`
	set, context := parse(t, everything), value(t, text)
	for key, v := range context {
		want := value(t, strings.ReplaceAll(text, "SECRET", "********"))[key]
		if got := set.MaskOf(key, v).Hide(v); !expr.Equal(got, want) {
			t.Errorf("%s is shown as %v, want %v", key, got, want)
		}
	}
	if !expr.Equal(context, value(t, text)) {
		t.Errorf("the context changed: %v", context)
	}
}

func TestLateRef(t *testing.T) {
	for source, want := range map[string]bool{
		"secrets.A": true, "secrets['A']": true, "link": true,
		"secrets": false, "link.a": false, "secrets.A + ''": false, "vars.A": false,
	} {
		hole, err := expr.Compile(source)
		must(t, err)
		if _, got := ruleset.LateRef(hole); got != want {
			t.Errorf("%s: got %v", source, got)
		}
	}
}

func TestLinkAgainstPublishedRuleSets(t *testing.T) {
	caller := parse(t, "name: caller\nrules: [{do: [{rule: {ruleset: callee, with: {a: x}}}]}]")
	published := map[string]*ruleset.RuleSet{"caller": caller, "callee": parse(t, "name: callee\ninputs: {a: {}}")}
	changed := parse(t, "name: callee\ninputs: {b: {}}")
	const mismatch = `"a" is not an input of callee; expected b`
	for _, c := range []struct {
		sets []*ruleset.RuleSet
		want string
	}{
		{[]*ruleset.RuleSet{caller}, ""},
		{[]*ruleset.RuleSet{caller, changed}, "test.yaml:2:47: " + mismatch},
		{[]*ruleset.RuleSet{changed}, "test.yaml:2:47: warning: " + mismatch},
	} {
		if got := ruleset.Link(c.sets, published).Error(); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func manyRules(n int) []byte {
	text := []byte("name: many\ninputs: {amount: {type: number}}\nrules:\n")
	for i := range n {
		text = fmt.Appendf(text, "  - name: r%d\n    when: amount > %[1]d\n    do: [{set: {k%[1]d: \"{{ amount * 2 }}\"}}]\n", i)
	}
	return text
}

func BenchmarkParse(b *testing.B) {
	for _, rules := range []int{100, 1000, 5000} {
		b.Run(fmt.Sprint(rules), func(b *testing.B) {
			source := string(manyRules(rules))
			b.ReportAllocs()
			for b.Loop() {
				parse(b, source)
			}
		})
	}
}
