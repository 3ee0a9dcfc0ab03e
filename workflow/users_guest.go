package workflow

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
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
func (e *Engine) SendsMail() bool {
	action, known := e.actions["email"]
	return known && action.Missing == ""
}

// MailProof mails a one-time link to an address, if that could make it the form's guest.
// Neither the result nor the time that it takes tells whether it could.
func (e *Engine) MailProof(ctx context.Context, form, address string) error {
	if !e.SendsMail() {
		return fault.New(fault.Disabled, "this server sends no mail")
	}
	email, err := parseOwnAddress(address)
	if err != nil {
		return err
	}
	r, claim, err := e.holdLinked(ctx, form)
	if err != nil {
		return err
	}
	defer r.release()
	f, err := r.pauseAt(claim, false)
	if err == nil {
		err = f.Usable(journal.Now())
	}
	if err != nil {
		return err
	}
	if err := e.attempts.take(proofsByAddress, r.token(f)+email); err != nil {
		return err
	}
	if slices.Contains(f.Assignees, email) || len(f.Assignees) == 0 && email == r.tokenOwner() {
		form = r.tokenLike(claim, f)
		e.scheduler.goroutines.Go(func() { e.sendProof(form, email) })
	}
	return nil
}

// sendProof tells someone with an account to use it, since a mailbox must not stand in for a password.
func (e *Engine) sendProof(form, email string) {
	ctx, cancel := context.WithTimeout(e.scheduler.working, time.Minute)
	defer cancel()
	link, proof := e.BaseURL()+"/f/"+form, e.issue(proofTicket.at(form), ticket{Email: email, Nonce: rand.Text()})
	body := fmt.Sprintf("This address has an account, so it gets no one-time link. Sign in at the form:\n\n<%s>\n\n"+
		"If you have no password, ask your administrator for one.", link)
	user, err := e.users().Get(ctx, email)
	if err == nil && user == nil {
		if err = e.refuseRemoved(ctx, email); fault.Is(err, fault.Forbidden) {
			return
		}
		body = fmt.Sprintf("Open this link to confirm your address and answer the form:\n\n<%s/confirm/%s>\n\n"+
			"It works once, within %.0f minutes. Do not forward it. If you did not ask for it, ignore this mail.",
			link, proof, proofTicket.lifetime.Minutes())
	}
	if err == nil {
		_, err = e.actions["email"].Perform(ctx, effect.Call{
			IdempotencyKey: rand.Text(), Attempt: 1,
			Params: map[string]any{"to": email, "subject": "Sign in to answer a form", "body": body},
			Parts:  map[string][]expr.Part{"body": {{Text: body}}},
		})
	}
	if err != nil {
		// A mail server's refusal may quote the link.
		cause := strings.NewReplacer(form, "…", proof, "…").Replace(causeOf(err).Error())
		e.Logger().Error("a sign-in link could not be mailed", "to", email, "error", cause)
	}
}

// ProofOwner returns the address that the token of a mailed link proves. It uses nothing up.
func (e *Engine) ProofOwner(ctx context.Context, form, token string) (string, error) {
	t, _, err := e.redeem(ctx, proofTicket.at(form), token)
	return t.Email, err
}

// Prove uses up the token of a mailed link, and begins a session that counts only at its form.
func (e *Engine) Prove(ctx context.Context, form, token string) (Session, error) {
	t, _, err := e.redeem(ctx, proofTicket.at(form), token)
	if err == nil {
		err = e.spend(ctx, t)
	}
	if err != nil {
		return Session{}, err
	}
	return Session{Secret: e.issue(guestTicket.at(form), ticket{Email: t.Email}), Lifetime: guestTicket.lifetime}, nil
}

// AuthenticateGuest returns the person behind a session of [Engine.Prove], who has no roles.
// The caller must use them at that form alone.
func (e *Engine) AuthenticateGuest(ctx context.Context, form, secret string) (access.Principal, error) {
	t, _, err := e.redeem(ctx, guestTicket.at(form), secret)
	if err != nil {
		return access.Principal{}, err
	}
	return access.User(t.Email), nil
}
