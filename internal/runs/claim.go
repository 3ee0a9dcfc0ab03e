package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/core/run"
)

// claimLife is how long the effects of a node that has died stand still.
const claimLife = 9 * time.Second

func claimOn(intent *run.Effect, claimant string) run.Claim {
	return run.Claim{Effect: intent.Number, Attempt: intent.Attempt, Claimant: claimant, For: claimLife}
}

// claim returns an effect that was due, if its attempt is this engine's to make. Alone, an engine has no one to ask.
func (r *liveRun) claim(ctx context.Context, number int) (*run.Effect, error) {
	if !r.service.Shared {
		return r.state.Effect(number), nil
	}
	claimant := rand.Text()[:12]
	err := r.change(ctx, func() (proposal, error) {
		if !r.isDue(number) {
			return proposal{}, nil
		}
		intent := r.state.Effect(number)
		return proposal{command: claimOn(intent, claimant)}, r.outwaitClaim(ctx, intent)
	})
	if intent := r.state.Effect(number); err == nil && intent != nil && intent.Claimant == claimant {
		return intent, nil
	}
	return nil, err
}

// outwaitClaim refuses to take an effect over until this node has itself seen its claim go unrenewed
// for a claim's life. The claim's own end is by another clock, which may be behind.
func (r *liveRun) outwaitClaim(ctx context.Context, intent *run.Effect) error {
	if intent.Claimant == "" {
		return nil
	}
	var latest eventlog.Position
	err := r.service.Journal.Replay(ctx, journal.RunStream(r.id), 0, func(c eventlog.Commit) (bool, error) {
		if claimed(c) == intent.Number {
			latest = c.Position
		}
		return true, nil
	})
	if left := r.service.claims.left(latest); err == nil && left > 0 {
		return scheduler.TooEarly(left)
	}
	return err
}

// claimed returns the number of the effect that a commit claims, or 0.
func claimed(c eventlog.Commit) int {
	var claim run.EffectClaimed
	if len(c.Events) == 0 || c.Events[0].Type != run.TypeOf(&claim) || json.Unmarshal(c.Events[0].Data, &claim) != nil {
		return 0
	}
	return claim.Effect
}

// heardClaims times the claims in the log by this node's own clock.
type heardClaims struct {
	mu sync.Mutex
	// upTo is the latest commit heard of, and alive the claims of the last claimLife, oldest first.
	upTo  eventlog.Position
	alive []heardClaim
}

type heardClaim struct {
	position eventlog.Position
	at       time.Time
}

func (h *heardClaims) hear(c eventlog.Commit) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for len(h.alive) > 0 && time.Since(h.alive[0].at) >= claimLife {
		h.alive = h.alive[1:]
	}
	if h.upTo = c.Position; claimed(c) > 0 {
		h.alive = append(h.alive, heardClaim{c.Position, time.Now()})
	}
}

// left is how long the claim at a position still holds.
func (h *heardClaims) left(position eventlog.Position) time.Duration {
	h.mu.Lock()
	defer h.mu.Unlock()
	if position > h.upTo {
		return claimLife
	}
	i, alive := slices.BinarySearchFunc(
		h.alive,
		position,
		func(c heardClaim, p eventlog.Position) int { return cmp.Compare(c.position, p) },
	)
	if !alive {
		return 0
	}
	return claimLife - time.Since(h.alive[i].at)
}

// keepClaim renews a claim until done, and stops the effect once another node has cancelled the run or taken over.
// A renewal that fails is left to the next.
func (r *liveRun) keepClaim(ctx context.Context, claim run.Claim, done <-chan struct{}) {
	renewals := time.NewTicker(claimLife / 3)
	defer renewals.Stop()
	for renew := false; ; {
		r.mu.Lock()
		err := r.catchUp(host.OnLease(ctx))
		if err == nil && renew {
			err = r.do(ctx, claim)
		}
		var changed <-chan struct{}
		if err == nil {
			r.stopUnwanted()
			changed = r.nextChange()
		}
		r.mu.Unlock()
		select {
		case <-changed:
			renew = false
		case <-renewals.C:
			renew = true
		case <-done:
			return
		}
	}
}
