package ui

import (
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

var notForYouToConnect = outcome{warning, lockGlyph, "Only an administrator can connect a client", "Switch to an administrator’s account, or ask an administrator for a connection token."}

func (s *site) consentRoutes(mux *http.ServeMux) {
	if s.options.ReadAuthorization != nil {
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
func (s *site) asConsent(next func(http.ResponseWriter, *http.Request, consent)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, err := s.identify(r)
		if err != nil {
			s.refuse(w, r, err)
			return
		}
		c := consent{who: who, path: r.URL.Path + "?" + r.URL.Query().Encode()}
		if c.who.Kind == access.KindLink {
			s.redirect(w, r, thenTo("/sign-in", c.path))
			return
		}
		if !c.who.IsAdmin() {
			s.render(w, r, http.StatusForbidden, noConsentPage(notForYouToConnect, c, ""))
			return
		}
		if c.request, err = s.options.ReadAuthorization(r.Context(), r.URL.Query()); err == nil {
			if c.ticket, err = s.engine.Identity.ReviewAuthorization(r.Context(), c.who, c.request); fault.Is(err, fault.NotFound) {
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

func (s *site) refuseConsent(w http.ResponseWriter, r *http.Request, c consent, err error) {
	refusal, back := s.report(w, r, err), ""
	if c.request.Error != "" {
		back = s.engine.Identity.ReplyURL(c.request, "error", c.request.Error)
	}
	o := outcome{danger, alertGlyph, "This client cannot be connected", "Nothing was granted: " + refusal.Message + "."}
	s.render(w, r, refusal.Status(), noConsentPage(o, c, back))
}

func (s *site) askConsent(w http.ResponseWriter, r *http.Request, c consent, inputs url.Values, wrong map[string]string) {
	published, err := s.engine.Catalog.Rulesets(r.Context(), c.who, "")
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
	s.render(w, r, status, consentPage(c, newGrantView(published, inputs, wrong), s.preview(r.Context(), c.who, inputs, c.request.Group)))
}

func (s *site) answerConsent(w http.ResponseWriter, r *http.Request, c consent) {
	posted, err := readPost(w, r, nil)
	if err != nil {
		s.refuseConsent(w, r, c, err)
		return
	}
	if posted.inputs.Has("preview") {
		s.askConsent(w, r, c, posted.inputs, nil)
		return
	}
	if posted.inputs.Get("decision") != "allow" {
		http.Redirect(w, r, s.engine.Identity.ReplyURL(c.request, "error", "access_denied"), http.StatusSeeOther)
		return
	}
	grant, wrong := readGrant(posted.inputs)
	if _, err := s.engine.Identity.CheckToken(r.Context(), c.who, grant); err != nil {
		maps.Copy(wrong, fault.From(err).Fields)
	}
	if len(wrong) > 0 {
		s.askConsent(w, r, c, posted.inputs, wrong)
		return
	}
	code, err := s.engine.Identity.Authorize(r.Context(), c.who, c.request, posted.inputs.Get("_ticket"), grant)
	if err != nil {
		s.refuseConsent(w, r, c, err)
		return
	}
	http.Redirect(w, r, s.engine.Identity.ReplyURL(c.request, "code", code), http.StatusSeeOther)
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
