package identity

import (
	"context"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
)

// Wrong passwords count against the account that they were for, so a guesser locks out nobody else.
// They count apart for the browsers that have signed in to it, so a guesser does not lock out its owner.
var (
	knownGuesses   = quota{"wrong passwords for this account", 10, 10 * time.Minute}
	networkGuesses = quota{"wrong passwords for this account from your network", 10, 10 * time.Minute}
	unknownGuesses = quota{"wrong passwords for this account from new browsers", 50, 10 * time.Minute}
	// Past this a network is slowed, and not refused: it may be a proxy that everyone shares.
	unpacedGuesses = quota{"wrong passwords", 30, time.Minute}
)

type browserKey struct{}

// WithBrowser tells the engine of the [Session.Browser] that a caller of [Service.SignIn] has kept.
func WithBrowser(ctx context.Context, mark string) context.Context {
	return context.WithValue(ctx, browserKey{}, mark)
}

// browserMark outlasts signing out, but not the password: whoever knew an old one is a stranger again.
func (svc *Service) browserMark(email string, user *storedUser) string {
	if user == nil {
		return ""
	}
	return svc.Sign("browser", email, user.PasswordHash)
}

// tryPassword checks a password within the quotas, alike for a user who is nil.
func (svc *Service) tryPassword(ctx context.Context, email string, user *storedUser, password string) (matches bool, err error) {
	// Counting first keeps guesses that arrive together within the quota.
	var taken []func()
	take := func(q quota, key string) error {
		err := svc.attempts.take(q, key)
		if err == nil {
			taken = append(taken, func() { svc.attempts.giveBack(q, key) })
		}
		return err
	}
	mark, _ := ctx.Value(browserKey{}).(string)
	if host.SameSecret(mark, svc.browserMark(email, user)) && mark != "" {
		err = take(knownGuesses, mark)
	} else if err = take(networkGuesses, networkOf(ctx)+" "+email); err == nil {
		if err = take(unknownGuesses, email); err == nil && take(unpacedGuesses, networkOf(ctx)) != nil {
			err = svc.attempts.pace(ctx)
		}
	}
	if err == nil {
		matches, err = user.hasPassword(ctx, password)
	}
	if matches || err != nil {
		for _, giveBack := range taken {
			giveBack()
		}
	}
	return matches, journal.Refusal(err)
}
