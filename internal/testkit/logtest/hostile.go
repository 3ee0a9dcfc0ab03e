// Package logtest holds the conformance suite of [eventlog.Log], and a log that
// takes every liberty that the contract allows.
package logtest

import (
	"bytes"
	"context"
	"math/rand/v2"
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/fermata/fermata/eventlog"
)

// Hostile is an in-memory log whose reads lag and come in short pages, whose
// positions have gaps, and whose appends often report a conflict that there is
// not, or an unknown outcome with or without having written. The same seed and
// the same calls give the same faults.
type Hostile struct {
	*history
	closed chan struct{}

	// The history's mutex guards these too.
	seen  int // how many commits this handle's reads include
	views map[string][]eventlog.Row
}

// A history is what all handles on one log share.
type history struct {
	index eventlog.Index

	mu      sync.Mutex
	random  *rand.Rand
	commits []eventlog.Commit
	streams map[string][]int // indexes into commits, by version
	grown   chan struct{}    // closed and replaced at each commit
}

var _ eventlog.Log = (*Hostile)(nil)

// NewHostile returns an empty log. A nil index means no views.
func NewHostile(seed uint64, index eventlog.Index) *Hostile {
	if index == nil {
		index = func(eventlog.Commit) []eventlog.Row { return nil }
	}
	shared := &history{index: index, random: rand.New(rand.NewPCG(seed, 0)), streams: map[string][]int{}, grown: make(chan struct{})}
	return (&Hostile{history: shared}).Reopen()
}

// Reopen returns another handle on the same commits, with its own lag, as after
// a restart or on a second node. h may be open or closed.
func (h *Hostile) Reopen() *Hostile {
	return &Hostile{history: h.history, closed: make(chan struct{}), views: map[string][]eventlog.Row{}}
}

// Close closes this handle alone.
func (h *Hostile) Close() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.usable(context.Background()) == nil {
		close(h.closed)
	}
	return nil
}

// Append implements [eventlog.Log]. About one call in five meets a fault.
func (h *Hostile) Append(ctx context.Context, c eventlog.Commit) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.usable(ctx); err != nil {
		return err
	}
	if err := c.Check(); err != nil {
		return err
	}
	const lostRequest, falseConflict, lostReply = 0, 1, 2
	fault := h.random.IntN(15)
	versions := h.streams[c.Stream]
	switch {
	case fault == lostRequest:
		return eventlog.ErrUnknownOutcome
	case c.Version >= 1 && c.Version <= uint64(len(versions)) && h.commits[versions[c.Version-1]].ID == c.ID && !h.gone(versions[c.Version-1], len(h.commits)):
	case h.erasedAt(c.Stream) >= 0:
		return eventlog.ErrErased
	case fault == falseConflict, c.Version != uint64(len(versions))+1:
		return eventlog.ErrConflict
	default:
		h.write(clone(c))
	}
	if fault == lostReply {
		return eventlog.ErrUnknownOutcome
	}
	return nil
}

func (h *history) write(c eventlog.Commit) {
	c.Time = time.UnixMilli(c.Time.UnixMilli()).UTC()
	c.Position = h.lastPosition() + 1 + eventlog.Position(h.random.IntN(3))
	c.Origin = c.Position
	if c.Version > 1 {
		c.Origin = h.commits[h.streams[c.Stream][0]].Position
	}
	if c.Erased = nil; c.Tombstone {
		for _, i := range h.streams[c.Stream] {
			c.Erased = append(c.Erased, h.commits[i].Position)
		}
	}
	h.streams[c.Stream] = append(h.streams[c.Stream], len(h.commits))
	h.commits = append(h.commits, c)
	close(h.grown)
	h.grown = make(chan struct{})
}

// erasedAt returns the index of a stream's tombstone, or -1.
func (h *history) erasedAt(stream string) int {
	if versions := h.streams[stream]; len(versions) > 0 && h.commits[versions[len(versions)-1]].Tombstone {
		return versions[len(versions)-1]
	}
	return -1
}

// gone reports whether one of the first seen commits has erased the commit at index i.
func (h *history) gone(i, seen int) bool {
	tombstone := h.erasedAt(h.commits[i].Stream)
	return i < tombstone && tombstone < seen
}

func (h *history) lastPosition() eventlog.Position {
	if len(h.commits) == 0 {
		return 0
	}
	return h.commits[len(h.commits)-1].Position
}

// Load implements [eventlog.Log].
func (h *Hostile) Load(ctx context.Context, stream string, after uint64, limit int) ([]eventlog.Commit, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.usable(ctx); err != nil {
		return nil, err
	}
	h.drift()
	versions := h.streams[stream]
	if len(versions) > 0 && h.gone(versions[0], h.seen) {
		return nil, eventlog.ErrErased
	}
	versions = versions[:sort.SearchInts(versions, h.seen)]
	versions = versions[min(after, uint64(len(versions))):]
	return h.page(min(limit, len(versions)), func(i int) int { return versions[i] }), nil
}

// Follow implements [eventlog.Log].
func (h *Hostile) Follow(ctx context.Context, after eventlog.Position, limit int) ([]eventlog.Commit, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for {
		if err := h.usable(ctx); err != nil {
			return nil, err
		}
		if h.lastPosition() > after {
			break
		}
		grown := h.grown
		h.mu.Unlock()
		select {
		case <-grown:
		case <-h.closed:
		case <-ctx.Done():
		}
		h.mu.Lock()
	}
	first := sort.Search(len(h.commits), func(i int) bool { return h.commits[i].Position > after })
	h.catchUp(first + 1)
	h.drift()
	var kept []int // not empty: whatever is gone has a tombstone after it
	for i := first; i < h.seen && len(kept) < limit; i++ {
		if !h.gone(i, h.seen) {
			kept = append(kept, i)
		}
	}
	return h.page(len(kept), func(i int) int { return kept[i] }), nil
}

// Sync implements [eventlog.Log].
func (h *Hostile) Sync(ctx context.Context) (eventlog.Position, error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err := h.usable(ctx); err != nil {
		return 0, err
	}
	h.catchUp(len(h.commits))
	return h.lastPosition(), nil
}

// page copies up to n commits, and sometimes stops early as a full page would.
func (h *history) page(n int, at func(int) int) []eventlog.Commit {
	if n > 1 && h.random.IntN(4) == 0 {
		n = 1 + h.random.IntN(n)
	}
	var commits []eventlog.Commit
	for i := range n {
		commits = append(commits, clone(h.commits[at(i)]))
	}
	return commits
}

// drift sometimes lets reads catch up a part of the way.
func (h *Hostile) drift() {
	if h.random.IntN(3) == 0 {
		h.catchUp(h.seen + h.random.IntN(len(h.commits)-h.seen+1))
	}
}

func (h *Hostile) usable(ctx context.Context) error {
	select {
	case <-h.closed:
		return eventlog.ErrClosed
	default:
		return ctx.Err()
	}
}

// clone returns empty slices as nil, as a decoder does.
func clone(c eventlog.Commit) eventlog.Commit {
	c.Summary = append([]byte(nil), c.Summary...)
	c.Erased = slices.Clone(c.Erased)
	c.Events = append([]eventlog.Event(nil), c.Events...)
	for i, e := range c.Events {
		c.Events[i].Data = append([]byte(nil), e.Data...)
	}
	return c
}

func findRow(rows []eventlog.Row, key []byte) (int, bool) {
	return slices.BinarySearchFunc(rows, key, func(row eventlog.Row, key []byte) int { return bytes.Compare(row.Key, key) })
}
