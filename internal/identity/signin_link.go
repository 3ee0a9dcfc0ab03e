package identity

import (
	"cmp"
	"context"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

var signInTicket = purpose{name: "sign-in", lifetime: 12 * time.Hour}

// SignInLink returns a link that signs in whoever opens it as a user, for 12 hours or until that user signs out.
func (svc *Service) SignInLink(ctx context.Context, p access.Principal, address string) (string, error) {
	if err := permit.Admin(p, "make a sign-in link"); err != nil {
		return "", err
	}
	email, err := ParseOwnAddress(address)
	if err != nil {
		return "", err
	}
	return svc.issueLink(ctx, p, signInTicket, "/enter/", email)
}

// SignInByLink begins a session with the token of a [Service.SignInLink].
func (svc *Service) SignInByLink(ctx context.Context, token string) (Session, error) {
	t, user, err := svc.redeemLink(ctx, signInTicket, token)
	if err != nil {
		return Session{}, err
	}
	return svc.session(t.Email, user), nil
}

// issueLink makes a link with which an administrator lets someone into an account, once the audit trail has it.
func (svc *Service) issueLink(ctx context.Context, p access.Principal, use purpose, path, email string) (string, error) {
	change := journal.Change{Type: "user." + strings.ReplaceAll(use.name, "-", "_") + "_link_issued", By: p.Actor}
	user, err := svc.users().Update(ctx, email, change, func(u *storedUser) (*storedUser, error) {
		if u == nil {
			return nil, errNoSuchUser(email)
		}
		u.Marks++
		return u, nil
	})
	if err != nil {
		return "", err
	}
	return svc.BaseURL() + path + svc.issue(use, ticket{Email: email, Stamp: user.Stamp, Issuer: p.Email}), nil
}

// redeemLink refuses a link whose issuer is no longer an administrator, or they could keep one as a way back in.
func (svc *Service) redeemLink(ctx context.Context, use purpose, token string) (ticket, *storedUser, error) {
	t, user, err := svc.redeem(ctx, use, token)
	if err != nil || t.Issuer == "" {
		return t, user, err
	}
	if former, err := svc.isFormerAdmin(ctx, t.Issuer); err != nil || former {
		return ticket{}, nil, cmp.Or[error](err, fault.New(fault.Expired, "this link was withdrawn"))
	}
	return t, user, nil
}
