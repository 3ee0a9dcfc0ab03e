package identity

import (
	"context"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A TokenUpdate changes a token. What is nil stays as it is.
type TokenUpdate struct {
	RelayLinks *bool `json:"relay_links,omitempty"`
}

// UpdateToken changes a token that is still valid, and returns once every node knows. Its secret stays.
func (svc *Service) UpdateToken(ctx context.Context, p access.Principal, id string, update TokenUpdate) (Token, error) {
	if err := permit.Admin(p, "change a token"); err != nil {
		return Token{}, err
	}
	if update.RelayLinks == nil {
		return Token{}, fault.New(fault.InvalidValues, "there is nothing to change").WithHint("Give relay_links.")
	}
	t, err := svc.tokens().Update(ctx, id, journal.Change{Type: "token.updated", By: p.Actor}, func(t *storedToken) (*storedToken, error) {
		switch {
		case t == nil:
			return nil, fault.New(fault.NotFound, "there is no token with this id")
		case t.ended():
			return nil, fault.New(fault.Conflict, "the token has expired or been revoked").WithHint("Create another.")
		}
		t.RelayLinks = *update.RelayLinks
		return t, nil
	})
	if err != nil {
		return Token{}, err
	}
	return t.Token, svc.OutwaitLeases(ctx)
}
