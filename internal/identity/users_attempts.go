package identity

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/workflow/fault"
)

// A quota allows so many attempts for each key within any span of time.
type quota struct {
	what string
	most int
	span time.Duration
}

// maxCounted bounds the keys that one quota remembers.
const maxCounted = 1 << 15

// attempts counts against quotas, in this process's memory. The zero value is ready to use.
type attempts struct {
	mu      sync.Mutex
	counts  map[quota]lapses
	sweepAt time.Time
	turn    chan struct{} // see pace
}

// lapses says when each attempt stops counting, soonest first, by the digest of its key.
type lapses map[string][]time.Time

// take counts an attempt, or refuses it.
func (a *attempts) take(q quota, key string) error {
	now, key := time.Now(), host.DigestOf(key)
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.counts == nil {
		a.counts = map[quota]lapses{}
	}
	if a.counts[q] == nil {
		a.counts[q] = lapses{}
	}
	if now.After(a.sweepAt) {
		for _, count := range a.counts {
			maps.DeleteFunc(count, func(_ string, times []time.Time) bool { return !slices.ContainsFunc(times, now.Before) })
		}
		a.sweepAt = now.Add(time.Minute)
	}
	count := a.counts[q]
	times, known := count[key]
	if !known && len(count) >= maxCounted {
		count.forgetOne()
	}
	times = slices.DeleteFunc(times, func(t time.Time) bool { return !t.After(now) })
	if count[key] = times; len(times) >= q.most {
		refusal := fault.New(fault.RateLimited, "there have been too many %s", q.what)
		refusal.RetryAfter = times[0].Sub(now)
		return refusal
	}
	count[key] = append(times, now.Add(q.span))
	return nil
}

// forgetOne drops the least used of a few keys, so that a flood of new keys does not clear a full count.
func (l lapses) forgetOne() {
	const sample = 16
	least, seen := "", 0
	for key, times := range l {
		if least == "" || len(times) < len(l[least]) {
			least = key
		}
		if seen++; seen == sample {
			break
		}
	}
	delete(l, least)
}

// giveBack uncounts the latest attempt.
func (a *attempts) giveBack(q quota, key string) {
	key = host.DigestOf(key)
	a.mu.Lock()
	defer a.mu.Unlock()
	if times := a.counts[q][key]; len(times) > 1 {
		a.counts[q][key] = times[:len(times)-1]
	} else {
		delete(a.counts[q], key)
	}
}

// pace lets ten callers a second go on, in order. One who leaves the queue uses no turn.
func (a *attempts) pace(ctx context.Context) error {
	a.mu.Lock()
	if a.turn == nil {
		a.turn = make(chan struct{}, 1)
	}
	a.mu.Unlock()
	select {
	case a.turn <- struct{}{}:
		time.Sleep(time.Second / 10)
		<-a.turn
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
