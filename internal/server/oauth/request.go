package oauth

import (
	"context"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

const maxStateBytes = 2048

var s256Challenge = regexp.MustCompile(`^[\w-]{43}$`)

// A Reader checks authorization requests.
type Reader struct {
	engine    *services.All
	documents *http.Client
}

// NewReader returns a reader that fetches clients' metadata documents from the addresses
// that [effect.HTTP] may reach with allowHosts.
func NewReader(e *services.All, allowHosts []string) *Reader {
	return &Reader{e, &http.Client{
		Timeout:       documentTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DialContext:            effect.GuardedDialer(allowHosts),
			TLSHandshakeTimeout:    documentTimeout,
			DisableKeepAlives:      true,
			MaxResponseHeaderBytes: maxBodyBytes,
		},
	}}
}

// Read checks the query of an authorization request. It may call out, so it is not for strangers.
// If the client may be told of a refusal, the request comes back too, with its Error set.
func (rd *Reader) Read(ctx context.Context, query url.Values) (identity.AuthorizationRequest, error) {
	r := identity.AuthorizationRequest{ClientID: query.Get("client_id"), Challenge: query.Get("code_challenge"), State: query.Get("state")}
	if name := repeated(query); name != "" {
		return r, fault.New(fault.Malformed, "the parameter %s is given twice", name)
	}
	if len(r.State) > maxStateBytes {
		return r, fault.New(fault.Malformed, "state has more than %d bytes", maxStateBytes)
	}
	if err := rd.identify(ctx, &r, query.Get("redirect_uri")); err != nil {
		return r, err
	}
	reject := func(code, reason string) (identity.AuthorizationRequest, error) {
		r.Error = code
		return r, fault.New(fault.Malformed, "%s", reason)
	}
	group, known := groupAt(rd.engine.BaseURL(), query.Get("resource"))
	switch {
	case query.Get("response_type") != "code":
		return reject("unsupported_response_type", "response_type must be code")
	case query.Get("code_challenge_method") != "S256" || !s256Challenge.MatchString(r.Challenge):
		return reject("invalid_request", "PKCE is required: code_challenge_method must be S256, with a code_challenge of 43 characters")
	case query.Get("resource") != "" && !known:
		return reject("invalid_target", wrongResource(rd.engine.BaseURL()))
	}
	r.Group = group
	return r, nil
}

// identify fills in who the client is and where it is answered.
func (rd *Reader) identify(ctx context.Context, r *identity.AuthorizationRequest, redirectURI string) (err error) {
	var c registration
	switch signed, registered := rd.engine.Identity.SignedClient(r.ClientID); {
	case registered:
		c = decodeRegistration(signed)
	case strings.HasPrefix(r.ClientID, "https://"):
		if c, err = rd.fetch(ctx, r.ClientID); err != nil {
			return fault.New(fault.Malformed, "the client's metadata document at %.200s cannot be used: %v", r.ClientID, err)
		}
		r.URL = r.ClientID
	default:
		return fault.New(fault.Malformed, "this server does not know the client_id; remove the server from the client and add it again")
	}
	uri, ok := c.redirect(redirectURI)
	if !ok {
		return fault.New(fault.Malformed, "the redirect_uri is not one that the client registered")
	}
	r.Name, r.RedirectURI = c.Name, uri
	return nil
}
