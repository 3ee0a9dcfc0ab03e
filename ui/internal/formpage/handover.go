package formpage

import (
	"net/http"
	"strings"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) handOverRoutes(mux *http.ServeMux) {
	mux.HandleFunc("POST /f/{token}/hand-over", s.handOver)
	mux.HandleFunc("POST /f/{token}/take-back", s.takeBack)
}

// recipientControl has an id that no field of the form can have.
func recipientControl() *web.Control {
	return &web.Control{
		Widget: web.InputWidget, InputType: "email", Name: "to", ID: "hand-over-to", Required: true,
		Label: "Their e-mail address", Description: "They will answer in your place.",
	}
}

func (s *Pages) handOver(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		if !s.showHandover(w, r, v, http.StatusOK) { // a repeated post
			s.refuseVisit(w, r, v, err)
		}
		return
	}
	posted, err := web.ReadPost(w, r, nil)
	if err != nil {
		s.Refuse(w, r, err)
		return
	}
	to := strings.TrimSpace(posted.Inputs.Get("to"))
	if err = s.Runs.HandOver(r.Context(), v.Who, v.token, to); err == nil {
		if !s.showHandover(w, r, v, http.StatusOK) { // the form has closed since
			s.finish(w, r, web.Outcome{
				Tone: web.Success, Icon: web.ForwardGlyph, Title: "Handed over", Text: "The form was handed to " + to + ".",
			})
		}
		return
	}
	if !v.Form.CanHandOver || fault.From(err).Status() == http.StatusGone {
		s.Refuse(w, r, err)
		return
	}
	refusal := s.Report(w, r, err)
	page := BlankDraft(r.Context(), v).View(nil)
	page.recipient.Value, page.recipient.Problem, page.recipient.Autofocus = to, web.Sentence(refusal.Message), true
	if reason := refusal.Fields["to"]; reason != "" {
		page.recipient.Problem = web.Sentence(reason)
	}
	s.Render(w, r, refusal.Status(), formPage(page))
}

// showHandover answers with what became of the visitor's place, if they gave it away.
func (s *Pages) showHandover(w http.ResponseWriter, r *http.Request, v Visit, status int) (shown bool) {
	h, err := s.Runs.Handover(r.Context(), v.Who, v.token)
	if err == nil {
		s.Render(w, r, status, handoverPage(h, v, s.BaseURL+v.path(), s.SignIn.Principal(r).Email != ""))
	}
	return err == nil
}

// HandoverOutcome says who holds a place that was given away, and whether they were told.
func HandoverOutcome(h runs.Handover) web.Outcome {
	o := web.Outcome{Tone: web.Success, Icon: web.ForwardGlyph, Title: "Handed over", Text: "The form now waits for " + h.Holder + ". "}
	switch {
	case h.Answered:
		o.Text = h.Holder + " has answered in your place."
	case h.Told:
		o.Text += "A notification was sent."
	case h.Telling:
		o.Tone, o.Text = web.Warning, o.Text+"Their notification has not gone out yet, so you may want to send them the form’s link."
	default:
		o.Tone, o.Text = web.Warning, o.Text+"Nobody has told them: send them the form’s link yourself."
	}
	return o
}

// takeBack does not lead straight to the form, whose buttons could come up under the finger.
func (s *Pages) takeBack(w http.ResponseWriter, r *http.Request) {
	v := s.visitor(r)
	err := s.Runs.TakeBack(r.Context(), v.Who, v.token)
	if fault.Is(err, fault.NotAssignee) { // no place to take back, as after a repeated post
		_, err = s.openForm(r)
	}
	if err != nil {
		s.refuseVisit(w, r, v, err)
		return
	}
	yours := web.Outcome{Tone: web.Success, Icon: web.CheckGlyph, Title: "The form is yours again", Text: "It waits for your answer."}
	s.Render(w, r, http.StatusOK, web.OnwardPage(yours, v.path(), "Open the form"))
}
