package console

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const timelinePageSize = 50

// A runView is a run with one page of its timeline.
type runView struct {
	runs.RunOutline
	from  int
	items []timelineItem
}

func (v runView) path() string { return "/runs/" + v.RunID }

// tag changes with every event, and with being stuck, which is none.
func (v runView) tag() string {
	if v.Stuck != "" {
		return fmt.Sprintf(`"%d-stuck"`, v.Events)
	}
	return fmt.Sprintf(`"%d"`, v.Events)
}

func (v runView) pageOf(number int) string {
	return fmt.Sprint(v.path(), "?from=", (number-1)/timelinePageSize*timelinePageSize+1)
}

func runEventNumber(text string) (int, error) {
	number, err := strconv.Atoi(text)
	if err != nil || number < 1 {
		return 0, fault.New(fault.Malformed, "events are numbered from 1, and %.32q is no such number", text)
	}
	return number, nil
}

func (s *Pages) showRun(w http.ResponseWriter, r *http.Request, who access.Principal) {
	from, badNumber := runEventNumber(cmp.Or(r.URL.Query().Get("from"), "1"))
	outline, err := s.Runs.RunOutline(r.Context(), who, r.PathValue("id"))
	if err = cmp.Or(err, badNumber); err != nil {
		s.Fail(w, r, err)
		return
	}
	v := runView{RunOutline: outline, from: min(from, outline.Events)}
	if r.Header.Get("If-None-Match") == v.tag() {
		w.WriteHeader(http.StatusNotModified)
		return
	}
	err = s.Runs.Timeline(r.Context(), who, v.RunID, v.from, func(entry runs.TimelineEntry) bool {
		v.items = append(v.items, timelineItemOf(entry))
		return len(v.items) < timelinePageSize && entry.Number < v.Events
	})
	s.Present(w, r, err, runPage(v))
}

func (s *Pages) showRunEvent(w http.ResponseWriter, r *http.Request, who access.Principal) {
	number, badNumber := runEventNumber(r.PathValue("number"))
	outline, err := s.Runs.RunOutline(r.Context(), who, r.PathValue("id"))
	if err = cmp.Or(err, badNumber); err != nil {
		s.Fail(w, r, err)
		return
	}
	v := runView{RunOutline: outline, from: number}
	contexts, err := s.Runs.ContextAt(r.Context(), who, v.RunID, number)
	if err == nil {
		err = s.Runs.Timeline(r.Context(), who, v.RunID, number, func(entry runs.TimelineEntry) bool {
			v.items = append(v.items, timelineItemOf(entry))
			return false
		})
	}
	s.Present(w, r, err, runEventPage(v, contexts))
}

func runPathOf(r *http.Request) string { return "/runs/" + url.PathEscape(r.PathValue("id")) }

func (s *Pages) cancelRun(w http.ResponseWriter, r *http.Request, who access.Principal) {
	result, err := s.Runs.Cancel(r.Context(), who, r.PathValue("id"))
	message := "The run's links are closed."
	if result.Status == runs.Cancelled {
		message = "The run is cancelled."
	}
	s.Conclude(w, r, err, runPathOf(r), message)
}

func (s *Pages) retryRun(w http.ResponseWriter, r *http.Request, who access.Principal) {
	_, err := s.Runs.Retry(r.Context(), who, r.PathValue("id"))
	s.Conclude(w, r, err, runPathOf(r), "The run was retried.")
}

func (s *Pages) extendRunLink(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	_, err := s.Runs.Extend(r.Context(), who, inputs.Get("link"), inputs.Get("until"))
	s.Conclude(w, r, err, runPathOf(r), "The deadline has moved.")
}

func (s *Pages) revokeRunLink(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	_, err := s.Runs.RevokeLink(r.Context(), who, inputs.Get("link"))
	s.Conclude(w, r, err, runPathOf(r), "The old link no longer works. Copy the new one to send it.")
}

func (s *Pages) reassignRunForm(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	form, err := s.Runs.Reassign(r.Context(), who, inputs.Get("link"), web.CommaList(inputs.Get("assignees")))
	if err != nil && fault.From(err).Fields["assignees"] != "" {
		err = fault.New(fault.InvalidValues, "the form was not reassigned to %.400q: %s", inputs.Get("assignees"),
			fault.From(err).Fields["assignees"])
	}
	message := "The form now waits for " + web.Count(len(form.WaitingFor), "assignee") + "."
	if !form.Notified {
		message += " Nobody was told: copy its link to send it."
	}
	s.Conclude(w, r, err, runPathOf(r), message)
}
