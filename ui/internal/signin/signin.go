package signin

import (
	"cmp"
	"net/http"
	"regexp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) signInRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /sign-in", func(w http.ResponseWriter, r *http.Request) {
		s.Ask(w, r, http.StatusOK, s.OwnPath(r.URL.Query().Get("next")))
	})
	mux.HandleFunc("POST /sign-in", s.signIn)
	mux.HandleFunc("POST /sign-out", s.signOut)
}

// credentials are the inputs of a page that takes an address and a password.
type credentials struct {
	email, password *web.Control
	failure         string // a refusal that is neither input's fault
}

func newCredentials() credentials {
	return credentials{
		email: &web.Control{
			Name: "email", ID: "email", Label: "E-mail address", InputType: "email", Autocomplete: "username", Required: true,
		},
		password: &web.Control{
			Name: "password", ID: "password", Label: "Password", InputType: "password", Autocomplete: "current-password",
			Required: true,
		},
	}
}

// refused shows why, and keeps the address that was typed.
func (c *credentials) refused(email string, refusal *fault.Error) {
	c.email.Value = email
	if problem := refusal.Fields["email"]; problem != "" {
		c.email.Problem, c.email.Autofocus = "This "+problem, true
	}
	if problem := refusal.Fields["password"]; problem != "" {
		c.password.Problem, c.password.Note, c.password.Autofocus = "The password "+problem, "", true
	}
	if len(refusal.Fields) == 0 {
		c.failure = web.Sentence(refusal.Message) + whenToRetry(refusal)
	}
}

func whenToRetry(refusal *fault.Error) string {
	if refusal.Code == fault.Held {
		return " Ask whoever runs the server to release it."
	}
	if refusal.RetryAfter == 0 {
		return ""
	}
	return " Try again in " + web.Count(int(refusal.RetryAfter.Minutes())+1, "minute") + "."
}

type signInView struct {
	credentials
	next     string
	formPath string       // empty unless next is a form
	guest    *web.Control // nil unless a link can be mailed
	hasOIDC  bool
}

var formPath = regexp.MustCompile(`^/f/[^/?]+`)

func (s *Pages) signInView(next string) *signInView {
	v := &signInView{credentials: newCredentials(), next: next, formPath: formPath.FindString(next), hasOIDC: s.OIDC.Issuer != ""}
	if v.formPath != "" && s.Identity.SendsMail() {
		v.guest = guestControl()
	}
	return v
}

func (s *Pages) signIn(w http.ResponseWriter, r *http.Request) {
	posted, err := web.ReadPost(w, r, nil)
	if err != nil {
		s.Refuse(w, r, err)
		return
	}
	email, next := posted.Inputs.Get("email"), s.OwnPath(cmp.Or(posted.Inputs.Get("next"), r.URL.Query().Get("next")))
	ctx := r.Context()
	if cookie, err := r.Cookie(browserCookie); err == nil {
		ctx = identity.WithBrowser(ctx, cookie.Value)
	}
	session, err := s.Identity.SignIn(ctx, email, posted.Inputs.Get("password"))
	if err != nil {
		refusal, page := s.Report(w, r, err), s.signInView(next)
		if page.refused(email, refusal); refusal.Code == fault.RateLimited {
			page.failure += " Or use a browser that has signed in before, or ask your administrator for a password link."
		}
		s.Render(w, r, refusal.Status(), signInPage(page))
		return
	}
	s.beginSession(w, r, session, next)
}

func (s *Pages) signOut(w http.ResponseWriter, r *http.Request) {
	next := s.OwnPath(r.URL.Query().Get("next"))
	s.SetCookie(w, sessionCookie, "/", "", 0)
	if form := formPath.FindString(next); form != "" {
		s.SetCookie(w, GuestCookie, form, "", 0)
	}
	who, err := s.signedIn(r)
	if err == nil {
		err = s.Identity.SignOut(r.Context(), who)
	}
	if err != nil {
		s.Refuse(w, r, err)
		return
	}
	s.Redirect(w, r, next)
}

func guestControl() *web.Control {
	return &web.Control{
		Name: "address", ID: "address", InputType: "email", Autocomplete: "email", Required: true,
		Label: "Your e-mail address", Description: "The one that this form is meant for.",
	}
}

// Ask answers with the sign-in page, which leads on to next.
func (s *Pages) Ask(w http.ResponseWriter, r *http.Request, status int, next string) {
	s.Render(w, r, status, signInPage(s.signInView(next)))
}

// RefuseAddress shows the sign-in page again, with why no link was mailed to the address.
func (s *Pages) RefuseAddress(w http.ResponseWriter, r *http.Request, err error, address, next string) {
	refusal, v := s.Report(w, r, err), s.signInView(next)
	v.guest.Value, v.guest.Problem, v.guest.Autofocus = address, web.Sentence(refusal.Message)+whenToRetry(refusal), true
	if problem := refusal.Fields["email"]; problem != "" {
		v.guest.Problem = "This " + problem
	}
	s.Render(w, r, refusal.Status(), signInPage(v))
}
