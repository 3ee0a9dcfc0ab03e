package ui

import (
	"net/http"

	"github.com/fermata/fermata/internal/runs"
)

func (s *site) askInputs(w http.ResponseWriter, r *http.Request, v rulesetView) {
	form, err := s.engine.Runs.InputForm(r.Context(), v.who, v.Name)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.render(w, r, http.StatusOK, startPage(v, blankDraft(r.Context(), visit{who: v.who, form: form}).view(nil)))
}

func (s *site) startFromInputs(w http.ResponseWriter, r *http.Request, v rulesetView) {
	form, err := s.engine.Runs.InputForm(r.Context(), v.who, v.Name)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	at := visit{who: v.who, form: form}
	posted, err := s.readAnswer(w, r, at)
	if err != nil {
		s.fail(w, r, err)
		return
	}
	d := postedDraft(r.Context(), at, posted)
	var started runs.Result
	switch page := d.view(nil); {
	case posted.uploadFailure != nil:
		err = posted.uploadFailure
	case posted.editsRows() || len(page.revealed) > 0:
		s.render(w, r, http.StatusOK, startPage(v, page))
		return
	default:
		request := runs.StartRequest{Ruleset: v.Name, Inputs: d.answer(), IdempotencyKey: posted.submissionID, NoWait: true}
		started, err = s.engine.Runs.Start(r.Context(), v.who, request)
	}
	if err != nil {
		refusal := s.report(w, r, err)
		s.render(w, r, refusal.Status(), startPage(v, d.view(refusal)))
		return
	}
	s.conclude(w, r, nil, "/runs/"+started.RunID, "The run has started.")
}
