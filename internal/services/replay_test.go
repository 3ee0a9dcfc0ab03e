package services_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/effect"
)

// replayed is a rule set whose rule main has the given actions.
func replayed(actions string) string {
	return `
name: past
inputs: {n: {type: number, default: 5, max: 100}}
outputs: {got: {type: text}}
rules:
  - name: main
    do: [` + actions + "]\n"
}

func (r *rig) replay(sources ...string) review.ReplayReport {
	r.t.Helper()
	report, err := r.Review.Replay(r.ctx, operator, sourceFiles(sources...), nil)
	r.check(err)
	return report
}

func (r *rig) launchPast(inputs values) runs.Result {
	r.t.Helper()
	run, err := r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "past", Inputs: inputs, NoWait: true})
	r.check(err)
	return r.later(run, 0)
}

func (r *rig) later(run runs.Result, d time.Duration) runs.Result {
	r.t.Helper()
	r.pass(d)
	run, err := r.Runs.Run(r.ctx, operator, run.RunID, 0)
	r.check(err)
	return run
}

// savedTestPasses appends a run, as a test, to its source.
func (r *rig) savedTestPasses(source string, run runs.Result) {
	r.t.Helper()
	test, err := r.Runs.RunAsTest(r.ctx, operator, run.RunID, "")
	r.check(err)
	problems, results, err := r.Review.Check(r.ctx, operator, sourceFiles(source+"tests:\n"+test)...)
	r.check(err)
	if problems.Failed() || len(results) != 1 || results[0].Failures != nil {
		r.t.Fatalf("%v %v\n%s", problems, results, test)
	}
}

const (
	askOK   = `{human: {fields: {ok: {type: boolean}}, into: a, expires_in: 2h`
	keepOK  = `}}, {set: {got: "{{ string(a.ok) }}"}}`
	tellAll = `}}, {set: {got: "{{ string(size(a.answers)) }}"}}`
	risky   = `{check: {assert: n < 3, message: High, accept: {by: [ann@x.test], for: 1d}}}`
)

// A replayCase is one stored run. Each edit, OLD => NEW, gives a draft, and the words that its report must hold.
type replayCase struct {
	actions string
	before  func(*rig, *remote)
	then    func(*rig, *remote, runs.Result)
	edits   map[string]string
	// unsaved is why the run cannot be saved as a test.
	unsaved string
}

func answersAfter(d time.Duration) func(*rig, *remote, runs.Result) {
	return func(r *rig, _ *remote, run runs.Result) { r.answer(r.later(run, d), values{"ok": true}) }
}

func passes(d time.Duration) func(*rig, *remote, runs.Result) {
	return func(r *rig, _ *remote, _ runs.Result) { r.pass(d) }
}

func cancels(r *rig, _ *remote, run runs.Result) {
	r.pass(time.Hour)
	r.check(errOf(r.Runs.Cancel(r.ctx, operator, run.RunID)))
}

