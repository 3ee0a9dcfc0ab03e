package identity

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A Session proves that a person signed in. The engine stores nothing of it.
type Session struct {
	// Secret is for a cookie.
	Secret   string
	Lifetime time.Duration
	// Browser, if set, is for a cookie that outlasts the session. Other people's wrong passwords
	// do not count against a browser that shows it; see [WithBrowser].
	Browser string
}

func (svc *Service) session(email string, user *storedUser) Session {
	return Session{
		svc.issue(sessionTicket, ticket{Email: email, Stamp: user.stamp()}),
		sessionTicket.lifetime,
		svc.browserMark(email, user),
	}
}

// ParseOwnAddress reads the address that a person typed as their own.
func ParseOwnAddress(text string) (string, error) {
	email, err := access.ParseEmail(text)
	// In lower case these two letters become k and i, and the address someone else's.
	if err != nil || strings.ContainsAny(text, "\u212a\u0130") {
		return "", fault.From(forms.Errors{"email": "must be an e-mail address"})
	}
	return email, nil
}

// SignIn begins a session. An unknown address is refused just as a wrong password is.
// Failures count against the account, apart for each address of [WithRemoteAddress] and for [WithBrowser].
func (svc *Service) SignIn(ctx context.Context, address, password string) (Session, error) {
	email, err := ParseOwnAddress(address)
	if err != nil {
		return Session{}, err
	}
	user, err := svc.users().Get(ctx, email)
	if err != nil {
		return Session{}, err
	}
	switch matches, err := svc.tryPassword(ctx, email, user, password); {
	case err != nil:
		return Session{}, err
	case !matches:
		return Session{}, fault.New(fault.Unauthorized, "the address or the password is wrong")
	}
	if err := user.refuseHeld(); err != nil {
		return Session{}, err
	}
	return svc.session(email, user), nil
}

// SignInVerified begins a session for an address that the caller has verified. It needs no account,
// but refuses someone whose account was removed.
func (svc *Service) SignInVerified(ctx context.Context, address string) (Session, error) {
	email, err := ParseOwnAddress(address)
	if err != nil {
		return Session{}, err
	}
	user, err := svc.users().Get(ctx, email)
	if err == nil && user == nil {
		err = svc.RefuseRemoved(ctx, email)
	}
	if err != nil {
		return Session{}, err
	}
	if err := user.refuseHeld(); err != nil {
		return Session{}, err
	}
	return svc.session(email, user), nil
}

// AuthenticateSession returns the user behind a [Session.Secret], with the roles that they have now.
func (svc *Service) AuthenticateSession(ctx context.Context, secret string) (access.Principal, error) {
	t, user, err := svc.redeem(ctx, sessionTicket, secret)
	if err == nil {
		err = admit(ctx, access.User(t.Email))
	}
	switch {
	case err != nil:
		return access.Principal{}, err
	case user == nil:
		return access.User(t.Email), nil
	}
	return access.User(t.Email, user.Roles...), nil
}

// SignOut ends all the sessions of a user who has an account.
func (svc *Service) SignOut(ctx context.Context, p access.Principal) error {
	if p.Kind != access.KindUser {
		return nil
	}
	_, err := svc.users().Update(
		ctx,
		p.Email,
		journal.Change{Type: "user.signed_out", By: p.Actor},
		func(u *storedUser) (*storedUser, error) {
			if u != nil {
				u.Stamp = rand.Text()
			}
			return u, nil
		},
	)
	return err
}
