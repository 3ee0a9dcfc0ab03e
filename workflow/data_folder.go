package workflow

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/time/rate"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/core/run"
)

// What the engine keeps in the data folder.
const (
	logFile     = "fermata.db"
	keyFile     = "key"
	filesFolder = "files"
	// newLogFile takes the place of logFile once it is whole.
	newLogFile = logFile + ".new"
)

// viewLayout goes up with each change to the rows that index gives. Views of another layout are rebuilt.
const viewLayout = 3

// Progress hears how far a step of some long work has come. It may be nil.
type Progress func(step string, done, total int64)

func (p Progress) of(step string) eventlog.Progress {
	return func(done, total int64) {
		if p != nil {
			p(step, done, total)
		}
	}
}

// loggedProgress says nothing of work that is done in one go.
func loggedProgress(logger *slog.Logger) Progress {
	now := rate.Sometimes{Interval: 5 * time.Second}
	return func(step string, done, total int64) {
		if done < total {
			now.Do(func() { logger.Info(step, "done", done, "total", total) })
		}
	}
}

// openLog takes a folder's lock, and refuses data that this build cannot read.
func openLog(dir string) (*eventlog.Store, error) {
	path := filepath.Join(dir, logFile)
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && exists(filepath.Join(dir, keyFile)) { // the key is made after the log
		return nil, fmt.Errorf("open %s: %w: the file was cut to 0 bytes", path, eventlog.ErrDamaged)
	}
	return openLogFile(path)
}

func openLogFile(path string) (*eventlog.Store, error) {
	store, err := eventlog.Open(path, index)
	if err != nil {
		return nil, err
	}
	types, err := store.EventTypes("run")
	for _, eventType := range types {
		_, unknown := run.Decode(eventType, []byte("{}"))
		err = cmp.Or(err, unknown)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), store.Close())
	}
	return store, nil
}

// openStoppedLog is for work on a folder that no engine is using. It makes no log where there is none.
func openStoppedLog(dir string) (*eventlog.Store, error) {
	if _, err := os.Stat(filepath.Join(dir, logFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a data folder: it has no %s", dir, logFile)
	}
	return openLog(dir)
}

func ensureViews(ctx context.Context, store *eventlog.Store, progress Progress) error {
	if has, err := store.HasViews(viewLayout); has || err != nil {
		return err
	}
	return rebuildViews(ctx, store, progress)
}

func rebuildViews(ctx context.Context, store *eventlog.Store, progress Progress) error {
	return store.RebuildViews(ctx, viewLayout, progress.of("rebuilding views"), "run") // one damaged run must not keep the others from an upgrade
}

// RebuildViews derives the views of a folder that no engine is using anew from its log.
func RebuildViews(ctx context.Context, dir string, progress Progress) error {
	store, err := openStoppedLog(dir)
	if err != nil {
		return err
	}
	return errors.Join(rebuildViews(ctx, store, progress), store.Close())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
