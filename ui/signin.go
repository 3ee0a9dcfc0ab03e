package ui

import (
	"cmp"
	"net/http"
	"regexp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *site) signInRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /sign-in", func(w http.ResponseWriter, r *http.Request) {
		s.render(w, r, http.StatusOK, signInPage(s.signInView(s.ownPath(r.URL.Query().Get("next")))))
	})
	mux.HandleFunc("POST /sign-in", s.signIn)
	mux.HandleFunc("POST /sign-out", s.signOut)
}

// credentials are the inputs of a page that takes an address and a password.
type credentials struct {
	email, password *control
	failure         string // a refusal that is neither input's fault
}

func newCredentials() credentials {
	return credentials{
		email:    &control{name: "email", id: "email", label: "E-mail address", inputType: "email", autocomplete: "username", required: true},
		password: &control{name: "password", id: "password", label: "Password", inputType: "password", autocomplete: "current-password", required: true},
	}
}

// refused shows why, and keeps the address that was typed.
func (c *credentials) refused(email string, refusal *fault.Error) {
	c.email.value = email
	if problem := refusal.Fields["email"]; problem != "" {
		c.email.problem, c.email.autofocus = "This "+problem, true
	}
	if problem := refusal.Fields["password"]; problem != "" {
		c.password.problem, c.password.note, c.password.autofocus = "The password "+problem, "", true
	}
	if len(refusal.Fields) == 0 {
		c.failure = sentence(refusal.Message) + whenToRetry(refusal)
	}
}

func whenToRetry(refusal *fault.Error) string {
	if refusal.Code == fault.Held {
		return " Ask whoever runs the server to release it."
	}
	if refusal.RetryAfter == 0 {
		return ""
	}
	return " Try again in " + count(int(refusal.RetryAfter.Minutes())+1, "minute") + "."
}

type signInView struct {
	credentials
	next     string
	formPath string   // empty unless next is a form
	guest    *control // nil unless a link can be mailed
	hasOIDC  bool
}

var formPath = regexp.MustCompile(`^/f/[^/?]+`)

func (s *site) signInView(next string) *signInView {
	v := &signInView{credentials: newCredentials(), next: next, formPath: formPath.FindString(next), hasOIDC: s.hasOIDC}
	if v.formPath != "" && s.engine.Identity.SendsMail() {
		v.guest = guestControl()
	}
	return v
}

func (s *site) signIn(w http.ResponseWriter, r *http.Request) {
	posted, err := readPost(w, r, nil)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	email, next := posted.inputs.Get("email"), s.ownPath(cmp.Or(posted.inputs.Get("next"), r.URL.Query().Get("next")))
	ctx := r.Context()
	if cookie, err := r.Cookie(browserCookie); err == nil {
		ctx = identity.WithBrowser(ctx, cookie.Value)
	}
	session, err := s.engine.Identity.SignIn(ctx, email, posted.inputs.Get("password"))
	if err != nil {
		refusal, page := s.report(w, r, err), s.signInView(next)
		if page.refused(email, refusal); refusal.Code == fault.RateLimited {
			page.failure += " Or use a browser that has signed in before, or ask your administrator for a password link."
		}
		s.render(w, r, refusal.Status(), signInPage(page))
		return
	}
	s.beginSession(w, r, session, next)
}

func (s *site) signOut(w http.ResponseWriter, r *http.Request) {
	next := s.ownPath(r.URL.Query().Get("next"))
	s.setCookie(w, sessionCookie, "/", "", 0)
	if form := formPath.FindString(next); form != "" {
		s.setCookie(w, guestCookie, form, "", 0)
	}
	who, err := s.signedIn(r)
	if err == nil {
		err = s.engine.Identity.SignOut(r.Context(), who)
	}
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	s.redirect(w, r, next)
}
