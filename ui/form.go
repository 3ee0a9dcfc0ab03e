package ui

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/fermata/fermata/internal/core/quorum"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *site) formRoutes(mux *http.ServeMux) {
	for _, path := range []string{"/f/{token}", "/f/{token}/{$}"} {
		mux.HandleFunc("GET "+path, s.showForm)
		mux.HandleFunc("POST "+path, s.answerForm)
	}
	mux.HandleFunc("POST /f/{token}/states", s.formStates)
}

// A visit is one request for a form's link.
type visit struct {
	token string
	who   access.Principal
	form  *runs.Form // nil if the link did not open
}

func (v visit) path() string { return "/f/" + url.PathEscape(v.token) }

// openForm fails unless the visitor may answer the form.
func (s *site) openForm(r *http.Request) (visit, error) {
	v := s.visitor(r)
	form, err := s.engine.Runs.Form(r.Context(), v.who, v.token)
	if err != nil {
		return v, err
	}
	if form.Refusal != nil {
		return v, form.Refusal
	}
	v.form = form
	return v, nil
}

// refuseVisit offers to sign in, or to do so as someone else, where that may help.
func (s *site) refuseVisit(w http.ResponseWriter, r *http.Request, v visit, err error) {
	switch refusal := fault.From(err); refusal.Code {
	case fault.SignInRequired:
		s.render(w, r, refusal.Status(), signInPage(s.signInView(v.path())))
	case fault.NotAssignee, fault.Excluded, fault.AlreadyAnswered:
		if refusal.Code == fault.NotAssignee && s.showHandover(w, r, v, refusal.Status()) {
			return
		}
		s.render(w, r, refusal.Status(), refusedVisitPage(explain(refusal), v))
	default:
		if v.who.Kind == access.KindLink && errors.Is(err, quorum.ErrWithheld) {
			s.render(w, r, refusal.Status(), onwardPage(explain(refusal), thenTo("/sign-in", v.path()), "Sign in to see how it ended"))
			return
		}
		s.refuse(w, r, err)
	}
}

func (s *site) showForm(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		s.refuseVisit(w, r, v, err)
		return
	}
	s.render(w, r, http.StatusOK, formPage(blankDraft(r.Context(), v).view(nil)))
}

func (s *site) answerForm(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		s.answerClosedForm(w, r, v, err)
		return
	}
	posted, err := s.readAnswer(w, r, v)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	d := postedDraft(r.Context(), v, posted)
	if posted.uploadFailure != nil {
		s.askAgain(w, r, d, posted.uploadFailure)
		return
	}
	if posted.editsRows() {
		s.render(w, r, http.StatusOK, formPage(d.view(nil)))
		return
	}
	if page := d.view(nil); len(page.revealed) > 0 {
		s.render(w, r, http.StatusUnprocessableEntity, formPage(page))
		return
	}
	if err := s.submit(r.Context(), v, d.answer(), posted); err != nil {
		s.askAgain(w, r, d, err)
		return
	}
	s.finish(w, r, s.thanks(r.Context(), v))
}

// submit drops the run's result: a page never shows outputs or the next link.
func (s *site) submit(ctx context.Context, v visit, values map[string]any, posted *post) error {
	_, err := s.engine.Runs.Submit(ctx, v.who, v.token, runs.Submission{Values: values, ID: posted.submissionID})
	return err
}

// askAgain shows the form with what was typed, unless the refusal is final.
func (s *site) askAgain(w http.ResponseWriter, r *http.Request, d *draft, err error) {
	switch fault.From(err).Code {
	case fault.InvalidValues, fault.Malformed, fault.TooLarge, fault.RateLimited, fault.Unavailable, fault.Internal:
		refusal := s.report(w, r, err)
		s.render(w, r, refusal.Status(), formPage(d.view(refusal)))
	default:
		s.refuse(w, r, err)
	}
}

// answerClosedForm thanks again for the answer that closed the form, which a double click or a
// refresh repeats. Without the fields its values cannot be read, but its id covers them, so it is
// enough that the engine knows the id.
func (s *site) answerClosedForm(w http.ResponseWriter, r *http.Request, v visit, refusal error) {
	if fault.Is(refusal, fault.AlreadyAnswered) || fault.Is(refusal, fault.UsedUp) {
		if posted, err := s.readAnswer(w, r, v); err == nil && posted.submissionID != "" {
			if err := s.submit(r.Context(), v, nil, posted); err == nil || fault.Is(err, fault.KeyReused) {
				s.finish(w, r, s.thanks(r.Context(), v))
				return
			}
		}
	}
	s.refuseVisit(w, r, v, refusal)
}

// thanks says how the form stands now that the visitor's answer is recorded.
func (s *site) thanks(ctx context.Context, v visit) outcome {
	text := "You can close this page."
	switch form, err := s.engine.Runs.Form(ctx, v.who, v.token); {
	case errors.Is(err, quorum.ErrOwnVeto):
		text = "Your veto closed the form, and nobody else can answer it."
	case errors.Is(err, quorum.ErrVetoed):
		text = "The form has since been closed by a veto."
	case errors.Is(err, quorum.ErrMet):
		text = "The form now has all the answers that it needs."
	case err == nil && form.Quorum > 0:
		text = "The form still needs " + count(form.Quorum-form.Answers, "more answer") + "."
	}
	return outcome{success, checkGlyph, "Thank you", "Your answer is recorded. " + text}
}

// formStates tells the script how each field stands, by input name. It stores nothing.
func (s *site) formStates(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		s.refuseVisit(w, r, v, err)
		return
	}
	posted, err := readPost(w, r, nil)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	type state struct {
		Hidden   bool `json:"hidden"`
		Required bool `json:"required"`
	}
	states := map[string]state{}
	for _, c := range postedDraft(r.Context(), v, posted).view(nil).all {
		states[c.name] = state{c.hidden, c.required}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(states) // fails only if the browser has gone
}
