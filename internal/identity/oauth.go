package identity

import (
	"context"
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A Client is the program that an OAuth authorization is for.
type Client struct {
	// Name is the client's own claim.
	Name string `json:"name"`
	// URL is that of its metadata document, if it has one.
	URL         string `json:"url,omitempty"`
	RedirectURI string `json:"redirect_uri"`
	// Group, if set, is the group whose endpoint it asked for. It is held to that group everywhere.
	Group string `json:"group,omitempty"`
}

// An AuthorizationRequest is a client's request for access, whose redirect URI has been verified.
type AuthorizationRequest struct {
	Client
	ClientID string
	// Challenge is PKCE's, by the method S256.
	Challenge string
	State     string
	// Error, if set, is the OAuth error code of a request that cannot be granted.
	Error string
}

// ReplyURL is where a browser takes the answer to a request: a "code" or an "error".
func (svc *Service) ReplyURL(r AuthorizationRequest, name, value string) string {
	reply := url.Values{name: {value}, "iss": {svc.BaseURL()}}
	if r.State != "" {
		reply.Set("state", r.State)
	}
	if strings.Contains(r.RedirectURI, "?") {
		return r.RedirectURI + "&" + reply.Encode()
	}
	return r.RedirectURI + "?" + reply.Encode()
}

// SignClient returns a client id that holds the client's registration, so that registering stores nothing.
func (svc *Service) SignClient(registration []byte) string {
	text := base64.RawURLEncoding.EncodeToString(registration)
	return text + "." + svc.Sign("oauth client", text)
}

// SignedClient returns the registration in an id that [Service.SignClient] gave.
func (svc *Service) SignedClient(id string) (registration []byte, ok bool) {
	text, _, _ := strings.Cut(id, ".")
	registration, err := base64.RawURLEncoding.DecodeString(text)
	return registration, err == nil && host.SameSecret(id, svc.SignClient(registration))
}

// ReviewAuthorization returns the ticket with which p, and nobody else, can grant exactly this request.
// A page that holds it cannot have been made by another site.
func (svc *Service) ReviewAuthorization(ctx context.Context, p access.Principal, r AuthorizationRequest) (ticket string, err error) {
	if err = permit.Admin(p, "authorize a client"); err == nil && r.Group != "" {
		_, err = svc.Narrow(ctx, p, r.Group)
	}
	if err != nil {
		return "", err
	}
	return svc.Sign("oauth consent", p.String(), r.ClientID, r.Name, r.RedirectURI, r.Group, r.Challenge), nil
}

// Authorize makes a token for a client, and returns the code that [Service.Exchange] takes.
// The token expires with the code unless that is redeemed.
func (svc *Service) Authorize(
	ctx context.Context,
	p access.Principal,
	r AuthorizationRequest,
	ticket string,
	grant TokenRequest,
) (code string, err error) {
	reviewed, err := svc.ReviewAuthorization(ctx, p, r)
	if err != nil {
		return "", err
	}
	if !host.SameSecret(ticket, reviewed) {
		return "", fault.New(fault.Forbidden, "this is not the request that was shown to you")
	}
	token, err := svc.CheckToken(ctx, p, grant)
	if err != nil {
		return "", err
	}
	code = svc.newCode(token.ID)
	secrets := &oauthSecrets{Client: host.DigestOf(r.ClientID), Challenge: r.Challenge, Next: host.DigestOf(code), Until: token.ExpiresAt}
	token.Client, token.ExpiresAt = &r.Client, earlier(token.CreatedAt.Add(codeLifetime), token.ExpiresAt)
	return code, svc.tokens().Put(
		ctx,
		token.ID,
		journal.Change{Type: "token.created", By: p.Actor},
		storedToken{Token: token, OAuth: secrets},
	)
}
