package services_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const countingSource = `
name: counting
inputs: {lines: {type: integer, default: 0}, pin: {secret: true, default: hunter2}, pad: {type: text, default: x}}
outputs: {n: {type: integer}, pin: {secret: true}, pad: {type: text}}
rules:
  - {name: first, do: [{set: {n: 1}}]}
  - {name: bump, when: n == 1 && pin != "", do: [{set: {n: 2}}]}
  - {name: talk, when: lines > 0, do: [{repeat: {max: 1000, until: n >= lines, do: [{log: {message: a line}}, {set: {n: "{{ n + 1 }}"}}]}}]}
  - {name: ask, do: [{human: {title: Well, fields: {word: {}, code: {secret: true}}, into: a}}]}
`

func TestTheTimelineGivesWhatARuleRead(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(countingSource)
		id := r.start("counting", nil).RunID
		var bump runs.TimelineEntry
		r.check(r.Runs.Timeline(r.ctx, operator, id, 3, func(e runs.TimelineEntry) bool { bump = e; return false }))
		r.same(bump.Number, 3)
		r.same(bump.Condition, `n == 1 && pin != ""`)
		r.same(bump.Read, values{"n": 1, "pin": forms.Masked})
		for number, n := range map[int]int{2: 1, 3: 2} {
			contexts, err := r.Runs.ContextAt(r.ctx, operator, id, number)
			r.check(err)
			r.same(contexts[0].Values["n"], n)
			r.same(contexts[0].Values["pin"], forms.Masked)
		}
		r.refused(fault.NotFound, errOf(r.Runs.ContextAt(r.ctx, operator, id, 99)))
		kim := access.User("kim@example.com")
		r.refused(fault.Forbidden, r.Runs.Timeline(r.ctx, kim, id, 1, nil))
		r.refused(fault.Forbidden, errOf(r.Runs.ContextAt(r.ctx, kim, id, 1)))
		r.refused(fault.Forbidden, errOf(r.Runs.RunOutline(r.ctx, kim, id)))
		r.refused(fault.Forbidden, errOf(r.Console.Activity(r.ctx, kim)))
		r.refused(fault.Forbidden, errOf(r.Identity.SignInLink(r.ctx, kim, "root@example.com")))
	})
}

func TestAnOutlineIsTheSameForShortAndLongRuns(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(countingSource)
		for _, c := range []struct{ lines, pad int }{{0, 1}, {300, 1}, {300, 9000}} {
			paused := r.start("counting", values{"lines": c.lines, "pad": strings.Repeat("x", c.pad)})
			replaced, err := r.Runs.RevokeLink(r.ctx, operator, paused.RunID)
			r.check(err)
			r.restart(0)
			o, err := r.Runs.RunOutline(r.ctx, operator, paused.RunID)
			r.check(err)
			r.same(o.Status, runs.Paused)
			r.same(o.Links[0].URL, replaced.URL)
			r.same(o.Links[0].Title, "Well")

			paused.Form.URL = replaced.URL
			done, events := r.answer(paused, sayYes), 0
			r.check(r.Runs.Timeline(r.ctx, operator, done.RunID, 1, func(runs.TimelineEntry) bool { events++; return true }))
			o, err = r.Runs.RunOutline(r.ctx, operator, done.RunID)
			r.check(err)
			if c.pad > 1 {
				done.Outputs = nil
			}
			r.same(o.Result, done)
			r.same(o.Events, events)
			r.same(len(o.Links), 0)
			r.same(o.Abridged, c.pad > 1)
			last := r.commits()[len(r.commits())-1]
			r.same(strings.Contains(string(last.Summary), `"events"`), c.lines > 0)
			r.erase(done)
			r.refused(fault.NotFound, errOf(r.Runs.RunOutline(r.ctx, operator, done.RunID)))
		}
	})
}

func TestAnswersAreCountedAndListed(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(countingSource, askSource)
		kim, lee := access.User("kim@example.com"), access.User("lee@example.com")
		agent := access.Principal{Actor: access.Actor{Kind: access.KindAgent, Email: kim.Email}, Grant: access.Grant{AllRulesets: true}}
		began, secret, shared := time.Now(), r.start("counting", nil), r.start("ask", values{"uses": 4})
		answer := func(p access.Principal, run runs.Result, v values) {
			r.restart(time.Minute)
			r.check(errOf(r.Runs.Submit(r.ctx, p, run.Form.URL, runs.Submission{Values: v})))
		}
		answer(kim, secret, values{"word": "first", "code": "1234"})
		answer(lee, shared, values{"word": "not hers"})
		answer(kim, shared, values{"word": "second"})
		answer(agent, shared, values{"word": "her agent's"})

		first, err := r.Runs.Answered(r.ctx, kim, journal.Page{Limit: 1})
		r.check(err)
		rest, err := r.Runs.Answered(r.ctx, kim, journal.Page{Cursor: first.NextCursor})
		r.check(err)
		r.same(first.Answers[0].Title, "Well?")
		r.same(first.Answers[0].Values, values{"word": "second"})
		r.same(len(rest.Answers), 1)
		r.same(rest.Answers[0].Values, values{"word": "first", "code": forms.Masked})

		a, err := r.Console.Activity(r.ctx, operator)
		r.check(err)
		var got []string
		for _, run := range a.Runs {
			got = append(got, fmt.Sprint(run.AnswersByPeople, run.AnswersByAgents, run.Waited.Round(time.Minute)))
		}
		r.same(got, []string{"0 1 0s", "1 0 0s", "1 0 2m0s", "1 0 1m0s"})
		r.same(len(a.FormsOpenedAt), 1)
		r.same(a.FormsOpenedAt[0].Sub(began).Round(time.Minute), 0)
	})
}
