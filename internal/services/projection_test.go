package services_test

import (
	"encoding/json"
	"path"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
)

// Each value says who may see it: OPEN everyone, PRIVATE administrators, SECRET nobody.
var projectionSources = []string{`
name: outer
expose: [open, pin, answer, child, result]
inputs: {open: {}, private: {}, pin: {secret: true}}
outputs: {result: {type: object}}
rules:
  - when: private != ""
    do:
      - set: {copy: "{{ private }}", fromvar: "{{ vars.V }}"}
      - rule: {ruleset: middle, into: child, with: {given: "{{ private }}"}}
      - log: {message: "pin {{ pin }}, child {{ child }}"}
      - each:
          in: "[private]"
          as: item
          do:
            - human:
                title: "{{ private }} {{ pin }}"
                description: "{{ pin }} {{ child }}"
                max_uses: 2
                fields: {comment: {}, code: {secret: true, value: "{{ pin }}"}}
                into: answer
      - fail: "{{ private }} {{ pin }}"
        when: answer.comment == "OPEN-fail"
      - rule: {ruleset: middle, into: result}
`, `
name: middle
expose: [given]
inputs: {given: {}}
outputs: {made: {type: object}, label: {}}
rules: [{do: [{rule: {ruleset: mint, into: made}}, {set: {label: OPEN-label}}]}]
`, `
name: mint
outputs: {password: {secret: true}}
rules: [{do: [{set: {password: SECRET-minted}}]}]
`}

func TestEachAudienceSeesOnlyItsValues(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(projectionSources...)
		reader := r.agent(access.Grant{AllRulesets: true, Logs: access.Read})
		paused := r.start("outer", values{"open": "OPEN-input", "private": "PRIVATE-input", "pin": "SECRET-input"})
		form, err := r.Runs.Form(r.ctx, linkHolder, paused.Form.URL)
		r.check(err)
		ended := []runs.Result{
			r.answer(paused, values{"comment": "OPEN-answer", "code": "SECRET-answer"}),
			r.answer(paused, values{"comment": "OPEN-fail"}),
		}
		r.same(ended[0].Status, runs.Completed)
		r.same(ended[1].Status, runs.Failed)
		r.restart(0)

		seen := map[string]string{"form": r.json(form.Title) + r.json(form.Description) + r.json(form.Described) + r.json(form.Schema)}
		for _, run := range ended {
			for name, p := range map[string]access.Principal{"admin": operator, "token": reader} {
				detail, err := r.Runs.RunDetail(r.ctx, p, run.RunID)
				r.check(err)
				seen[name+" events"] += r.json(r.events(p, run))
				seen[name+" context"] += r.json(detail.Context) + r.json(detail.Outputs)
			}
		}
		never := []string{"SECRET", path.Base(paused.Form.URL)}
		for _, c := range r.commits() {
			messages, err := r.Runs.Messages(r.ctx, c)
			r.check(err)
			for _, m := range messages {
				seen["nats"] += string(m.Data)
			}
			for _, event := range c.Events {
				var stored struct{ Nonce string }
				if json.Unmarshal(event.Data, &stored) == nil && stored.Nonce != "" {
					never = append(never, stored.Nonce)
				}
				if strings.Contains(string(event.Data), never[1]) {
					t.Errorf("%s stores the link", event.Type)
				}
			}
		}
		r.same(len(never), 3)
		for audience, text := range seen {
			want := map[string]bool{
				"PRIVATE": audience == "form" || strings.HasPrefix(audience, "admin"), "********": true,
				"OPEN-label": true, "OPEN-input": audience != "form", "OPEN-answer": audience != "form",
			}
			for _, word := range never {
				want[word] = false
			}
			for word, visible := range want {
				if strings.Contains(text, word) != visible {
					t.Errorf("%s: %s should be visible: %t\n%s", audience, word, visible, text)
				}
			}
		}
	}, func(c *services.Config) { c.Vars = map[string]string{"V": "PRIVATE-var"} })
}

func TestWhatIsAddedToAnExposedListReachesNATS(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`
name: gather
expose: [list]
rules:
  - do: [{set: {list: [1, 2, 3, 4, 5, 6, 7, 8, 9]}}, {human: {}}, {set: {list: "{{ list + [10] }}"}}]
  - do: [{set: {list: "{{ list + [11] }}"}}]
`)
		r.answer(r.start("gather", nil), nil)
		var list []int
		for _, c := range r.commits() {
			messages, err := r.Runs.Messages(r.ctx, c)
			r.check(err)
			for _, m := range messages {
				var event struct {
					Data struct{ Set, Append map[string][]int }
				}
				r.check(json.Unmarshal(m.Data, &event))
				if whole, set := event.Data.Set["list"]; set {
					list = whole
				}
				list = append(list, event.Data.Append["list"]...)
			}
		}
		r.same(list, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
	})
}
