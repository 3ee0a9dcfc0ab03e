package identity

import "context"

// HasAccount reports whether an address is a user's.
func (svc *Service) HasAccount(ctx context.Context, email string) (bool, error) {
	user, err := svc.users().Get(ctx, email)
	return user != nil, err
}

// WasRemoved reports whether an address was a user's, and has not been added again.
func (svc *Service) WasRemoved(ctx context.Context, email string) (bool, error) {
	return svc.users().Deleted(ctx, email)
}

// AdmitsGuests reports whether someone with no account has a way to prove their address.
func (svc *Service) AdmitsGuests() bool { return svc.SendsMail() || svc.signOn.Load() }

// OwnsToken reports whether a token that has not ended acts for an address.
func (svc *Service) OwnsToken(ctx context.Context, email string) (owns bool, _ error) {
	err := svc.tokens().Scan(ctx, "", "", func(_ string, t *storedToken) bool {
		owns = t.Owner == email && !t.ended()
		return !owns
	})
	return owns, err
}

// ExpectSignOn tells the engine that people can sign in without an account, so that a form may be handed to any address.
func (svc *Service) ExpectSignOn() { svc.signOn.Store(true) }