var replayCases = map[string]replayCase{
	"inputs": {actions: `{set: {got: "{{ n > 3 ? 'high' : 'low' }}"}}`, edits: map[string]string{
		"n > 3 => n > 4":                                  "same",
		"n > 3 => n > 5":                                  `was completed, {"got":"high"}; would be completed, {"got":"low"} (from rule main on)`,
		"default: 5 => default: 1":                        "unknown, since the draft changes a default",
		"default: 5, max: 100 => max: 4":                  "would be refused",
		"{n: { => {m: {type: text, required: true}, n: {": "unknown, since the draft needs an input",
		"{set: => " + askOK + "}}, {set:":                 "unknown, since the pause of rule main has no recorded answer",
	}},
	"answer": {actions: askOK + keepOK, then: answersAfter(time.Hour), edits: map[string]string{
		"2h => 3h":          "same",
		"2h => 30m":         "would be expired",
		"(a.ok) => (!a.ok)": `{"got":"false"}`,
		"fields: { => fields: {why: {type: text}, ": "unknown, since the pause of rule main has a field",
		"2h => 2h, assignees: [ann@x.test]":         "unknown",
	}},
	"times": {actions: askOK + `}}, {wait: {for: 1h}}, {set: {got: "{{ string(now) + submitted.at + run.id }}"}}`,
		then: func(r *rig, _ *remote, run runs.Result) {
			answersAfter(time.Minute)(r, nil, run)
			r.restart(5 * time.Hour)
		},
		edits: map[string]string{"for: 1h => for: 2h": "would be completed"}},
	"expired": {actions: askOK + keepOK, then: passes(3 * time.Hour), edits: map[string]string{
		"2h => 1h": "same", "2h => 9h": "unknown", "2h => 2h, on_expire: [{stop: {}}]": "was expired, asking in main; would be completed",
	}},
	"expired, and paused again": {actions: askOK + `, on_expire: [{human: {fields: {ok: {type: boolean}}, into: b}}, {stop: {}}]` + keepOK,
		then: passes(3 * time.Hour), edits: map[string]string{"2h => 9h": "unknown"}},
	"extended": {actions: askOK + keepOK, edits: map[string]string{"2h => 9d": "same"},
		then: func(r *rig, _ *remote, run runs.Result) {
			r.check(errOf(r.Runs.Extend(r.ctx, operator, run.RunID, "1d")))
			answersAfter(5*time.Hour)(r, nil, run)
		}},
	"paused": {actions: askOK + keepOK, then: passes(time.Hour), edits: map[string]string{
		"2h => 3h": "same", "2h => 30m": "would be expired", "{human: => {stop: {}, when: n > 1}, {human:": "was paused, asking in main; would be completed",
	}},
	"cancelled": {actions: askOK + keepOK, then: cancels, unsaved: "cancelled", edits: map[string]string{
		"2h => 3h": "same", "2h => 30m": "would be expired", "into: a => into: a, max_uses: 2": "same",
	}},
	"cancelled in a wait": {actions: `{wait: {for: 2h}}`, then: cancels, unsaved: "cancelled", edits: map[string]string{
		"2h => 3h": "same", "2h => 1m": "was cancelled; would be completed",
	}},
	"quorum": {actions: askOK + `, assignees: ["role:ops"], quorum: 2` + tellAll,
		then: func(r *rig, _ *remote, run runs.Result) {
			r.check(errors.Join(r.vote(r.colleague("ann", "ops"), run, true), r.vote(r.colleague("bob", "ops"), run, false)))
		},
		edits: map[string]string{
			"quorum: 2 => quorum: 1": `{"got":"1"}`, "quorum: 2 => quorum: 3": "unknown", "role:ops => role:qa": "unknown",
			`["role:ops"] => ["role:ops", "role:qa"]`: "same", `quorum: 2 => quorum: 2, exclude: ["role:qa"]`: "unknown",
		}},
	"hand-over": {actions: askOK + `, assignees: [ann@x.test]` + keepOK, unsaved: "hand-overs",
		then: func(r *rig, _ *remote, run runs.Result) {
			bob := r.colleague("bob")
			r.check(r.Runs.HandOver(r.ctx, r.colleague("ann"), run.Form.URL, "bob@x.test"))
			r.check(r.vote(bob, run, true))
		},
		edits: map[string]string{"ann@ => cy@": "unknown"}},
	"escalation": {actions: askOK + `, assignees: ["role:ops"], escalate: {after: 10m, to: ["role:boss"]}` + keepOK,
		then: func(r *rig, _ *remote, run runs.Result) {
			r.check(r.vote(r.colleague("ann", "boss"), r.later(run, time.Hour), true))
		},
		edits: map[string]string{"10m => 5m": "same", "10m => 90m": "unknown"}},
	"loop": {actions: `{each: {in: "[1, 2]", as: item, do: [` + askOK + keepOK + `]}}`,
		then: func(r *rig, _ *remote, run runs.Result) {
			r.answer(r.answer(run, values{"ok": true}), values{"ok": false})
		},
		edits: map[string]string{"[1, 2] => [2]": `would be completed, asking in main, {"got":"false"}`, "[1, 2] => [1, 3]": "unknown"}},
	"effect": {actions: `{call: {text: "n={{ n }}", into: got}}, {call: {text: done}}`, edits: map[string]string{
		"n={{ => m={{": "unknown, since the action call of rule main", "text: done => text: done, into: got": "unknown",
		", {call: {text: done}} => ": "performing call+call",
	}},
	"attempts": {actions: `{call: {text: a}, retry: {attempts: 2, backoff: 1s}}`, then: passes(time.Hour),
		before: func(_ *rig, far *remote) { far.gives(nil, errors.New("down")) },
		edits:  map[string]string{"attempts: 2 => attempts: 1": "same", "attempts: 2 => attempts: 3": "unknown"}},
	"retried": {actions: `{call: {text: a, into: got}}`, unsaved: "retried",
		before: func(_ *rig, far *remote) { far.gives(nil, &effect.Error{Code: "no", Message: "no", Permanent: true}) },
		then: func(r *rig, far *remote, run runs.Result) {
			far.gives("ok", nil)
			r.check(errOf(r.Runs.Retry(r.ctx, operator, run.RunID)))
		},
		edits: map[string]string{"got}} => got}, on_error: [{set: {got: none}}, {stop: {}}]}": `{"got":"none"}`}},
	"receive": {actions: `{receive: {send: [{call: {text: "{{ link }}"}}], into: a, expires_in: 2h` + keepOK,
		then: func(r *rig, far *remote, _ runs.Result) {
			r.pass(time.Hour)
			r.check(r.Runs.Deliver(r.ctx, far.lastText(), values{"ok": true}))
		},
		edits: map[string]string{"2h => 1m": "would be expired", `"{{ link }}" => "to {{ link }}"`: "unknown"}},
	"vars": {actions: `{set: {got: "{{ vars.A }}"}}, {wait: {for: 1h}}, {set: {got: "{{ got + vars.A }}"}}`,
		before: func(r *rig, _ *remote) { r.config.Vars = map[string]string{"A": "x", "B": "b"}; r.restart(0) },
		then:   func(r *rig, _ *remote, _ runs.Result) { r.config.Vars["A"] = "y"; r.restart(2 * time.Hour) },
		edits:  map[string]string{"got + vars.A => vars.A + got": `{"got":"yx"}`, "+ vars.A => + vars.B": "unknown, since the var B"}},
	"accepted risk": {actions: risky,
		then: func(r *rig, _ *remote, run runs.Result) {
			r.check(errOf(r.submit(r.colleague("ann"), run, values{"decision": "accept", "reason": "Known."})))
		},
		edits: map[string]string{"n < 3 => n < 4": "unknown", "n < 3 => n < 9": "would be completed, allow, {", ", accept: {by: [ann@x.test], for: 1d} => ": "would be completed, deny"}},
	"standing acceptance": {actions: risky,
		before: func(r *rig, _ *remote) {
			first := r.launchPast(nil)
			r.check(errOf(r.submit(r.colleague("ann"), first, values{"decision": "accept", "reason": "Known."})))
			r.pass(time.Second)
		},
		edits: map[string]string{"n < 3 => n < 4": "unknown"}},
}

