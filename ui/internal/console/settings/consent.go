package settings

import (
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/signin"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

var notForYouToConnect = web.Outcome{
	Tone: web.Warning, Icon: web.LockGlyph, Title: "Only an administrator can connect a client",
	Text: "Switch to an administrator’s account, or ask an administrator for a connection token.",
}

func (s *Pages) consentRoutes(mux *http.ServeMux) {
	if s.ReadAuthorization != nil {
		mux.HandleFunc("GET /oauth/authorize", s.asConsent(func(w http.ResponseWriter, r *http.Request, c consent) {
			s.askConsent(w, r, c, defaultGrant(c.request.Name), nil)
		}))
		mux.HandleFunc("POST /oauth/authorize", s.asConsent(s.answerConsent))
	}
}

// A consent is a client's request in front of an administrator.
type consent struct {
	who          access.Principal
	request      identity.AuthorizationRequest
	path, ticket string
}

// asConsent lets only an administrator with a sound request through. A bad request is explained here,
// with a link back: anyone can register a client, so sending the browser on unasked would serve phishing.
func (s *Pages) asConsent(next func(http.ResponseWriter, *http.Request, consent)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, err := s.SignIn.Identify(r)
		if err != nil {
			s.Refuse(w, r, err)
			return
		}
		c := consent{who: who, path: r.URL.Path + "?" + r.URL.Query().Encode()}
		if c.who.Kind == access.KindLink {
			s.Redirect(w, r, signin.ThenTo("/sign-in", c.path))
			return
		}
		if !c.who.IsAdmin() {
			s.Render(w, r, http.StatusForbidden, noConsentPage(notForYouToConnect, c, ""))
			return
		}
		if c.request, err = s.ReadAuthorization(r.Context(), r.URL.Query()); err == nil {
			if c.ticket, err = s.Identity.ReviewAuthorization(r.Context(), c.who, c.request); fault.Is(err, fault.NotFound) {
				c.request.Error = "invalid_target"
			}
		}
		if err != nil {
			s.refuseConsent(w, r, c, err)
			return
		}
		next(w, r, c)
	}
}

func (s *Pages) refuseConsent(w http.ResponseWriter, r *http.Request, c consent, err error) {
	refusal, back := s.Report(w, r, err), ""
	if c.request.Error != "" {
		back = s.Identity.ReplyURL(c.request, "error", c.request.Error)
	}
	o := web.Outcome{
		Tone: web.Danger, Icon: web.AlertGlyph, Title: "This client cannot be connected",
		Text: "Nothing was granted: " + refusal.Message + ".",
	}
	s.Render(w, r, refusal.Status(), noConsentPage(o, c, back))
}

func (s *Pages) askConsent(w http.ResponseWriter, r *http.Request, c consent, inputs url.Values, wrong map[string]string) {
	published, err := s.Catalog.Rulesets(r.Context(), c.who, "")
	if err != nil {
		s.refuseConsent(w, r, c, err)
		return
	}
	status := http.StatusOK
	if len(wrong) > 0 {
		status = http.StatusUnprocessableEntity
	}
	// Browsers hold every redirect after a post to form-action, and the client may send them on anywhere.
	const policy = "Content-Security-Policy"
	w.Header().Set(policy, strings.Replace(w.Header().Get(policy), "form-action 'self'; ", "", 1))
	s.Render(w, r, status, consentPage(c, newGrantView(published, inputs, wrong), s.preview(r.Context(), c.who, inputs, c.request.Group)))
}

func (s *Pages) answerConsent(w http.ResponseWriter, r *http.Request, c consent) {
	posted, err := web.ReadPost(w, r, nil)
	if err != nil {
		s.refuseConsent(w, r, c, err)
		return
	}
	if posted.Inputs.Has("preview") {
		s.askConsent(w, r, c, posted.Inputs, nil)
		return
	}
	if posted.Inputs.Get("decision") != "allow" {
		http.Redirect(w, r, s.Identity.ReplyURL(c.request, "error", "access_denied"), http.StatusSeeOther)
		return
	}
	grant, wrong := readGrant(posted.Inputs)
	if _, err := s.Identity.CheckToken(r.Context(), c.who, grant); err != nil {
		maps.Copy(wrong, fault.From(err).Fields)
	}
	if len(wrong) > 0 {
		s.askConsent(w, r, c, posted.Inputs, wrong)
		return
	}
	code, err := s.Identity.Authorize(r.Context(), c.who, c.request, posted.Inputs.Get("_ticket"), grant)
	if err != nil {
		s.refuseConsent(w, r, c, err)
		return
	}
	http.Redirect(w, r, s.Identity.ReplyURL(c.request, "code", code), http.StatusSeeOther)
}

// destination says who gets the access, which a client cannot lie about as it can about its name.
func (c consent) destination() string {
	switch u, _ := url.Parse(c.request.RedirectURI); u.Scheme { // it has been checked
	case "https":
		return u.Host
	case "http":
		return "a program on this computer"
	default:
		return "the app that opens " + u.Scheme + ": links"
	}
}
