package identity

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// An ExchangeRequest offers either a code, with its verifier, or a refresh token.
type ExchangeRequest struct {
	ClientID       string
	Code, Verifier string
	RefreshToken   string
	// RedirectURI and Group, if set, must be those of the authorization.
	RedirectURI string
	Group       *string
}

// Credentials are what a client gets for a code or a refresh token.
type Credentials struct {
	AccessToken, RefreshToken string
	ExpiresIn                 time.Duration
}

var errSpent = errors.New("the secret was used before")

// Exchange spends a code or a refresh token. Spending one twice ends the authorization, since one
// of its two holders stole it; but for five minutes a spent refresh token gets the latest credentials,
// since a client may have two sessions, or lose an answer.
// A refusal is [fault.Forbidden] for the wrong group, else [fault.Unauthorized].
func (svc *Service) Exchange(ctx context.Context, r ExchangeRequest) (Credentials, error) {
	secret, prefix, event := r.RefreshToken, refreshPrefix, "token.refreshed"
	if r.Code != "" {
		secret, prefix, event = r.Code, codePrefix, "token.redeemed"
	}
	if !svc.issued(prefix, secret) {
		return Credentials{}, errBadGrant()
	}
	// A view that lags would make the newest secret look spent.
	if _, err := svc.Journal.Log.Sync(ctx); err != nil {
		return Credentials{}, journal.Refusal(err)
	}
	id := tokenIDIn(secret)
	by := access.Actor{Kind: access.KindAgent, ID: id}
	var next Credentials
	_, err := svc.tokens().Update(ctx, id, journal.Change{Type: event, By: by}, func(t *storedToken) (*storedToken, error) {
		if err := r.check(t, secret); err != nil {
			return nil, err
		}
		next, t.ExpiresAt = svc.advance(t.OAuth, secret), t.OAuth.Until
		return t, nil
	})
	if errors.Is(err, errSpent) {
		svc.Logger().Warn("ending an OAuth authorization whose code or refresh token was used twice", "token_id", id)
		// Hanging up must not save the authorization.
		if _, err = svc.revokeToken(context.WithoutCancel(ctx), id, by); err == nil {
			err = fault.New(fault.Unauthorized, "the code or refresh token was used before, so the authorization has ended")
		}
	}
	if err != nil {
		return Credentials{}, err
	}
	return next, nil
}

func errBadGrant() error {
	return fault.New(fault.Unauthorized, "the code or refresh token is wrong, expired or revoked")
}

func (r ExchangeRequest) check(t *storedToken, secret string) error {
	proof := sha256.Sum256([]byte(r.Verifier))
	switch {
	case t == nil || t.ended():
		return errBadGrant()
	case host.DigestOf(r.ClientID) != t.OAuth.Client:
		return fault.New(fault.Unauthorized, "the authorization is another client's")
	case r.Code != "" && !host.SameSecret(base64.RawURLEncoding.EncodeToString(proof[:]), t.OAuth.Challenge):
		return fault.New(fault.Unauthorized, "code_verifier does not match code_challenge")
	case t.Held:
		return fault.OnHold("this authorization")
	case !t.OAuth.takes(secret):
		return errSpent
	case r.RedirectURI != "" && r.RedirectURI != t.Client.RedirectURI:
		return fault.New(fault.Unauthorized, "redirect_uri is not that of the authorization request")
	case r.Group != nil && *r.Group != t.Client.Group:
		return fault.New(fault.Forbidden, "resource is not that of the authorization request")
	}
	return nil
}

// EndAuthorization revokes the authorization that an access or refresh token belongs to.
// Any other secret changes nothing and is no error.
func (svc *Service) EndAuthorization(ctx context.Context, secret string) error {
	t, err := svc.tokens().Get(ctx, tokenIDIn(secret))
	if err == nil && t != nil && t.OAuth != nil && (t.admits(secret) || svc.issued(refreshPrefix, secret)) {
		_, err = svc.revokeToken(ctx, t.ID, t.principal().Actor)
	}
	return err
}