func TestReplayNeverGuesses(t *testing.T) {
	t.Parallel()
	for name, c := range replayCases {
		t.Run(name, func(t *testing.T) {
			withRemote(t, func(t *testing.T, r *rig, far *remote) {
				source := replayed(c.actions)
				r.publish(source)
				if c.before != nil {
					c.before(r, far)
				}
				run := r.launchPast(nil)
				if c.then != nil {
					c.then(r, far, run)
				}
				r.pass(0)
				commits := len(r.commits())
				calls, _ := far.heard()
				try := func(draft, edit, want string) {
					report, got := r.replay(draft), "same"
					for _, listed := range append(report.Runs, report.UnknownRuns...) {
						if listed.RunID == run.RunID {
							got = listed.String()
						}
					}
					if report.Replayed == 0 || !strings.Contains(got, want) {
						t.Errorf("%s: got %q of %d runs, want %q", edit, got, report.Replayed, want)
					}
				}
				try(source+"title: Another version", "a new title", "same")
				for edit, want := range c.edits {
					from, to, _ := strings.Cut(edit, " => ")
					if !strings.Contains(source, from) {
						t.Fatalf("the source lacks %q", from)
					}
					try(strings.Replace(source, from, to, 1), edit, want)
				}
				callsAfter, _ := far.heard()
				// Each use is audited.
				r.same(len(r.commits()), commits+1+len(c.edits))
				r.same(len(callsAfter), len(calls))

				if c.unsaved == "" {
					r.savedTestPasses(source, run)
				} else if _, err := r.Runs.RunAsTest(r.ctx, operator, run.RunID, ""); err == nil || !strings.Contains(err.Error(), c.unsaved) {
					t.Errorf("saving it as a test gave %v", err)
				}
			})
		})
	}
}

