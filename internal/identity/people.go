package identity

import "context"

// HasAccount reports whether an address is a user's.
func (e *Service) HasAccount(ctx context.Context, email string) (bool, error) {
	user, err := e.users().Get(ctx, email)
	return user != nil, err
}

// WasRemoved reports whether an address was a user's, and has not been added again.
func (e *Service) WasRemoved(ctx context.Context, email string) (bool, error) {
	return e.users().Deleted(ctx, email)
}

// AdmitsGuests reports whether someone with no account has a way to prove their address.
func (e *Service) AdmitsGuests() bool { return e.SendsMail() || e.signOn.Load() }

// OwnsToken reports whether a token that has not ended acts for an address.
func (e *Service) OwnsToken(ctx context.Context, email string) (owns bool, _ error) {
	err := e.tokens().Scan(ctx, "", "", func(_ string, t *storedToken) bool {
		owns = t.Owner == email && !t.ended()
		return !owns
	})
	return owns, err
}

// ExpectSignOn tells the engine that people can sign in without an account, so that a form may be handed to any address.
func (e *Service) ExpectSignOn() { e.signOn.Store(true) }
