package identity

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// HeldUsers lists the users on hold whose addresses come after the given one, until each returns false.
func (svc *Service) HeldUsers(ctx context.Context, after string, each func(User) bool) error {
	return svc.users().Scan(ctx, "", after, func(_ string, u *storedUser) bool { return !u.Held || each(u.shown()) })
}

// HeldTokens lists the tokens on hold whose ids come after the given one, until each returns false.
func (svc *Service) HeldTokens(ctx context.Context, after string, each func(Token) bool) error {
	return svc.tokens().Scan(ctx, "", after, func(_ string, t *storedToken) bool { return !t.Held || t.ended() || each(t.Token) })
}

// HoldEveryone puts each user and token of a restored log on hold. With invalidate it also ends
// the sessions, and revokes the tokens in place of holding them.
func (svc *Service) HoldEveryone(ctx context.Context, invalidate bool) (users []User, tokens []Token, _ error) {
	users, tokens = []User{}, []Token{}
	err := errors.Join(svc.users().Scan(ctx, "", "", func(_ string, u *storedUser) bool {
		u.Held = true
		users = append(users, u.shown())
		return true
	}), svc.tokens().Scan(ctx, "", "", func(_ string, t *storedToken) bool {
		if t.Held = !invalidate; !t.ended() {
			tokens = append(tokens, t.Token)
		}
		return true
	}))
	if err == nil {
		err = journal.Together(users, func(u User) error { return svc.holdUser(ctx, u.Email, invalidate) })
	}
	if err == nil {
		err = journal.Together(tokens, func(t Token) error { return svc.holdToken(ctx, t.ID, invalidate) })
	}
	return users, tokens, err
}

func (svc *Service) holdUser(ctx context.Context, email string, invalidate bool) error {
	change := journal.Change{Type: "user.held", By: access.Operator().Actor}
	_, err := svc.users().Update(ctx, email, change, func(u *storedUser) (*storedUser, error) {
		if u.Held = true; invalidate {
			u.Stamp = rand.Text()
		}
		return u, nil
	})
	return err
}

func (svc *Service) holdToken(ctx context.Context, id string, invalidate bool) error {
	change := journal.Change{Type: "token.held", By: access.Operator().Actor}
	if invalidate {
		_, err := svc.recordRevocation(ctx, id, change.By)
		return err
	}
	_, err := svc.tokens().Update(ctx, id, change, func(t *storedToken) (*storedToken, error) {
		if t.Held = true; t.OAuth != nil {
			t.OAuth.Restored = true
		}
		return t, nil
	})
	return err
}

// ReleasableToken refuses a token whose owner stays held, since it acts as that person.
func (svc *Service) ReleasableToken(ctx context.Context, id string, along []string) (found bool, err error) {
	t, err := svc.tokens().Get(ctx, id)
	if err != nil || t == nil || t.ended() {
		return false, err
	}
	owner, err := svc.users().Get(ctx, t.Owner)
	isOwner := func(id string) bool { return strings.EqualFold(strings.TrimSpace(id), t.Owner) }
	if t.Held && owner.refuseHeld() != nil && !slices.ContainsFunc(along, isOwner) {
		err = fault.New(fault.Conflict, "the token %s acts for %s, who is held; nothing was released", id, t.Owner).
			WithHint("Name that address as well.")
	}
	return true, err
}

// ReleaseUser lets a user whom a restore held sign in again.
func (svc *Service) ReleaseUser(ctx context.Context, by access.Actor, email string) (wasHeld bool, err error) {
	_, err = svc.users().Update(ctx, email, journal.Change{Type: "user.released", By: by}, func(u *storedUser) (*storedUser, error) {
		if wasHeld = u != nil && u.Held; wasHeld {
			u.Held = false
		}
		return u, nil
	})
	return wasHeld, err
}

// ReleaseToken lets a token that a restore held work again.
func (svc *Service) ReleaseToken(ctx context.Context, by access.Actor, id string) (wasHeld bool, err error) {
	_, err = svc.tokens().Update(ctx, id, journal.Change{Type: "token.released", By: by}, func(t *storedToken) (*storedToken, error) {
		wasHeld, t.Held = t.Held, false
		return t, nil
	})
	return wasHeld, err
}
