package workflow

import (
	"context"
	"crypto/rand"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// SetUpLink returns a link that creates the first administrator, or "" if there is one, even one who is held.
func (e *Engine) SetUpLink(ctx context.Context) (string, error) {
	admins, err := e.members(ctx, access.AdminRole)
	if err != nil || len(admins) > 0 {
		return "", err
	}
	return e.BaseURL() + "/set-up/" + e.issue(e.setUpPurpose(), ticket{Nonce: rand.Text()}), nil
}

// setUpPurpose ties a link to the log, which a restore renames: the backup may not know that the link was used.
func (e *Engine) setUpPurpose() purpose { return setUpTicket.at(e.config.log.ID()) }

// CheckSetUp says why the token of a set-up link would not work, or is nil.
func (e *Engine) CheckSetUp(ctx context.Context, token string) error {
	_, err := e.redeemSetUp(ctx, token)
	return err
}

func (e *Engine) redeemSetUp(ctx context.Context, token string) (ticket, error) {
	t, _, err := e.redeem(ctx, e.setUpPurpose(), token)
	if err != nil {
		return t, err
	}
	admins, err := e.members(ctx, access.AdminRole)
	if len(admins) > 0 {
		return t, errTicketUsed()
	}
	return t, err
}

// SetUp uses up the token of a set-up link, creates the first administrator and signs them in.
func (e *Engine) SetUp(ctx context.Context, token, address, password string) (Session, error) {
	t, err := e.redeemSetUp(ctx, token)
	if err != nil {
		return Session{}, err
	}
	email, err := parseOwnAddress(address)
	if err != nil {
		return Session{}, err
	}
	if !fitPassword(password) {
		return Session{}, fault.From(forms.Errors{"password": passwordRule})
	}
	roles, err := e.rolesOf(ctx, email)
	if err != nil {
		return Session{}, err
	}
	if err := e.spend(ctx, t); err != nil {
		return Session{}, err
	}
	// Once the link is spent, a closed browser must not leave the server without its administrator.
	request := UserRequest{Roles: append(roles, access.AdminRole), Password: password}
	if _, err := e.SaveUser(context.WithoutCancel(ctx), access.Operator(), email, request); err != nil {
		return Session{}, err
	}
	return e.SignInVerified(ctx, email)
}
