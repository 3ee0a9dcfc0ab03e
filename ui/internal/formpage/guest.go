package formpage

import (
	"net/http"
	"net/url"

	"github.com/fermata/fermata/ui/internal/signin"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) guestRoutes(mux *http.ServeMux) {
	mux.HandleFunc("POST /f/{token}/confirm", s.mailProof)
	mux.HandleFunc("GET /f/{token}/confirm/{proof}", s.showProof)
	mux.HandleFunc("POST /f/{token}/confirm/{proof}", s.prove)
}

// visitor is who is signed in, or else who has proved their address for the form in the path.
func (s *Pages) visitor(r *http.Request) Visit {
	v := Visit{token: r.PathValue("token"), Who: s.SignIn.Principal(r)}
	if cookie, err := r.Cookie(signin.GuestCookie); err == nil && v.Who.Kind == access.KindLink {
		if guest, err := s.Identity.AuthenticateGuest(r.Context(), v.token, cookie.Value); err == nil {
			v.Who = guest
		}
	}
	return v
}

func (s *Pages) mailProof(w http.ResponseWriter, r *http.Request) {
	v := s.visitor(r)
	posted, err := web.ReadPost(w, r, nil)
	if err != nil {
		s.Refuse(w, r, err)
		return
	}
	address := posted.Inputs.Get("address")
	switch err := s.Runs.MailProof(r.Context(), v.token, address); {
	case err == nil:
		sent := web.Outcome{
			Tone: web.Info, Icon: web.MailGlyph, Title: "Check your mail",
			Text: "If " + address + " may answer this form, a link is on its way. It works once, within 15 minutes.",
		}
		s.Render(w, r, http.StatusOK, web.OnwardPage(sent, v.path(), "Back"))
	case fault.Is(err, fault.InvalidValues), fault.Is(err, fault.RateLimited):
		s.SignIn.RefuseAddress(w, r, err, address, v.path())
	default:
		s.Refuse(w, r, err)
	}
}

// showProof asks for a press, because mail scanners open every link.
func (s *Pages) showProof(w http.ResponseWriter, r *http.Request) {
	v, proof := s.visitor(r), r.PathValue("proof")
	email, err := s.Identity.ProofOwner(r.Context(), v.token, proof)
	if err != nil {
		s.refuseProof(w, r, v, err)
		return
	}
	s.Render(w, r, http.StatusOK, proofPage(email, v.path()+"/confirm/"+url.PathEscape(proof)))
}

func (s *Pages) prove(w http.ResponseWriter, r *http.Request) {
	v := s.visitor(r)
	session, err := s.Identity.Prove(r.Context(), v.token, r.PathValue("proof"))
	if err != nil {
		s.refuseProof(w, r, v, err)
		return
	}
	s.SignIn.BeginGuestSession(w, r, session, v.path())
}

func (s *Pages) refuseProof(w http.ResponseWriter, r *http.Request, v Visit, err error) {
	s.SignIn.RefuseTicket(w, r, err, "Go on to the form, where you can ask for a new one.", v.path())
}
