package identity

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// A guest has no account, and proves their address for one form: as its assignee, or as the owner
// of the token that asked. In this file, form is the token of the link that they came by.

// proofsByAddress is the only quota: one for the whole form would let anyone with its link keep its guests out.
var proofsByAddress = quota{"requests for a link to this address", 5, 15 * time.Minute}

// SendsMail reports whether the engine has an email action that is ready to use.
func (svc *Service) SendsMail() bool {
	return svc.mail.Perform != nil && svc.mail.Missing == ""
}

// OfferProof counts a request at the form that id names and, if the address may prove itself there, mails it.
func (svc *Service) OfferProof(id, form, email string, mayProve bool) error {
	err := svc.attempts.take(proofsByAddress, id+email)
	if err == nil && mayProve {
		svc.Go(func() { svc.sendProof(form, email) })
	}
	return err
}

// sendProof tells someone with an account to use it, since a mailbox must not stand in for a password.
func (svc *Service) sendProof(form, email string) {
	ctx, cancel := context.WithTimeout(svc.Working, time.Minute)
	defer cancel()
	link, proof := svc.BaseURL()+"/f/"+form, svc.issue(proofTicket.at(form), ticket{Email: email, Nonce: rand.Text()})
	body := fmt.Sprintf("This address has an account, so it gets no one-time link. Sign in at the form:\n\n<%s>\n\n"+
		"If you have no password, ask your administrator for one.", link)
	user, err := svc.users().Get(ctx, email)
	if err == nil && user == nil {
		if err = svc.RefuseRemoved(ctx, email); fault.Is(err, fault.Forbidden) {
			return
		}
		body = fmt.Sprintf("Open this link to confirm your address and answer the form:\n\n<%s/confirm/%s>\n\n"+
			"It works once, within %.0f minutes. Do not forward it. If you did not ask for it, ignore this mail.",
			link, proof, proofTicket.lifetime.Minutes())
	}
	if err == nil {
		_, err = svc.mail.Perform(ctx, effect.Call{
			IdempotencyKey: rand.Text(), Attempt: 1,
			Params: map[string]any{"to": email, "subject": "Sign in to answer a form", "body": body},
			Parts:  map[string][]expr.Part{"body": {{Text: body}}},
		})
	}
	if err != nil {
		// A mail server's refusal may quote the link.
		cause := strings.NewReplacer(form, "…", proof, "…").Replace(host.CauseOf(err).Error())
		svc.Logger().Error("a sign-in link could not be mailed", "to", email, "error", cause)
	}
}

// ProofOwner returns the address that the token of a mailed link proves. It uses nothing up.
func (svc *Service) ProofOwner(ctx context.Context, form, token string) (string, error) {
	t, _, err := svc.redeem(ctx, proofTicket.at(form), token)
	return t.Email, err
}

// Prove uses up the token of a mailed link, and begins a session that counts only at its form.
func (svc *Service) Prove(ctx context.Context, form, token string) (Session, error) {
	t, _, err := svc.redeem(ctx, proofTicket.at(form), token)
	if err == nil {
		err = svc.spend(ctx, t)
	}
	if err != nil {
		return Session{}, err
	}
	return Session{Secret: svc.issue(guestTicket.at(form), ticket{Email: t.Email}), Lifetime: guestTicket.lifetime}, nil
}

// AuthenticateGuest returns the person behind a session of [Service.Prove], who has no roles.
// The caller must use them at that form alone.
func (svc *Service) AuthenticateGuest(ctx context.Context, form, secret string) (access.Principal, error) {
	t, _, err := svc.redeem(ctx, guestTicket.at(form), secret)
	if err != nil {
		return access.Principal{}, err
	}
	return access.User(t.Email), nil
}
