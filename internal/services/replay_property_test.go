package services_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
)

const orSkip = `[{set: {got: "{{ got + '-' }}"}}, {continue: {}}]`

var randomSteps = []string{
	`{set: {got: "{{ got + string(n) }}"}}`,
	`{wait: {for: 90m}}, {set: {got: "{{ got + string(now) }}"}}`,
	`{call: {text: "{{ got }}", into: reply}, retry: {attempts: 2, backoff: 1m}, on_error: ` + orSkip + `}, {set: {got: "{{ got + reply }}"}}`,
	`{human: {fields: {ok: {type: boolean}, day: {type: date, value: 2026-02-03}, fixed: {type: number, value: "{{ n }}", readonly: true},
	  why: {type: text, show_when: form.ok == false}}, into: a, expires_in: 2h, notify: [{call: {text: "{{ link }}"}}], remind_every: 45m, on_expire: ` + orSkip + `}},
	  {set: {got: "{{ got + string(a.ok) + a.day }}"}}`,
	`{each: {in: "[1, n]", as: item, do: [` + askOK + `}}, {set: {got: "{{ got + string(a.ok) }}"}}]}}`,
	`{rule: {ruleset: helper, into: h}, on_error: ` + orSkip + `}, {set: {got: "{{ got + h.said }}"}}`,
	`{check: {assert: n < 7, severity: info, message: High}}`,
	`{fail: Too high, when: n > 8}`,
}

const randomHelper = `
name: helper
outputs: {said: {type: text}}
rules: [{name: ask, do: [` + askOK + `}}, {set: {said: "{{ string(a.ok) }}"}}]}]`

func TestRandomRunsReplayTheSameAndPassAsTests(t *testing.T) {
	t.Parallel()
	for seed := range uint64(6) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			withRemote(t, func(_ *testing.T, r *rig, far *remote) {
				random := rand.New(rand.NewPCG(seed, 6))
				source := replayed(`{set: {got: ""}}`)
				for i := range 5 {
					step := strings.ReplaceAll(randomSteps[random.IntN(len(randomSteps))], "\n\t", "")
					source += fmt.Sprintf("  - {name: r%d, when: n > %d, do: [%s]}\n", i, random.IntN(4), step)
				}
				r.publish(randomHelper, source)
				var runs []runs.Result
				for range 40 {
					switch n := random.IntN(10); {
					case n < 2 || runs == nil:
						runs = append(runs, r.launchPast(values{"n": random.IntN(11)}))
					case n < 7:
						if run := r.later(runs[random.IntN(len(runs))], 0); run.Form != nil {
							r.answer(run, values{"ok": n%2 == 0})
						}
					case n < 8:
						far.gives("ok", []error{nil, errors.New("down")}[random.IntN(2)])
					}
					r.pass(time.Duration(random.IntN(20*60)) * time.Second)
				}
				// With the very same version, a replay that failed to follow would still count as same.
				report := r.replay(source + "title: Another version")
				r.same(report.Same, len(runs))
				r.same(report.Runs, []int{})
				r.same(report.UnknownRuns, []int{})
				r.pass(24 * time.Hour)
				for _, run := range runs {
					r.savedTestPasses(source, run)
				}
			})
		})
	}
}