func TestReplayCoversCallersButNoErasedRun(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		const inner = "name: inner\ninputs: {n: {type: number}}\noutputs: {big: {type: boolean}}\nrules: [{name: size, when: n > 3, do: [{set: {big: true}}]}]"
		r.publish(inner, replayed(`{rule: {ruleset: inner, with: {n: "{{ n }}"}, into: a}}, {set: {got: "{{ a.big == true ? 'big' : 'small' }}"}}`))
		flips, erased := r.launchPast(values{"n": 4}), r.launchPast(values{"n": 4})
		r.launchPast(values{"n": 9})
		r.check(r.Runs.EraseRun(r.ctx, operator, erased.RunID))
		var told [][]int64
		report, err := r.Review.Replay(r.ctx, operator, sourceFiles(strings.Replace(inner, "3", "5", 1)), func(_ string, done, total int64) {
			told = append(told, []int64{done, total})
		})
		r.check(err)
		r.same(told, [][]int{{1, 2}, {2, 2}})
		r.same(report.Replayed, 2)
		r.same(report.Same, 1)
		r.same(report.Changed, 1)
		r.same(report.Unknown, 0)
		r.same(report.Runs[0].RunID, flips.RunID)
		r.same(report.Runs[0].RuleIn, "inner")
		r.same(report.Runs[0].Rule, "size")
		r.same(report.Runs[0].ChangedOutputs, []string{"got"})
	})
}

func TestReplayNamesTheRuleWhereThePathsPart(t *testing.T) {
	r := newRig(t, nil)
	rule := func(name, when string) string {
		return "{name: " + name + ", when: " + when + ", do: [{set: {got: " + name + "}}, {stop: {}}]}"
	}
	source := func(rules ...string) string {
		return "{name: past, inputs: {n: {type: number}}, outputs: {got: {type: text}}, rules: [" + strings.Join(rules, ", ") + "]}"
	}
	high, medium, low := rule("high", "n > 9"), rule("medium", "n > 3"), rule("low", "n > 0")
	r.publish(source(high, medium, low))
	r.start("past", values{"n": 5})
	for draft, want := range map[string]string{
		source(high, rule("medium", "n > 6"), low):                   "medium",
		source(rule("high", "n > 4"), medium, low):                   "high",
		source(rule("idle", "n < 0"), rule("high", "n > 4"), medium): "high",
		source(rule("added", "n == 5"), high, medium, low):           "added",
		source(high, low):                    "medium",
		source(rule("medium", "n > 6"), low): "medium",
	} {
		r.sameFor(draft, r.replay(draft).Runs[0].Rule, want)
	}
}

func TestALinkedRunIsUnknownUnlessNothingChanged(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		source := replayed(askOK + ", max_uses: 2" + keepOK)
		r.publish(source)
		run := r.launchPast(nil)
		r.answer(run, values{"ok": true})
		r.answer(run, values{"ok": true})
		retitled := r.replay(source + "title: Other")
		r.same(r.replay(source).Same, 2)
		r.same(retitled.Same, 1)
		r.same(retitled.Unknown, 1)
	})
}
