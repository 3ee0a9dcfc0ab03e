package rulesets

import (
	"net/http"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/formpage"
)

func (s *Pages) askInputs(w http.ResponseWriter, r *http.Request, v rulesetView) {
	form, err := s.Runs.InputForm(r.Context(), v.who, v.Name)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	s.Render(w, r, http.StatusOK, startPage(v, formpage.BlankDraft(r.Context(), formpage.Visit{Who: v.who, Form: form}).View(nil)))
}

func (s *Pages) startFromInputs(w http.ResponseWriter, r *http.Request, v rulesetView) {
	form, err := s.Runs.InputForm(r.Context(), v.who, v.Name)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	at := formpage.Visit{Who: v.who, Form: form}
	posted, err := formpage.ReadAnswer(w, r, s.Runs, at)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	d := formpage.PostedDraft(r.Context(), at, posted)
	var started runs.Result
	switch page := d.View(nil); {
	case posted.UploadFailure != nil:
		err = posted.UploadFailure
	case posted.EditsRows() || len(page.Revealed) > 0:
		s.Render(w, r, http.StatusOK, startPage(v, page))
		return
	default:
		request := runs.StartRequest{Ruleset: v.Name, Inputs: d.Answer(), IdempotencyKey: posted.SubmissionID, NoWait: true}
		started, err = s.Runs.Start(r.Context(), v.who, request)
	}
	if err != nil {
		refusal := s.Report(w, r, err)
		s.Render(w, r, refusal.Status(), startPage(v, d.View(refusal)))
		return
	}
	s.Conclude(w, r, nil, "/runs/"+started.RunID, "The run has started.")
}
