package ui

import (
	"cmp"
	"net/http"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *site) passwordRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /password/{token}", s.choosePassword)
	mux.HandleFunc("POST /password/{token}", s.choosePassword)
}

func newPassword() credentials {
	c := newCredentials()
	c.password.label, c.password.autocomplete, c.password.note = "New password", "new-password", "At least 8 characters."
	return c
}

func (s *site) choosePassword(w http.ResponseWriter, r *http.Request) {
	token := r.PathValue("token")
	email, err := s.engine.Identity.PasswordLinkOwner(r.Context(), token)
	if err != nil {
		s.refuseTicket(w, r, err, "Sign in, or ask your administrator for a new link.", "/sign-in")
		return
	}
	page := &passwordView{newPassword(), "Choose a password", "You will use it to sign in and answer forms."}
	page.email.widget, page.email.value = readOnlyWidget, email
	s.askForPassword(w, r, page, func(_, password string) (identity.Session, error) {
		return s.engine.Identity.SetPassword(r.Context(), token, password)
	})
}

type passwordView struct {
	credentials
	title, text string
}

// askForPassword shows the page, or saves what it posted and signs the person in.
func (s *site) askForPassword(w http.ResponseWriter, r *http.Request, page *passwordView, save func(email, password string) (identity.Session, error)) {
	if r.Method != http.MethodPost {
		s.render(w, r, http.StatusOK, passwordPage(page, r.URL.EscapedPath()))
		return
	}
	posted, err := readPost(w, r, nil)
	if err != nil {
		s.refuse(w, r, err)
		return
	}
	email := cmp.Or(page.email.value, posted.inputs.Get("email"))
	session, err := save(email, posted.inputs.Get("password"))
	if err != nil {
		refusal := s.report(w, r, err)
		page.refused(email, refusal)
		s.render(w, r, refusal.Status(), passwordPage(page, r.URL.EscapedPath()))
		return
	}
	s.beginSession(w, r, session, "/")
}

// refuseTicket explains a one-time link that does not work, and leads on to a path.
func (s *site) refuseTicket(w http.ResponseWriter, r *http.Request, err error, advice, onward string) {
	refusal := fault.From(err)
	o := explain(refusal)
	switch refusal.Code {
	case fault.UsedUp:
		o.title = "This link has already been used"
	case fault.Expired, fault.NotFound:
	default:
		s.refuse(w, r, err)
		return
	}
	o.text = advice
	s.render(w, r, refusal.Status(), onwardPage(o, onward, "Continue"))
}
