package signin

import (
	"cmp"
	"net/http"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) passwordRoutes(mux *http.ServeMux) {
	mux.HandleFunc("GET /password/{token}", s.choosePassword)
	mux.HandleFunc("POST /password/{token}", s.choosePassword)
}

func newPassword() credentials {
	c := newCredentials()
	c.password.Label, c.password.Autocomplete, c.password.Note = "New password", "new-password", "At least 8 characters."
	return c
}

func (s *Pages) choosePassword(w http.ResponseWriter, r *http.Request) {
	token := r.PathValue("token")
	email, err := s.Identity.PasswordLinkOwner(r.Context(), token)
	if err != nil {
		s.RefuseTicket(w, r, err, "Sign in, or ask your administrator for a new link.", "/sign-in")
		return
	}
	page := &passwordView{newPassword(), "Choose a password", "You will use it to sign in and answer forms."}
	page.email.Widget, page.email.Value = web.ReadOnlyWidget, email
	s.askForPassword(w, r, page, func(_, password string) (identity.Session, error) {
		return s.Identity.SetPassword(r.Context(), token, password)
	})
}

type passwordView struct {
	credentials
	title, text string
}

// askForPassword shows the page, or saves what it posted and signs the person in.
func (s *Pages) askForPassword(
	w http.ResponseWriter, r *http.Request, page *passwordView, save func(email, password string) (identity.Session, error),
) {
	if r.Method != http.MethodPost {
		s.Render(w, r, http.StatusOK, passwordPage(page, r.URL.EscapedPath()))
		return
	}
	posted, err := web.ReadPost(w, r, nil)
	if err != nil {
		s.Refuse(w, r, err)
		return
	}
	email := cmp.Or(page.email.Value, posted.Inputs.Get("email"))
	session, err := save(email, posted.Inputs.Get("password"))
	if err != nil {
		refusal := s.Report(w, r, err)
		page.refused(email, refusal)
		s.Render(w, r, refusal.Status(), passwordPage(page, r.URL.EscapedPath()))
		return
	}
	s.beginSession(w, r, session, "/")
}

// RefuseTicket explains a one-time link that does not work, and leads on to a path.
func (s *Pages) RefuseTicket(w http.ResponseWriter, r *http.Request, err error, advice, onward string) {
	refusal := fault.From(err)
	o := web.Explain(refusal)
	switch refusal.Code {
	case fault.UsedUp:
		o.Title = "This link has already been used"
	case fault.Expired, fault.NotFound:
	default:
		s.Refuse(w, r, err)
		return
	}
	o.Text = advice
	s.Render(w, r, refusal.Status(), web.OnwardPage(o, onward, "Continue"))
}
