package ui

import (
	"net/http"
	"net/url"

	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const guestCookie = "fermata_guest"

func (s *site) guestRoutes(mux *http.ServeMux) {
	mux.HandleFunc("POST /f/{token}/confirm", s.mailProof)
	mux.HandleFunc("GET /f/{token}/confirm/{proof}", s.showProof)
	mux.HandleFunc("POST /f/{token}/confirm/{proof}", s.prove)
}

// visitor is who is signed in, or else who has proved their address for the form in the path.
func (s *site) visitor(r *http.Request) visit {
	v := visit{token: r.PathValue("token"), who: s.principal(r)}
	if cookie, err := r.Cookie(guestCookie); err == nil && v.who.Kind == access.KindLink {
		if guest, err := s.engine.Identity.AuthenticateGuest(r.Context(), v.token, cookie.Value); err == nil {
			v.who = guest
		}
	}
	return v
}

func guestControl() *control {
	return &control{
		name: "address", id: "address", inputType: "email", autocomplete: "email", required: true,
		label: "Your e-mail address", description: "The one that this form is meant for.",
	}
}

func (s *site) mailProof(w http.ResponseWriter, r *http.Request) {
	v := s.visitor(r)
	posted, err := readPost(w, r, nil)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	address := posted.inputs.Get("address")
	switch err := s.engine.Runs.MailProof(r.Context(), v.token, address); {
	case err == nil:
		sent := outcome{info, mailGlyph, "Check your mail", "If " + address + " may answer this form, a link is on its way. It works once, within 15 minutes."}
		s.render(w, r, http.StatusOK, onwardPage(sent, v.path(), "Back"))
	case fault.Is(err, fault.InvalidValues), fault.Is(err, fault.RateLimited):
		refusal, page := s.report(w, r, err), s.signInView(v.path())
		page.guest.value, page.guest.problem, page.guest.autofocus = address, sentence(refusal.Message)+whenToRetry(refusal), true
		if problem := refusal.Fields["email"]; problem != "" {
			page.guest.problem = "This " + problem
		}
		s.render(w, r, refusal.Status(), signInPage(page))
	default:
		s.refuse(w, r, err)
	}
}

// showProof asks for a press, because mail scanners open every link.
func (s *site) showProof(w http.ResponseWriter, r *http.Request) {
	v, proof := s.visitor(r), r.PathValue("proof")
	email, err := s.engine.Identity.ProofOwner(r.Context(), v.token, proof)
	if err != nil {
		s.refuseProof(w, r, v, err)
		return
	}
	s.render(w, r, http.StatusOK, proofPage(email, v.path()+"/confirm/"+url.PathEscape(proof)))
}

func (s *site) prove(w http.ResponseWriter, r *http.Request) {
	v := s.visitor(r)
	session, err := s.engine.Identity.Prove(r.Context(), v.token, r.PathValue("proof"))
	if err != nil {
		s.refuseProof(w, r, v, err)
		return
	}
	s.setCookie(w, sessionCookie, "/", "", 0) // it would outrank the guest's
	s.setCookie(w, guestCookie, v.path(), session.Secret, session.Lifetime)
	s.redirect(w, r, v.path())
}

func (s *site) refuseProof(w http.ResponseWriter, r *http.Request, v visit, err error) {
	s.refuseTicket(w, r, err, "Go on to the form, where you can ask for a new one.", v.path())
}
