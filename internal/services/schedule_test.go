package services_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/runs"
)

// The fake clock starts at midnight UTC on 1 January 2000.
func scheduled(triggers ...string) string {
	return `
name: report
inputs: {tag: {type: string}}
outputs: {at: {type: string}}
rules: [{do: [{set: {at: "{{ string(now).substring(5, 16) }}{{ tag }}"}}]}]
triggers: [{cron: ` + strings.Join(triggers, "}, {cron: ") + "}]"
}

const hourly = `{at: "@hourly"}`

// reported wants the runs of report to have started at these times.
func (r *rig) reported(want string) {
	r.t.Helper()
	page, err := r.Runs.List(r.ctx, operator, runs.RunFilter{Ruleset: "report"})
	r.check(err)
	var times []string
	for _, run := range page.Runs {
		times = append(times, r.expect(runs.Result{RunID: run.RunID}, runs.Completed).Outputs["at"].(string))
	}
	slices.Sort(times)
	r.same(strings.ReplaceAll(strings.Join(times, " "), "01-01T", ""), want)
}

func TestScheduleFiresOncePerDueTime(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(scheduled(hourly, `{at: "@hourly", inputs: {tag: b}}`, `{at: "0 7 * * *", timezone: Asia/Kolkata, inputs: {tag: c}}`))
		r.pass(time.Hour)
		r.restart(0)
		r.pass(time.Hour)
		r.reported("01:00 01:00b 01:30c 02:00 02:00b")
	})
}

func TestScheduleCatchesUpOnce(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(scheduled(hourly))
		r.restart(5*time.Hour + 20*time.Minute)
		r.restart(10 * time.Minute)
		r.pass(time.Hour)
		r.reported("05:20 06:00")
	})
}

func TestScheduleFollowsItsRuleset(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(scheduled(hourly))
		r.pass(90 * time.Minute)
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "report", false)))
		r.pass(2 * time.Hour)
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "report", true)))
		r.pass(time.Hour)
		r.publish(scheduled(`{at: "15 * * * *"}`))
		r.pass(time.Hour)
		r.check(r.Catalog.DeleteRuleset(r.ctx, operator, "report"))
		r.pass(time.Minute)
		before := len(r.commits())
		r.restart(3 * time.Hour)
		r.same(len(r.commits()), before)
		r.publish(scheduled(hourly))
		r.pass(time.Hour)
		r.reported("01:00 04:00 05:15 09:00")
	})
}

// The schedule's own record lags behind both the run and the catalog, as after a crash.
func TestScheduleSurvivesLosingItsCommits(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		loseCommits := func() {
			r.refuseAppends(func(c eventlog.Commit) error {
				if strings.HasPrefix(c.Stream, "schedule/") {
					return errors.New("the disk is full")
				}
				return nil
			})
		}
		r.publish(scheduled(hourly))
		r.pass(59 * time.Minute)
		loseCommits()
		r.pass(2 * time.Minute)
		r.restart(time.Minute)
		r.reported("01:00")

		loseCommits()
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "report", false)))
		r.pass(time.Hour)
		r.check(errOf(r.Catalog.SetEnabled(r.ctx, operator, "report", true)))
		r.restart(0)
		r.pass(time.Hour)
		r.reported("01:00 03:00")
	})
}

func TestScheduleGoesOnAfterSkipsAndFailures(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(scheduled(`{at: "@hourly", when: "6 / (now.getHours() - 1) < 4"}`))
		r.pass(3 * time.Hour)
		r.reported("03:00")
	})
}
