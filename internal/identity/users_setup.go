package identity

import (
	"context"
	"crypto/rand"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// SetUpLink returns a link that creates the first administrator, or "" if there is one, even one who is held.
func (svc *Service) SetUpLink(ctx context.Context) (string, error) {
	admins, err := svc.Members(ctx, access.AdminRole)
	if err != nil || len(admins) > 0 {
		return "", err
	}
	return svc.BaseURL() + "/set-up/" + svc.issue(svc.setUpPurpose(), ticket{Nonce: rand.Text()}), nil
}

// setUpPurpose ties a link to the log, which a restore renames: the backup may not know that the link was used.
func (svc *Service) setUpPurpose() purpose { return setUpTicket.at(svc.Log.ID()) }

// CheckSetUp says why the token of a set-up link would not work, or is nil.
func (svc *Service) CheckSetUp(ctx context.Context, token string) error {
	_, err := svc.redeemSetUp(ctx, token)
	return err
}

func (svc *Service) redeemSetUp(ctx context.Context, token string) (ticket, error) {
	t, _, err := svc.redeem(ctx, svc.setUpPurpose(), token)
	if err != nil {
		return t, err
	}
	admins, err := svc.Members(ctx, access.AdminRole)
	if len(admins) > 0 {
		return t, errTicketUsed()
	}
	return t, err
}

// SetUp uses up the token of a set-up link, creates the first administrator and signs them in.
func (svc *Service) SetUp(ctx context.Context, token, address, password string) (Session, error) {
	t, err := svc.redeemSetUp(ctx, token)
	if err != nil {
		return Session{}, err
	}
	email, err := ParseOwnAddress(address)
	if err != nil {
		return Session{}, err
	}
	if !fitPassword(password) {
		return Session{}, fault.From(forms.Errors{"password": passwordRule})
	}
	roles, err := svc.rolesOf(ctx, email)
	if err != nil {
		return Session{}, err
	}
	if err := svc.spend(ctx, t); err != nil {
		return Session{}, err
	}
	// Once the link is spent, a closed browser must not leave the server without its administrator.
	request := UserRequest{Roles: append(roles, access.AdminRole), Password: password}
	if _, err := svc.SaveUser(context.WithoutCancel(ctx), access.Operator(), email, request); err != nil {
		return Session{}, err
	}
	return svc.SignInVerified(ctx, email)
}
