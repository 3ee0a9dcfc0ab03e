package signin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"sync/atomic"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// OIDC names an OpenID Connect provider.
type OIDC struct{ Issuer, ClientID, ClientSecret string }

const (
	oidcPath   = "/sign-in/oidc"
	oidcCookie = "fermata_oidc"
	// oidcPatience is how long a person may stay at the provider.
	oidcPatience = 15 * time.Minute
)

var errUnverified = errors.New("the provider gave no verified e-mail address")

type relyingParty struct {
	*Pages
	provider atomic.Pointer[oidc.Provider]
}

func (s *Pages) oidcRoutes(mux *http.ServeMux) {
	if s.OIDC.Issuer != "" {
		party := &relyingParty{Pages: s}
		mux.HandleFunc("GET "+oidcPath, party.begin)
		mux.HandleFunc("GET "+oidcPath+"/callback", party.finish)
	}
}

func withProviderClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: 10 * time.Second})
}

// client discovers the provider on first use, so that the server starts while the provider is down.
func (p *relyingParty) client(ctx context.Context) (*oauth2.Config, error) {
	if p.provider.Load() == nil {
		provider, err := oidc.NewProvider(ctx, p.OIDC.Issuer)
		if err != nil {
			return nil, err
		}
		p.provider.Store(provider)
	}
	return &oauth2.Config{
		ClientID: p.OIDC.ClientID, ClientSecret: p.OIDC.ClientSecret, Endpoint: p.provider.Load().Endpoint(),
		RedirectURL: p.BaseURL + oidcPath + "/callback", Scopes: []string{oidc.ScopeOpenID, "email"},
	}, nil
}

// begin keeps the attempt in a cookie. Where it leads may be a form's link, which the provider must not see.
func (p *relyingParty) begin(w http.ResponseWriter, r *http.Request) {
	const roomInCookie = 3800
	next := p.OwnPath(r.URL.Query().Get("next"))
	client, err := p.client(withProviderClient(r.Context()))
	if err != nil {
		p.fail(w, r, next, err)
		return
	}
	state, nonce, verifier := rand.Text(), rand.Text(), oauth2.GenerateVerifier()
	attempt := url.Values{"state": {state}, "nonce": {nonce}, "verifier": {verifier}}
	if len(url.QueryEscape(next)) < roomInCookie {
		attempt.Set("next", next)
	}
	p.SetCookie(w, oidcCookie, oidcPath, attempt.Encode(), oidcPatience)
	http.Redirect(w, r, client.AuthCodeURL(state, oidc.Nonce(nonce), oauth2.S256ChallengeOption(verifier)), http.StatusSeeOther)
}

func (p *relyingParty) finish(w http.ResponseWriter, r *http.Request) {
	var attempt url.Values
	if cookie, err := r.Cookie(oidcCookie); err == nil {
		attempt, _ = url.ParseQuery(cookie.Value) // what is damaged fails the checks below
	}
	reply, next := r.URL.Query(), p.OwnPath(attempt.Get("next"))
	if attempt.Get("state") == "" || attempt.Get("state") != reply.Get("state") {
		p.backToSignIn(w, r, http.StatusBadRequest, next, "That sign-in took too long, or began in another browser. Try again.")
		return
	}
	p.SetCookie(w, oidcCookie, oidcPath, "", 0)
	if reply.Has("error") {
		p.Logger.Warn("the OpenID Connect provider refused a sign-in", "error", fmt.Sprintf("%.64s", reply.Get("error")))
		p.backToSignIn(w, r, http.StatusForbidden, next, "Single sign-on was cancelled or refused.")
		return
	}
	email, err := p.verifiedAddress(withProviderClient(r.Context()), reply.Get("code"), attempt)
	if err != nil {
		p.fail(w, r, next, err)
		return
	}
	session, err := p.Identity.SignInVerified(r.Context(), email)
	if err != nil {
		p.Refuse(w, r, err)
		return
	}
	p.beginSession(w, r, session, next)
}

func (p *relyingParty) verifiedAddress(ctx context.Context, code string, attempt url.Values) (string, error) {
	client, err := p.client(ctx)
	if err != nil {
		return "", err
	}
	tokens, err := client.Exchange(ctx, code, oauth2.VerifierOption(attempt.Get("verifier")))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok { // its text may quote the code
		return "", fmt.Errorf("the token endpoint answered %s %.64s", refusal.Response.Status, refusal.ErrorCode)
	}
	if err != nil {
		return "", err
	}
	provider := p.provider.Load()
	raw, _ := tokens.Extra("id_token").(string)
	identity, err := provider.Verifier(&oidc.Config{ClientID: client.ClientID}).Verify(ctx, raw)
	if err != nil {
		return "", err
	}
	if identity.Nonce == "" || identity.Nonce != attempt.Get("nonce") {
		return "", errors.New("the ID token is for another sign-in")
	}
	var claims struct {
		Email    string `json:"email"`
		Verified any    `json:"email_verified"` // some providers quote it
	}
	if err := identity.Claims(&claims); err != nil {
		return "", err
	}
	if claims.Verified == nil && provider.UserInfoEndpoint() != "" { // the ID token need not hold the address
		info, err := provider.UserInfo(ctx, oauth2.StaticTokenSource(tokens))
		if err != nil {
			return "", err
		}
		claims.Email, claims.Verified = info.Email, info.EmailVerified && info.Subject == identity.Subject
	}
	if claims.Email == "" || claims.Verified != true && claims.Verified != "true" {
		return "", errUnverified
	}
	return claims.Email, nil
}

func (p *relyingParty) fail(w http.ResponseWriter, r *http.Request, next string, err error) {
	if errors.Is(err, errUnverified) {
		p.backToSignIn(w, r, http.StatusForbidden, next, "Your sign-on provider has not verified your e-mail address.")
		return
	}
	p.Logger.Error("signing in through OpenID Connect failed", "issuer", p.OIDC.Issuer, "error", err)
	p.backToSignIn(w, r, http.StatusBadGateway, next,
		"Single sign-on failed. Try again, and tell your administrator if it keeps happening.")
}

func (s *Pages) backToSignIn(w http.ResponseWriter, r *http.Request, status int, next, why string) {
	page := s.signInView(next)
	page.failure = why
	s.Render(w, r, status, signInPage(page))
}
