package upkeep

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
)

// A Compaction says how many bytes the log took before and after, and how many contents went.
type Compaction struct {
	BytesBefore  int64 `json:"bytes_before"`
	BytesAfter   int64 `json:"bytes_after"`
	FilesRemoved int   `json:"files_removed"`
}

// A FeedRewriter writes anew the store of a NATS server that lives in a data folder, once it has let erase delete from it.
type FeedRewriter func(ctx context.Context, dir string, erase func(*nats.Conn) error) error

// Compact writes the log of a folder that no engine is using anew, without the bytes that were erased, and removes
// unused contents. It does the same for what an import into a cluster left there. If it is cut short, the old log stays.
func Compact(ctx context.Context, dir string, progress host.Progress, feeds ...FeedRewriter) (Compaction, error) {
	old, err := datadir.OpenStoppedLog(dir)
	if err != nil {
		return Compaction{}, err
	}
	defer old.Close()
	c := compaction{progress: progress, feeds: feeds}
	if left := filepath.Join(dir, leftFolder); datadir.Exists(filepath.Join(left, datadir.LogFile)) {
		if err := c.compactLeft(ctx, left, old); err != nil {
			return c.Compaction, fmt.Errorf("%w; if you no longer need %s, delete it", err, left)
		}
	}
	err = c.compact(ctx, dir, old)
	return c.Compaction, err
}

type compaction struct {
	Compaction
	progress host.Progress
	feeds    []FeedRewriter
}

// compactLeft first erases there the runs that have been erased since the import.
func (c *compaction) compactLeft(ctx context.Context, dir string, current *eventlog.Store) error {
	left, err := datadir.OpenStoppedLog(dir)
	if err != nil {
		return err
	}
	defer left.Close()
	latest := map[string]uint64{}
	err = runs.ReadLog(ctx, left, c.progress.Of("reading "+leftFolder), func(commit eventlog.Commit) error {
		if _, err := current.Load(ctx, commit.Stream, math.MaxInt64, 1); errors.Is(err, eventlog.ErrErased) && !commit.Tombstone {
			latest[commit.Stream] = commit.Version
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := entomb(ctx, left, latest); err != nil {
		return err
	}
	return c.compact(ctx, dir, left)
}

// entomb erases streams, given their latest versions, from a store that may be a replica.
func entomb(ctx context.Context, store *eventlog.Store, latest map[string]uint64) error {
	end, err := store.Sync(ctx)
	if err != nil {
		return err
	}
	var messages []eventlog.Message
	for stream, version := range latest {
		tombstone := eventlog.Commit{Stream: stream, Version: version + 1, Time: journal.Now(), Tombstone: true}
		rand.Read(tombstone.ID[:])
		data, _, err := store.Offer(tombstone)
		if err != nil {
			return err
		}
		end++
		messages = append(messages, eventlog.Message{Position: end, Data: data})
	}
	_, err = store.Apply(messages)
	return err
}

func (c *compaction) compact(ctx context.Context, dir string, old *eventlog.Store) (err error) {
	path := filepath.Join(dir, datadir.NewLogFile)
	c.BytesBefore, err = old.Size()
	if err := errors.Join(err, os.RemoveAll(path)); err != nil {
		return err
	}
	defer os.Remove(path)
	answers, err := copyLog(ctx, old, path, c.progress)
	if err != nil {
		return err
	}
	if err := c.finish(ctx, dir); err != nil {
		return err
	}
	for _, rewrite := range c.feeds {
		if err := rewrite(ctx, dir, func(conn *nats.Conn) error { return relay.Scrub(ctx, conn, old, answers) }); err != nil {
			return err
		}
	}
	if runtime.GOOS == "windows" { // which cannot replace an open file; elsewhere its lock keeps a server out
		old.Close()
	}
	return errors.Join(os.Truncate(path, c.BytesAfter), adoptNewLog(dir))
}

// copyLog leaves out all that was erased. It returns the positions of the commits that had an erased run's answer.
func copyLog(ctx context.Context, store *eventlog.Store, path string, progress host.Progress) ([]eventlog.Position, error) {
	answers, err := runs.WipeErasedAnswers(ctx, store, progress.Of("reading the log"))
	if err != nil {
		return nil, err
	}
	return answers, store.CopyTo(ctx, path, progress.Of("copying the log"))
}

func (c *compaction) finish(ctx context.Context, dir string) error {
	store, err := datadir.OpenLogFile(filepath.Join(dir, datadir.NewLogFile))
	if err != nil {
		return err
	}
	defer store.Close()
	blobs, err := blob.Open(filepath.Join(dir, datadir.FilesFolder))
	if err == nil {
		err = datadir.Rebuild(ctx, store, c.progress)
	}
	if err != nil {
		return err
	}
	removed, err := files.NewCollector(runs.WithoutErasedAnswers{Log: store}, blobs).SweepAll(ctx, c.progress.Of("finding unused files"))
	c.FilesRemoved += removed
	size, sizeErr := store.Size()
	c.BytesAfter = size
	return cmp.Or(err, sizeErr)
}

func adoptNewLog(dir string) error {
	return errors.Join(os.Rename(filepath.Join(dir, datadir.NewLogFile), filepath.Join(dir, datadir.LogFile)), blob.SyncFolder(dir))
}
