package ui

import (
	"net/http"
	"net/url"
	"path"
	"strings"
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

// setCookie sets a cookie for one of the site's paths and those below it. An empty value removes it.
func (s *site) setCookie(w http.ResponseWriter, name, path, value string, lifetime time.Duration) {
	cookie := &http.Cookie{
		Name: name, Value: value, Path: s.base.EscapedPath() + path, MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: s.base.Scheme == "https",
	}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(w, cookie)
}

// identify says who is at the browser. It gives a stranger and an error while the log cannot tell.
func (s *site) identify(r *http.Request) (access.Principal, error) {
	if s.options.Principal != nil {
		return s.options.Principal(r), nil
	}
	return s.signedIn(r)
}

// principal is for pages that a stranger may see too.
func (s *site) principal(r *http.Request) access.Principal {
	who, _ := s.identify(r)
	return who
}

func (s *site) signedIn(r *http.Request) (access.Principal, error) {
	for _, cookie := range r.CookiesNamed(sessionCookie) {
		switch user, err := s.engine.Identity.AuthenticateSession(r.Context(), cookie.Value); {
		case err == nil:
			return user, nil
		case fault.Is(err, fault.Unavailable), fault.Is(err, fault.Held):
			return access.LinkHolder(), err
		}
	}
	return access.LinkHolder(), nil
}

func (s *site) beginSession(w http.ResponseWriter, r *http.Request, session identity.Session, next string) {
	s.setCookie(w, sessionCookie, "/", session.Secret, session.Lifetime)
	if session.Browser != "" {
		s.setCookie(w, browserCookie, "/sign-in", session.Browser, browserLifetime)
	}
	s.redirect(w, r, next)
}

func (s *site) redirect(w http.ResponseWriter, r *http.Request, path string) {
	http.Redirect(w, r, s.base.EscapedPath()+path, http.StatusSeeOther)
}

// ownPath turns a visitor's text into one of the site's paths, with its query: "/" if it leads
// anywhere else. The text may begin with the base URL's own path.
func (s *site) ownPath(text string) string {
	u, err := url.Parse(text)
	if err != nil || !strings.HasPrefix(text, "/") || u.Host != "" || strings.Contains(u.Path, `\`) || path.Clean(u.Path) != strings.TrimSuffix(u.Path, "/") {
		return "/"
	}
	if rest, ok := strings.CutPrefix(u.RequestURI(), s.base.EscapedPath()+"/"); ok {
		return "/" + rest
	}
	return u.RequestURI()
}
