package formpage

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"

	"github.com/fermata/fermata/internal/core/quorum"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/signin"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) formRoutes(mux *http.ServeMux) {
	for _, path := range []string{"/f/{token}", "/f/{token}/{$}"} {
		mux.HandleFunc("GET "+path, s.showForm)
		mux.HandleFunc("POST "+path, s.answerForm)
	}
	mux.HandleFunc("POST /f/{token}/states", s.formStates)
}

// A Visit is one request for a form's link.
type Visit struct {
	token string
	Who   access.Principal
	Form  *runs.Form // nil if the link did not open
}

func (v Visit) path() string { return "/f/" + url.PathEscape(v.token) }

// openForm fails unless the visitor may answer the form.
func (s *Pages) openForm(r *http.Request) (Visit, error) {
	v := s.visitor(r)
	form, err := s.Runs.Form(r.Context(), v.Who, v.token)
	if err != nil {
		return v, err
	}
	if form.Refusal != nil {
		return v, form.Refusal
	}
	v.Form = form
	return v, nil
}

// refuseVisit offers to sign in, or to do so as someone else, where that may help.
func (s *Pages) refuseVisit(w http.ResponseWriter, r *http.Request, v Visit, err error) {
	switch refusal := fault.From(err); refusal.Code {
	case fault.SignInRequired:
		s.SignIn.Ask(w, r, refusal.Status(), v.path())
	case fault.NotAssignee, fault.Excluded, fault.AlreadyAnswered:
		if refusal.Code == fault.NotAssignee && s.showHandover(w, r, v, refusal.Status()) {
			return
		}
		s.Render(w, r, refusal.Status(), refusedVisitPage(web.Explain(refusal), v))
	default:
		if v.Who.Kind == access.KindLink && errors.Is(err, quorum.ErrWithheld) {
			s.Render(w, r, refusal.Status(),
				web.OnwardPage(web.Explain(refusal), signin.ThenTo("/sign-in", v.path()), "Sign in to see how it ended"))
			return
		}
		s.Refuse(w, r, err)
	}
}

func (s *Pages) showForm(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		s.refuseVisit(w, r, v, err)
		return
	}
	s.Render(w, r, http.StatusOK, formPage(BlankDraft(r.Context(), v).View(nil)))
}

func (s *Pages) answerForm(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		s.answerClosedForm(w, r, v, err)
		return
	}
	posted, err := ReadAnswer(w, r, s.Runs, v)
	if err != nil {
		s.Refuse(w, r, err)
		return
	}
	d := PostedDraft(r.Context(), v, posted)
	if posted.UploadFailure != nil {
		s.askAgain(w, r, d, posted.UploadFailure)
		return
	}
	if posted.EditsRows() {
		s.Render(w, r, http.StatusOK, formPage(d.View(nil)))
		return
	}
	if page := d.View(nil); len(page.Revealed) > 0 {
		s.Render(w, r, http.StatusUnprocessableEntity, formPage(page))
		return
	}
	if err := s.submit(r.Context(), v, d.Answer(), posted); err != nil {
		s.askAgain(w, r, d, err)
		return
	}
	s.finish(w, r, s.thanks(r.Context(), v))
}

// submit drops the run's result: a page never shows outputs or the next link.
func (s *Pages) submit(ctx context.Context, v Visit, values map[string]any, posted *web.Post) error {
	_, err := s.Runs.Submit(ctx, v.Who, v.token, runs.Submission{Values: values, ID: posted.SubmissionID})
	return err
}

// askAgain shows the form with what was typed, unless the refusal is final.
func (s *Pages) askAgain(w http.ResponseWriter, r *http.Request, d *Draft, err error) {
	switch fault.From(err).Code {
	case fault.InvalidValues, fault.Malformed, fault.TooLarge, fault.RateLimited, fault.Unavailable, fault.Internal:
		refusal := s.Report(w, r, err)
		s.Render(w, r, refusal.Status(), formPage(d.View(refusal)))
	default:
		s.Refuse(w, r, err)
	}
}

// answerClosedForm thanks again for the answer that closed the form, which a double click or a
// refresh repeats. Without the fields its values cannot be read, but its id covers them, so it is
// enough that the engine knows the id.
func (s *Pages) answerClosedForm(w http.ResponseWriter, r *http.Request, v Visit, refusal error) {
	if fault.Is(refusal, fault.AlreadyAnswered) || fault.Is(refusal, fault.UsedUp) {
		if posted, err := ReadAnswer(w, r, s.Runs, v); err == nil && posted.SubmissionID != "" {
			if err := s.submit(r.Context(), v, nil, posted); err == nil || fault.Is(err, fault.KeyReused) {
				s.finish(w, r, s.thanks(r.Context(), v))
				return
			}
		}
	}
	s.refuseVisit(w, r, v, refusal)
}

// thanks says how the form stands now that the visitor's answer is recorded.
func (s *Pages) thanks(ctx context.Context, v Visit) web.Outcome {
	text := "You can close this page."
	switch form, err := s.Runs.Form(ctx, v.Who, v.token); {
	case errors.Is(err, quorum.ErrOwnVeto):
		text = "Your veto closed the form, and nobody else can answer it."
	case errors.Is(err, quorum.ErrVetoed):
		text = "The form has since been closed by a veto."
	case errors.Is(err, quorum.ErrMet):
		text = "The form now has all the answers that it needs."
	case err == nil && form.Quorum > 0:
		text = "The form still needs " + web.Count(form.Quorum-form.Answers, "more answer") + "."
	}
	return web.Outcome{Tone: web.Success, Icon: web.CheckGlyph, Title: "Thank you", Text: "Your answer is recorded. " + text}
}

// formStates tells the script how each field stands, by input name. It stores nothing.
func (s *Pages) formStates(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		s.refuseVisit(w, r, v, err)
		return
	}
	posted, err := web.ReadPost(w, r, nil)
	if err != nil {
		s.Refuse(w, r, err)
		return
	}
	type state struct {
		Hidden   bool `json:"hidden"`
		Required bool `json:"required"`
	}
	states := map[string]state{}
	for _, c := range PostedDraft(r.Context(), v, posted).View(nil).All {
		states[c.Name] = state{c.Hidden, c.Required}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(states) // fails only if the browser has gone
}

// finish ends a visit to a form, and leads someone who is signed in on to their others.
func (s *Pages) finish(w http.ResponseWriter, r *http.Request, o web.Outcome) {
	page := web.OutcomePage(o)
	if s.SignIn.Principal(r).Kind == access.KindUser {
		page = web.OnwardPage(o, "/inbox", "See what else is waiting")
	}
	s.Render(w, r, http.StatusOK, page)
}
