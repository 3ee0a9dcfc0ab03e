package signin

import (
	"net/http"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	sessionCookie = "fermata_session"
	// browserCookie outlasts the session; see [workflow.Session.Browser].
	browserCookie   = "fermata_browser"
	browserLifetime = 365 * 24 * time.Hour
)

// Identify says who is at the browser. It gives a stranger and an error while the log cannot tell.
func (s *Pages) Identify(r *http.Request) (access.Principal, error) {
	if s.External != nil {
		return s.External(r), nil
	}
	return s.signedIn(r)
}

// Principal is for pages that a stranger may see too.
func (s *Pages) Principal(r *http.Request) access.Principal {
	who, _ := s.Identify(r)
	return who
}

func (s *Pages) signedIn(r *http.Request) (access.Principal, error) {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		switch user, err := s.Identity.AuthenticateSession(r.Context(), cookie.Value); {
		case err == nil:
			return user, nil
		case fault.Is(err, fault.Unavailable), fault.Is(err, fault.Held):
			return access.LinkHolder(), err
		}
	}
	return access.LinkHolder(), nil
}

func (s *Pages) beginSession(w http.ResponseWriter, r *http.Request, session identity.Session, next string) {
	s.SetCookie(w, sessionCookie, "/", session.Secret, session.Lifetime)
	if session.Browser != "" {
		s.SetCookie(w, browserCookie, "/sign-in", session.Browser, browserLifetime)
	}
	s.Redirect(w, r, next)
}

// GuestCookie holds a session for one form, of someone who has proved their address.
const GuestCookie = "fermata_guest"

// BeginGuestSession lets the browser answer the form at a path, and leads to it.
func (s *Pages) BeginGuestSession(w http.ResponseWriter, r *http.Request, session identity.Session, path string) {
	s.SetCookie(w, sessionCookie, "/", "", 0) // it would outrank the guest's
	s.SetCookie(w, GuestCookie, path, session.Secret, session.Lifetime)
	s.Redirect(w, r, path)
}
