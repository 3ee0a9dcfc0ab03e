package workflow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
)

const (
	// sweepEvery spaces the sweeps over all contents, since each may read the whole log.
	sweepEvery = 6 * time.Hour
	// erasedAtOnce is how many tombstones share a transaction.
	erasedAtOnce = 128
)

// Tidy removes, until ctx ends, the contents that nothing refers to and, unless
// retention is zero, the runs in which nothing has happened for that long since they ended.
func (e *Engine) Tidy(ctx context.Context, retention time.Duration) {
	rounds := time.NewTicker(min(max(cmp.Or(retention, sweepEvery)/10, time.Second), 10*time.Minute))
	defer rounds.Stop()
	for nextSweep := time.Now(); ; {
		select {
		case <-rounds.C:
		case <-ctx.Done():
			return
		}
		var digests []string
		var err, listErr error
		if retention > 0 {
			digests, err = e.eraseEndedBefore(ctx, time.Now().Add(-retention))
		}
		if time.Now().After(nextSweep) {
			nextSweep = time.Now().Add(sweepEvery)
			digests, listErr = e.blobs.Digests(ctx)
			if shared, ok := e.blobs.(*blob.Shared); ok {
				listErr = cmp.Or(listErr, shared.DropStrays(ctx, time.Now().Add(-uploadLife)))
			}
		}
		_, sweepErr := e.collector.sweep(ctx, digests, func(int64, int64) {})
		if err := cmp.Or(err, listErr, sweepErr); err != nil && ctx.Err() == nil {
			e.Logger().Error("cannot remove old data", "error", causeOf(err))
		}
	}
}

// eraseEndedBefore goes on past a run that it cannot erase, and returns the contents that the others referred to.
func (e *Engine) eraseEndedBefore(ctx context.Context, cutoff time.Time) (digests []string, failure error) {
	var mu sync.Mutex
	count := 0
	for from := []byte{}; from != nil; {
		ids, next, err := e.endedBefore(ctx, cutoff.UnixMilli(), from)
		if err != nil {
			return digests, err
		}
		var erasing sync.WaitGroup
		for _, id := range ids {
			erasing.Go(func() {
				found, err := e.eraseListed(ctx, id)
				mu.Lock()
				defer mu.Unlock()
				if err == nil {
					digests, count = append(digests, found...), count+1
				} else if !errors.Is(err, eventlog.ErrConflict) && !errors.Is(err, eventlog.ErrErased) {
					failure = err
				}
			})
		}
		erasing.Wait()
		from = next
	}
	if count > 0 {
		e.Logger().Info("erased the runs that are past retention", "runs", count)
	}
	return digests, failure
}

// An endedRun had nothing left to happen after its commit at a time, in Unix milliseconds.
type endedRun struct {
	id uuid.UUID
	at int64
}

// eraseListed returns [eventlog.ErrConflict] if the run has gone on since. It needs
// none of the run's rule sets, which may no longer compile.
func (e *Engine) eraseListed(ctx context.Context, ended endedRun) (digests []string, _ error) {
	tombstone := eventlog.Commit{Stream: runStream(ended.id), Time: time.Now(), Tombstone: true}
	var last eventlog.Commit
	err := e.journal.Replay(ctx, tombstone.Stream, 0, func(c eventlog.Commit) (bool, error) {
		digests, last = append(digests, mentions(c)...), c
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	// A later commit need not have a later time: the clock of its node may be behind.
	var s summary
	if json.Unmarshal(last.Summary, &s) != nil || !s.Status.Ended() || len(s.Due) > 0 || last.Time.UnixMilli() != ended.at {
		return nil, eventlog.ErrConflict
	}
	tombstone.Version = last.Version + 1
	r := e.pin(ended.id)
	r.mu.Lock()
	defer r.release()
	defer r.forget()
	return digests, e.journal.Append(ctx, tombstone)
}

// endedBefore reads a stretch of the runs view, and returns where the next begins, or nil.
// A group lies in the order in which its runs started, so it is left at the first that started too late.
func (e *Engine) endedBefore(ctx context.Context, cutoff int64, from []byte) (runs []endedRun, next []byte, err error) {
	const rankBytes, startedAt, endedAt, maxRows = 8, 16, 24, 10_000
	err = e.journal.View(ctx, runsView, func(rows eventlog.Cursor) error {
		k, v := rows.Seek(from)
		for read := 0; k != nil && read < maxRows && len(runs) < erasedAtOnce; read++ {
			group := k[:len(k)-rankBytes-1]
			if status := Status(strings.Split(string(group), "\x00")[1]); !status.Ended() || int64(binary.BigEndian.Uint64(v[startedAt:])) >= cutoff {
				k, v = rows.Seek(slices.Concat(group, []byte{1}))
				continue
			}
			if len(v) > endedAt {
				if at := int64(binary.BigEndian.Uint64(v[endedAt:])); at < cutoff {
					runs = append(runs, endedRun{uuid.UUID(v), at})
				}
			}
			k, v = rows.Next()
		}
		next = bytes.Clone(k)
		return nil
	})
	return runs, next, err
}
