package services_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// allRuns returns the ids of all the runs that a filter picks, newest first.
func (r *rig) allRuns(p access.Principal, filter runs.RunFilter, betweenPages ...func()) (ids []string) {
	r.t.Helper()
	for {
		page, err := r.Runs.List(r.ctx, p, filter)
		r.check(err)
		for _, run := range page.Runs {
			ids = append(ids, run.RunID)
		}
		if filter.Cursor = page.NextCursor; filter.Cursor == "" {
			return ids
		}
		for _, f := range betweenPages {
			f()
		}
	}
}

func TestRunsArePagedWithoutGapsWhileTheyChange(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource, `{name: ask_more}`)
		var all []string
		var paused []runs.Result
		for range 13 {
			paused = append(paused, r.start("ask", nil))
			all = append(all, paused[len(paused)-1].RunID, r.start("ask_more", nil).RunID)
		}
		slices.Reverse(all)
		r.same(len(r.allRuns(operator, runs.RunFilter{Ruleset: "ask", Page: journal.Page{Limit: 13}})), 13)
		r.same(r.allRuns(operator, runs.RunFilter{Page: journal.Page{Limit: 3}}, func() {
			r.answer(paused[0], sayYes)
			paused = append(paused[1:], r.start("ask", nil))
		}), all)
		r.same(len(r.allRuns(operator, runs.RunFilter{Ruleset: "ask", Status: runs.Completed})), 8)
		r.refused(fault.Malformed, errOf(r.Runs.List(r.ctx, operator, runs.RunFilter{Status: "done"})))
	})
}

func TestFormsArePagedSoonestFirst(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource)
		want, got := make([]string, 7), []string{}
		for i := range want {
			rank := i * 3 % 7
			want[rank] = r.start("ask", values{"life": fmt.Sprint(rank+2, "h"), "agents": i%2 == 0}).RunID
		}
		for page := (journal.Page{Limit: 2}); len(got) == 0 || page.Cursor != ""; {
			listed, err := r.Runs.Forms(r.ctx, operator, page)
			r.check(err)
			for _, form := range listed.Forms {
				got = append(got, form.RunID)
			}
			page.Cursor = listed.NextCursor
			r.start("ask", nil)
		}
		r.same(got, want)
	})
}

func TestEventsArePagedWithoutGapsWhileTheyGrow(t *testing.T) {
	t.Parallel()
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(`
name: chatty
rules:
  - do:
      - set: {n: 0}
      - repeat: {max: 3000, until: n == 3000, do: [{log: {message: "{{ n }}"}}, {set: {n: "{{ n + 1 }}"}}]}
`)
		run, written, read := r.start("chatty", nil), 3000, 0
		for page := (journal.Page{Limit: 333}); ; written++ {
			listed, err := r.Runs.Events(r.ctx, operator, run.RunID, page)
			r.check(err)
			for _, event := range listed.Events {
				if event.Type == "log.written" {
					r.same(event.Data["message"], fmt.Sprint(read))
					read++
				}
			}
			if page.Cursor = listed.NextCursor; page.Cursor == "" {
				break
			}
			r.check(r.Runs.AddLogEntry(r.ctx, operator, run.RunID, "", fmt.Sprint(written)))
		}
		r.same(read, written)
	})
}

func FuzzCursor(f *testing.F) {
	for _, cursor := range []string{"", "AAAAAAAAAAE", "AAAAAAAAAAAAAAAB", "________________", "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA", "a b", "AA=="} {
		f.Add(cursor, 2)
	}
	e, err := services.Open(f.Context(), services.Config{Dir: f.TempDir()})
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = e.Close() })
	_, _ = e.Catalog.Publish(f.Context(), operator, sourceFiles(askSource)...)
	run, err := e.Runs.Start(f.Context(), operator, runs.StartRequest{Ruleset: "ask"})
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, cursor string, limit int) {
		ctx, page := t.Context(), journal.Page{Cursor: cursor, Limit: limit}
		for i, err := range []error{
			errOf(e.Runs.List(ctx, operator, runs.RunFilter{Ruleset: cursor, Page: page})),
			errOf(e.Runs.List(ctx, operator, runs.RunFilter{Page: page})),
			errOf(e.Runs.Forms(ctx, operator, page)),
			errOf(e.Runs.Events(ctx, operator, run.RunID, page)),
			errOf(e.Files.List(ctx, operator, files.Storage, cursor, page)),
		} {
			if err != nil && !fault.Is(err, fault.Malformed) {
				t.Errorf("list %d: %#v", i, err)
			}
		}
	})
}
