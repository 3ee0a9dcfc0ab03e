package upkeep

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
)

const (
	// sweepEvery spaces the sweeps over all contents, since each may read the whole log.
	sweepEvery = 6 * time.Hour
	// erasedAtOnce is how many tombstones share a transaction.
	erasedAtOnce = 128
)

// Tidy removes, until ctx ends, the contents that nothing refers to and, unless
// retention is zero, the runs in which nothing has happened for that long since they ended.
func (svc *Service) Tidy(ctx context.Context, retention time.Duration) {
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
			digests, err = svc.eraseEndedBefore(ctx, time.Now().Add(-retention))
		}
		if time.Now().After(nextSweep) {
			nextSweep = time.Now().Add(sweepEvery)
			digests, listErr = svc.blobs.Digests(ctx)
			if shared, ok := svc.blobs.(*blob.Shared); ok {
				listErr = cmp.Or(listErr, shared.DropStrays(ctx, time.Now().Add(-files.UploadLife)))
			}
		}
		_, sweepErr := svc.collector.Sweep(ctx, digests, func(int64, int64) {})
		if err := cmp.Or(err, listErr, sweepErr); err != nil && ctx.Err() == nil {
			svc.Logger().Error("cannot remove old data", "error", host.CauseOf(err))
		}
	}
}

// eraseEndedBefore goes on past a run that it cannot erase, and returns the contents that the others referred to.
func (svc *Service) eraseEndedBefore(ctx context.Context, cutoff time.Time) (digests []string, failure error) {
	var mu sync.Mutex
	count := 0
	for from := []byte{}; from != nil; {
		ids, next, err := svc.endedBefore(ctx, cutoff.UnixMilli(), from)
		if err != nil {
			return digests, err
		}
		var erasing sync.WaitGroup
		for _, id := range ids {
			erasing.Go(func() {
				found, err := svc.runs.EraseListed(ctx, id)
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
		svc.Logger().Info("erased the runs that are past retention", "runs", count)
	}
	return digests, failure
}

// endedBefore reads a stretch of the runs view, and returns where the next begins, or nil.
// A group lies in the order in which its runs started, so it is left at the first that started too late.
func (svc *Service) endedBefore(ctx context.Context, cutoff int64, from []byte) (ended []runs.EndedRun, next []byte, err error) {
	const rankBytes, startedAt, endedAt, maxRows = 8, 16, 24, 10_000
	err = svc.Journal.View(ctx, runs.RunsView, func(rows eventlog.Cursor) error {
		k, v := rows.Seek(from)
		for read := 0; k != nil && read < maxRows && len(ended) < erasedAtOnce; read++ {
			group := k[:len(k)-rankBytes-1]
			if status := runs.Status(strings.Split(string(group), "\x00")[1]); !status.Ended() ||
				int64(binary.BigEndian.Uint64(v[startedAt:])) >= cutoff {
				k, v = rows.Seek(slices.Concat(group, []byte{1}))
				continue
			}
			if len(v) > endedAt {
				if at := int64(binary.BigEndian.Uint64(v[endedAt:])); at < cutoff {
					ended = append(ended, runs.EndedRun{ID: uuid.UUID(v), At: at})
				}
			}
			k, v = rows.Next()
		}
		next = bytes.Clone(k)
		return nil
	})
	return ended, next, err
}
