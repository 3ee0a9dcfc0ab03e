package oauth

import (
	"cmp"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"regexp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/fault"
)

var verifier = regexp.MustCompile(`^[\w.~-]{43,128}$`)

// readForm reads the body alone, so that no secret works in a URL. It refuses a form that lacks required.
func readForm(w http.ResponseWriter, r *http.Request, required string) (form url.Values, ok bool) {
	err := r.ParseForm()
	switch name := repeated(r.PostForm); {
	case err != nil || r.PostForm.Get(required) == "":
		refuse(
			w,
			"invalid_request",
			fmt.Sprintf("the body must be application/x-www-form-urlencoded, hold %s, and have at most %d bytes", required, maxBodyBytes),
		)
	case name != "":
		refuse(w, "invalid_request", "the parameter "+name+" is given twice")
	default:
		return r.PostForm, true
	}
	return nil, false
}

func (s server) token(w http.ResponseWriter, r *http.Request) {
	form, ok := readForm(w, r, "grant_type")
	if !ok {
		return
	}
	// Some libraries name even a public client in a Basic header.
	user, _, _ := r.BasicAuth()
	user, _ = url.QueryUnescape(user)
	request := identity.ExchangeRequest{ClientID: cmp.Or(form.Get("client_id"), user)}
	switch form.Get("grant_type") {
	case "authorization_code":
		request.Code, request.Verifier, request.RedirectURI = form.Get("code"), form.Get("code_verifier"), form.Get("redirect_uri")
	case "refresh_token":
		request.RefreshToken = form.Get("refresh_token")
	default:
		refuse(w, "unsupported_grant_type", "grant_type must be authorization_code or refresh_token")
		return
	}
	group, known := groupAt(s.engine.BaseURL(), form.Get("resource"))
	if known {
		request.Group = &group
	}
	switch {
	case request.ClientID == "":
		refuse(w, "invalid_request", "client_id is missing")
	case request.Code == "" && request.RefreshToken == "":
		refuse(w, "invalid_request", "code or refresh_token is missing")
	case request.Code != "" && !verifier.MatchString(request.Verifier):
		refuse(w, "invalid_request", "code_verifier must have 43 to 128 letters, digits and -._~")
	case form.Get("resource") != "" && !known:
		refuse(w, "invalid_target", wrongResource(s.engine.BaseURL()))
	default:
		s.exchange(w, r, request)
	}
}

func (s server) exchange(w http.ResponseWriter, r *http.Request, request identity.ExchangeRequest) {
	switch credentials, err := s.engine.Identity.Exchange(r.Context(), request); {
	case fault.Is(err, fault.Unauthorized):
		refuse(w, "invalid_grant", fault.From(err).Message)
	case fault.Is(err, fault.Forbidden):
		refuse(w, "invalid_target", fault.From(err).Message)
	case fault.Is(err, fault.Held): // unlike invalid_grant, this lets a client keep its refresh token
		answer(w, fault.From(err).Status(), object{"error": "temporarily_unavailable", "error_description": fault.From(err).Message})
	case err != nil:
		s.fail(w, r, err)
	default:
		answer(w, http.StatusOK, object{
			"token_type": "Bearer", "access_token": credentials.AccessToken, "refresh_token": credentials.RefreshToken,
			"expires_in": math.Ceil(credentials.ExpiresIn.Seconds()),
		})
	}
}

// revoke follows RFC 7009: an unknown token gets the same answer as a known one.
func (s server) revoke(w http.ResponseWriter, r *http.Request) {
	if form, ok := readForm(w, r, "token"); ok {
		if err := s.engine.Identity.EndAuthorization(r.Context(), form.Get("token")); err != nil {
			s.fail(w, r, err)
		}
	}
}

func (s server) fail(w http.ResponseWriter, r *http.Request, err error) {
	failure := fault.From(err)
	s.engine.Logger().Error("OAuth request failed", "route", r.Pattern, "error", failure.Message, "cause", failure.Unwrap())
	answer(w, failure.Status(), object{"error": "server_error", "error_description": failure.Message})
}
