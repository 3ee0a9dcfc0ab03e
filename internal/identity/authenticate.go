package identity

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/fermata/fermata/internal/base/admission"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// secretPrefix lets secret scanners know a connection token, which reads fmt_ID_RANDOM.
const secretPrefix = "fmt_"

func newSecret(id string) string { return secretPrefix + id + "_" + rand.Text() + rand.Text() }

// tokenIDIn reads the id that any secret of a token claims.
func tokenIDIn(secret string) string {
	_, rest, _ := strings.Cut(secret, "_")
	id, _, _ := strings.Cut(rest, "_")
	return id
}

// errBadToken says no more, so that a caller cannot tell a token that once worked from a guess.
func errBadToken() error {
	return fault.New(fault.Unauthorized, "the token is missing, wrong, expired or revoked")
}

// Authenticate returns the principal of the admin token or a connection token.
func (svc *Service) Authenticate(ctx context.Context, secret string) (access.Principal, error) {
	if secret != "" && host.SameSecret(secret, svc.adminToken) {
		return access.Operator(), admit(ctx, access.Operator())
	}
	p, err := svc.authenticateAgent(ctx, secret, false)
	return p, svc.countWrongToken(ctx, secret, err)
}

// AuthenticateURL is Authenticate for a secret that came in a URL, which only a token made for that may.
func (svc *Service) AuthenticateURL(ctx context.Context, secret string) (access.Principal, error) {
	p, err := svc.authenticateAgent(ctx, secret, true)
	return p, svc.countWrongToken(ctx, secret, err)
}

func (svc *Service) authenticateAgent(ctx context.Context, secret string, inURL bool) (access.Principal, error) {
	id := tokenIDIn(secret)
	t, err := svc.validToken(host.OnLease(ctx), id)
	refused := fault.Is(err, fault.Unauthorized) || err == nil && (t.Held || !t.admits(secret))
	if svc.Shared && refused { // another node may have just issued or released it
		t, err = svc.validToken(ctx, id)
	}
	switch {
	case err != nil:
		return access.Principal{}, err
	case !t.admits(secret), inURL && !t.InURL:
		return access.Principal{}, errBadToken()
	case t.Held:
		return access.Principal{}, fault.OnHold("this token")
	}
	svc.lastUses.Store(id, journal.Now())
	if _, known := svc.limiters.Load(id); !known && t.Rate > 0 {
		svc.limiters.LoadOrStore(id, rate.NewLimiter(rate.Limit(t.Rate)/60, t.Rate))
	}
	p := t.principal()
	if err := admit(ctx, p); err != nil {
		return access.Principal{}, err
	}
	if p.Roles, err = svc.rolesOf(ctx, t.Owner); err != nil || t.Client == nil || t.Client.Group == "" {
		return p, err
	}
	return svc.Narrow(ctx, p, t.Client.Group)
}

// admit counts a request as p's. A person's tokens are a group, since consenting makes any number of them.
func admit(ctx context.Context, p access.Principal) error {
	return admission.Admit(ctx, share.Holder{Group: string(p.Kind) + " " + cmp.Or(p.Email, p.ID), Member: p.ID})
}

func (t *storedToken) admits(secret string) bool {
	if t.OAuth != nil {
		return t.OAuth.admits(secret)
	}
	return host.SameSecret(host.DigestOf(secret), t.Hash)
}

func (t Token) ended() bool {
	return !t.RevokedAt.IsZero() || !t.ExpiresAt.IsZero() && !time.Now().Before(t.ExpiresAt)
}

func (t Token) principal() access.Principal {
	return access.Principal{Actor: access.Actor{Kind: access.KindAgent, ID: t.ID, Name: t.Name, Email: t.Owner}, Grant: t.Grant}
}

func (svc *Service) validToken(ctx context.Context, id string) (*storedToken, error) {
	t, err := svc.tokens().Get(ctx, id)
	if err == nil && (t == nil || t.ended()) {
		return nil, errBadToken()
	}
	return t, err
}

// Self returns the token that an agent holds.
func (svc *Service) Self(ctx context.Context, p access.Principal) (Token, error) {
	t, err := svc.validToken(ctx, p.ID)
	if err != nil {
		return Token{}, err
	}
	return t.Token, nil
}

// ValidUntil refuses an agent whose token has ended. The zero time is never.
func (svc *Service) ValidUntil(ctx context.Context, p access.Principal) (time.Time, error) {
	if p.Kind != access.KindAgent {
		return time.Time{}, nil
	}
	t, err := svc.Self(ctx, p)
	return t.ExpiresAt, err
}

// WhileValid returns a context that also ends when p's token expires or is revoked, for streams that outlast a call.
func (svc *Service) WhileValid(ctx context.Context, p access.Principal) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer cancel()
		for ctx.Err() == nil {
			changed := svc.tokensChanged.Next()
			until, err := svc.ValidUntil(ctx, p)
			if err != nil {
				return
			}
			var expired <-chan time.Time
			if !until.IsZero() {
				expired = time.After(time.Until(until))
			}
			select {
			case <-changed:
			case <-expired:
			case <-ctx.Done():
			case <-svc.Working.Done():
				return
			}
		}
	}()
	return ctx, cancel
}

// Charge counts one call against the rate of a principal that [Service.Authenticate] gave.
func (svc *Service) Charge(p access.Principal) error {
	found, limited := svc.limiters.Load(p.ID)
	if !limited {
		return nil
	}
	limiter := found.(*rate.Limiter)
	if limiter.Allow() {
		return nil
	}
	refusal := fault.New(fault.RateLimited, "this token is past its limit of %d calls a minute", limiter.Burst())
	refusal.RetryAfter = max(time.Duration((1-limiter.Tokens())/float64(limiter.Limit())*float64(time.Second)), time.Millisecond)
	return refusal
}
