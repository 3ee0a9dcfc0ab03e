package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
)

const (
	// AccountStreamPrefix starts the stream of accounts of an engine that takes calls.
	AccountStreamPrefix = "replies/"
	// accountsView holds the latest account of each, by time and engine. A value has its version, then the account.
	accountsView = "replies"

	// accountDelay gathers the replies of a moment into one commit, which no caller waits for.
	accountDelay = 25 * time.Millisecond
	// heartbeat is how often an engine with open calls gives an account anyway.
	heartbeat = time.Second
	// accountLife is how long an account announces later calls too. After it, a call waits for a new one.
	accountLife = 10 * time.Minute
)

// An account says that an engine's calls up to Begun have ended, but for those in Open. One that
// ended has been replied to, or recorded as lost. The account is all that others know once the engine stops.
type account struct {
	Begun uint64   `json:"begun"`
	Open  []uint64 `json:"open,omitempty"`

	engine  engineID
	version uint64
	at      int64
}

// AccountRows derives the views of an engine's stream of accounts.
func AccountRows(c eventlog.Commit) []eventlog.Row {
	engine, _ := hex.DecodeString(strings.TrimPrefix(c.Stream, AccountStreamPrefix))
	return []eventlog.Row{
		{View: accountsView, Key: append(packed(c.Time.UnixMilli()), engine...), Value: append(packed(c.Version), c.Summary...)},
	}
}

// replies keeps account of this engine's calls.
type replies struct {
	service *Service
	id      engineID

	mu       sync.Mutex
	begun    uint64
	open     map[uint64]*Call
	byDigest map[callDigest][]*Call
	timer    *time.Timer
	// due is when the timer fires, and zero if no account is owed.
	due    time.Time
	closed bool

	// writing guards version, and lets one account be written at a time.
	writing   sync.Mutex
	version   uint64
	writtenAt atomic.Int64
}

func newReplies(svc *Service) *replies {
	r := &replies{service: svc, open: map[uint64]*Call{}, byDigest: map[callDigest][]*Call{}}
	rand.Read(r.id[:])
	copy(r.id[:], packed(time.Now().UnixMilli())[2:])
	r.timer = time.AfterFunc(accountLife, r.writeOwed)
	r.timer.Stop()
	return r
}

func (r *replies) twinsOf(c *Call) []*Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.byDigest[c.tag.Digest])
}

func (r *replies) stale() bool { return time.Since(time.UnixMilli(r.writtenAt.Load())) > accountLife }

// begin gives a call its place.
func (r *replies) begin(ctx context.Context, c *Call) (err error) {
	if r.stale() {
		err = r.writeIf(ctx, r.stale)
	}
	if err == nil {
		c.tag.Run, err = uuid.NewV7()
	}
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.begun++
	c.tag.callPlace = callPlace{r.id, r.begun}
	c.deed, r.open[r.begun], r.byDigest[c.tag.Digest] = c.tag, c, append(r.byDigest[c.tag.Digest], c)
	r.owe(heartbeat)
	return nil
}

func (r *replies) settle(c *Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	twins := slices.DeleteFunc(r.byDigest[c.tag.Digest], func(twin *Call) bool { return twin == c })
	if r.byDigest[c.tag.Digest] = twins; len(twins) == 0 {
		delete(r.byDigest, c.tag.Digest)
	}
	if !c.unrecorded || r.service.draining.Err() == nil { // else the next engine finds it open, and so lost
		delete(r.open, c.tag.Number)
	}
	close(c.ended)
	r.owe(accountDelay)
}

// owe has an account written within a time. It needs mu.
func (r *replies) owe(within time.Duration) {
	if due := time.Now().Add(within); !r.closed && (r.due.IsZero() || due.Before(r.due)) {
		r.due = due
		r.timer.Reset(within)
	}
}

func (r *replies) owed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return !r.due.IsZero()
}

func (r *replies) writeOwed() {
	ctx, cancel := context.WithTimeout(context.Background(), silence)
	defer cancel()
	if err := r.writeIf(ctx, r.owed); err != nil {
		r.service.Logger().Debug("replies were not recorded", "error", err)
	}
}

func (r *replies) writeIf(ctx context.Context, needed func() bool) error {
	r.writing.Lock()
	defer r.writing.Unlock()
	if !needed() {
		return nil
	}
	r.mu.Lock()
	a := account{Begun: r.begun, Open: slices.Collect(maps.Keys(r.open))}
	r.due = time.Time{}
	r.mu.Unlock()

	err := r.append(ctx, a)
	if err != nil || len(a.Open) > 0 {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.owe(heartbeat)
	}
	return err
}

func (r *replies) append(ctx context.Context, a account) error {
	c := eventlog.Commit{
		Stream: AccountStreamPrefix + hex.EncodeToString(r.id[:]),
		Time:   journal.Now(),
		Events: []eventlog.Event{{Type: "replies.noted"}},
	}
	c.Summary, _ = json.Marshal(a) // it has only numbers
	return journal.Retry(func() error {
		c.Version = r.version + 1
		err := r.service.Journal.Append(ctx, c)
		if err == nil {
			r.version++
			r.writtenAt.Store(c.Time.UnixMilli())
		} else if errors.Is(err, eventlog.ErrConflict) { // an append that seemed to fail did not
			return cmp.Or(r.service.Journal.Replay(eventlog.AsOf(ctx, time.Now()), c.Stream, r.version, func(earlier eventlog.Commit) (bool, error) {
				r.version = earlier.Version
				return true, nil
			}), err)
		}
		return err
	})
}

// close writes the last account.
func (r *replies) close() {
	r.mu.Lock()
	r.closed = true
	r.timer.Stop()
	r.mu.Unlock()
	r.writeOwed()
}

// others returns the accounts of the other engines that may have had a call lately.
func (r *replies) others(ctx context.Context) (accounts []account, _ error) {
	err := r.service.Journal.View(ctx, accountsView, func(rows eventlog.Cursor) error {
		for k, v := rows.Seek(packed(time.Now().Add(-accountLife - resendWindow).UnixMilli())); k != nil; k, v = rows.Next() {
			a := account{engine: engineID(k[8:]), version: binary.BigEndian.Uint64(v), at: TimeAt(k).UnixMilli()}
			if a.engine == r.id {
				continue
			}
			if err := json.Unmarshal(v[8:], &a); err != nil {
				return err
			}
			accounts = append(accounts, a)
		}
		return nil
	})
	return accounts, err
}
