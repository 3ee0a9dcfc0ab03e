package ui

import (
	"net/http"
	"strings"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *site) handOverRoutes(mux *http.ServeMux) {
	mux.HandleFunc("POST /f/{token}/hand-over", s.handOver)
	mux.HandleFunc("POST /f/{token}/take-back", s.takeBack)
}

// recipientControl has an id that no field of the form can have.
func recipientControl() *control {
	return &control{
		widget: inputWidget, inputType: "email", name: "to", id: "hand-over-to", required: true,
		label: "Their e-mail address", description: "They will answer in your place.",
	}
}

func (s *site) handOver(w http.ResponseWriter, r *http.Request) {
	v, err := s.openForm(r)
	if err != nil {
		if !s.showHandover(w, r, v, http.StatusOK) { // a repeated post
			s.refuseVisit(w, r, v, err)
		}
		return
	}
	posted, err := readPost(w, r, nil)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	to := strings.TrimSpace(posted.inputs.Get("to"))
	if err = s.engine.Runs.HandOver(r.Context(), v.who, v.token, to); err == nil {
		if !s.showHandover(w, r, v, http.StatusOK) { // the form has closed since
			s.finish(w, r, outcome{success, forwardGlyph, "Handed over", "The form was handed to " + to + "."})
		}
		return
	}
	if !v.form.CanHandOver || fault.From(err).Status() == http.StatusGone {
		s.refuse(w, r, err)
		return
	}
	refusal := s.report(w, r, err)
	page := blankDraft(r.Context(), v).view(nil)
	page.recipient.value, page.recipient.problem, page.recipient.autofocus = to, sentence(refusal.Message), true
	if reason := refusal.Fields["to"]; reason != "" {
		page.recipient.problem = sentence(reason)
	}
	s.render(w, r, refusal.Status(), formPage(page))
}

// showHandover answers with what became of the visitor's place, if they gave it away.
func (s *site) showHandover(w http.ResponseWriter, r *http.Request, v visit, status int) (shown bool) {
	h, err := s.engine.Runs.Handover(r.Context(), v.who, v.token)
	if err == nil {
		s.render(w, r, status, handoverPage(h, v, s.engine.BaseURL()+v.path(), s.principal(r).Email != ""))
	}
	return err == nil
}

func handoverOutcome(h runs.Handover) outcome {
	o := outcome{success, forwardGlyph, "Handed over", "The form now waits for " + h.Holder + ". "}
	switch {
	case h.Answered:
		o.text = h.Holder + " has answered in your place."
	case h.Told:
		o.text += "A notification was sent."
	case h.Telling:
		o.tone, o.text = warning, o.text+"Their notification has not gone out yet, so you may want to send them the form’s link."
	default:
		o.tone, o.text = warning, o.text+"Nobody has told them: send them the form’s link yourself."
	}
	return o
}

// takeBack does not lead straight to the form, whose buttons could come up under the finger.
func (s *site) takeBack(w http.ResponseWriter, r *http.Request) {
	v := s.visitor(r)
	err := s.engine.Runs.TakeBack(r.Context(), v.who, v.token)
	if fault.Is(err, fault.NotAssignee) { // no place to take back, as after a repeated post
		_, err = s.openForm(r)
	}
	if err != nil {
		s.refuseVisit(w, r, v, err)
		return
	}
	yours := outcome{success, checkGlyph, "The form is yours again", "It waits for your answer."}
	s.render(w, r, http.StatusOK, onwardPage(yours, v.path(), "Open the form"))
}
