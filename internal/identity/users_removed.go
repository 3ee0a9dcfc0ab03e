package identity

import (
	"context"

	"github.com/fermata/fermata/workflow/fault"
)

// RefuseRemoved keeps someone whose account was removed from coming back as a person who never had
// one, by mail or by single sign-on. Adding them again lifts it.
func (svc *Service) RefuseRemoved(ctx context.Context, email string) error {
	if email == "" {
		return nil
	}
	removed, err := svc.users().Deleted(ctx, email)
	if removed {
		return fault.New(fault.Forbidden, "the account of %s was removed, and only an administrator can add it again", email)
	}
	return err
}
