package services_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

var errDiskFull = errors.New("no space left on device")

func TestReadingAFormChangesNothing(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		paused := r.start("ask", nil)
		link, before := paused.Form.URL, len(r.commits())
		r.same(link[:strings.LastIndex(link, "/")], "https://flows.example.com/team/f")
		for _, pasted := range []string{link, link + "?word=yes", " <" + link + ">.\r\n", link[strings.LastIndex(link, "/")+1:]} {
			form, err := r.Runs.Form(r.ctx, linkHolder, pasted)
			r.check(err)
			r.same(form.Title, "Well?")
			r.same(form.UsesLeft, 1)
			r.same(form.URL, link)
		}
		r.same(len(r.commits()), before)
	}, func(c *services.Config) { c.BaseURL = "https://flows.example.com/team/" })
}

func TestALinkWithAnyLetterChangedLeadsNowhere(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		link := r.start("ask", nil).Form.URL
		for i := strings.LastIndex(link, "/") + 1; i < len(link); i++ {
			changed := []byte(link)
			if changed[i] = 'A'; link[i] == 'A' {
				changed[i] = 'B'
			}
			r.refused(fault.NotFound, errOf(r.Runs.Form(r.ctx, linkHolder, string(changed))))
		}
		r.refused(fault.NotFound, r.Runs.Deliver(r.ctx, link, sayYes))
	})
}

func TestRacingAnswersStayWithinTheLimit(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		callers := []access.Principal{operator, linkHolder, r.agent(access.Grant{AllRulesets: true})}
		for _, uses := range []int{1, 7} {
			paused, errs := r.start("ask", values{"uses": uses}), make([]error, 50)
			var racers sync.WaitGroup
			for i := range errs {
				racers.Go(func() { _, errs[i] = r.submit(callers[i%3], paused, sayYes) })
			}
			racers.Wait()
			for _, err := range errs {
				if err == nil {
					uses--
				} else {
					r.refused(fault.UsedUp, err)
				}
			}
			r.same(uses, 0)
		}
	})
}

func TestExpiryFiresOnceAlsoAfterDowntime(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		live, missed := r.start("ask", values{"life": "5s"}), r.start("ask", nil)
		r.pass(5*time.Second - time.Millisecond)
		r.expect(live, runs.Paused)
		r.pass(time.Millisecond)
		r.expect(live, runs.Expired)
		r.restart(48 * time.Hour)
		r.restart(0)
		for _, run := range []runs.Result{live, missed} {
			r.same(r.history(run), "run.started form.opened form.expired run.expired")
			r.refused(fault.Expired, errOf(r.submit(operator, run, sayYes)))
		}
	})
}

func TestALateAnswerIsRefusedBeforeTheTimerFires(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		paused := r.start("ask", values{"life": "5s"})
		r.refuseAppends(func(eventlog.Commit) error { return errDiskFull })
		r.pass(5 * time.Second)
		r.expect(paused, runs.Paused)
		r.refused(fault.Expired, errOf(r.submit(operator, paused, sayYes)))
		r.refuseAppends(func(eventlog.Commit) error { return nil })
		r.pass(time.Second)
		r.expect(paused, runs.Expired)
	})
}

func TestOnExpireCanAskAgain(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`
name: chase
outputs: {by: {}}
rules:
  - do:
      - human: {expires_in: 1h, on_expire: [{continue: {}}]}
      - fail: fell through
  - do:
      - human: {title: Deputy}
      - set: {by: "{{ submitted.kind }}"}
`)
		first := r.start("chase", nil)
		r.pass(time.Hour)
		second := r.expect(first, runs.Paused)
		r.same(second.Form.Title, "Deputy")
		r.refused(fault.Expired, errOf(r.submit(operator, first, nil)))
		r.check(errOf(r.submit(linkHolder, second, nil)))
		r.same(r.expect(first, runs.Completed).Outputs, values{"by": "link"})
	})
}

func TestLaterUsesStartLinkedRuns(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		starter := r.agent(access.Grant{AllRulesets: true})
		paused := r.startAs(starter, "ask", values{"uses": 4, "note": "kept"})
		first := r.answer(paused, values{"word": "one"})
		r.restart(0)
		second := r.answer(paused, values{"word": "two"})
		r.same(first.RunID, paused.RunID)
		r.same(first.Outputs, values{"said": "one", "note": "kept"})
		r.same(second.LinkedFrom, paused.RunID)
		r.same(second.Outputs, values{"said": "two", "note": "kept"})
		detail, err := r.Runs.RunDetail(r.ctx, starter, second.RunID)
		r.check(err)
		r.same(detail.StartedBy, starter.Actor)

		cancelled, err := r.Runs.Cancel(r.ctx, operator, paused.RunID)
		r.check(err)
		r.same(cancelled, first)
		r.refused(fault.Cancelled, errOf(r.submit(operator, paused, sayYes)))
		r.refused(fault.Conflict, errOf(r.Runs.Cancel(r.ctx, operator, paused.RunID)))
	})
}

func TestEachUseOfALinkMeetsTheSameConditions(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`{name: poll, rules: [{do: [{human: {max_uses: 2, fields: {why: {require_when: submitted != null}}}}]}]}`)
		paused := r.start("poll", nil)
		r.same(r.answer(paused, nil).Status, runs.Completed)
		r.same(r.answer(paused, nil).Status, runs.Completed)
	})
}

func TestAUsedLinkExpiresWithoutEndingItsRunAgain(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		paused := r.start("ask", values{"uses": 2})
		r.answer(paused, sayYes)
		r.pass(time.Hour)
		r.refused(fault.Expired, errOf(r.submit(operator, paused, sayYes)))
		r.same(r.history(r.expect(paused, runs.Completed)), "run.started form.opened form.submitted run.completed form.expired")
	})
}

func TestRecoveryStartsALinkedRunThatWasCutOff(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		paused := r.start("ask", values{"uses": 2})
		r.answer(paused, sayYes)
		r.refuseAppends(func(c eventlog.Commit) error {
			if c.Version == 1 {
				return errDiskFull
			}
			return nil
		})
		later := runs.Submission{ID: "later", Values: values{"word": "two"}}
		r.refused(fault.Unavailable, errOf(r.Runs.Submit(r.ctx, operator, paused.Form.URL, later)))
		r.restart(0)
		runs := r.allRuns(operator, runs.RunFilter{Status: runs.Completed})
		r.same(len(runs), 2)
		again, err := r.Runs.Submit(r.ctx, operator, paused.Form.URL, later)
		r.check(err)
		r.same(again.RunID, runs[0])
		r.same(again.Outputs["said"], "two")
	})
}

func TestRevokingAndExtendingALink(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		paused := r.start("ask", nil)
		fresh, err := r.Runs.RevokeLink(r.ctx, operator, paused.RunID)
		r.check(err)
		r.refused(fault.NotFound, errOf(r.submit(operator, paused, sayYes)))
		r.refused(fault.InvalidValues, errOf(r.Runs.Extend(r.ctx, operator, fresh.URL, "1999-01-01")))
		r.refused(fault.InvalidValues, errOf(r.Runs.Extend(r.ctx, operator, fresh.URL, "soon")))
		r.check(errOf(r.Runs.Extend(r.ctx, operator, fresh.URL, "2h")))
		r.restart(3*time.Hour - time.Second)
		r.same(r.answer(r.expect(paused, runs.Paused), sayYes).Status, runs.Completed)
		r.refused(fault.Conflict, errOf(r.Runs.Extend(r.ctx, operator, paused.RunID, "2h")))
	})
}
