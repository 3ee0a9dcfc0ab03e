// Package datadir knows what a data folder holds, and opens its log with every service's views.
package datadir

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/core/run"
)

// What the engine keeps in the data folder.
const (
	LogFile     = "fermata.db"
	KeyFile     = "key"
	FilesFolder = "files"
	// NewLogFile takes the place of logFile once it is whole.
	NewLogFile = LogFile + ".new"
)

// viewLayout goes up with each change to the rows that index gives. Views of another layout are rebuilt.
const viewLayout = 3

// OpenLog takes a folder's lock, and refuses data that this build cannot read.
func OpenLog(dir string) (*eventlog.Store, error) {
	path := filepath.Join(dir, LogFile)
	if info, err := os.Stat(path); err == nil && info.Size() == 0 && Exists(filepath.Join(dir, KeyFile)) { // the key is made after the log
		return nil, fmt.Errorf("open %s: %w: the file was cut to 0 bytes", path, eventlog.ErrDamaged)
	}
	return OpenLogFile(path)
}

// OpenLogFile is [OpenLog] for a log under another name.
func OpenLogFile(path string) (*eventlog.Store, error) {
	store, err := eventlog.Open(path, Index)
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

// OpenStoppedLog is for work on a folder that no engine is using. It makes no log where there is none.
func OpenStoppedLog(dir string) (*eventlog.Store, error) {
	if _, err := os.Stat(filepath.Join(dir, LogFile)); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a data folder: it has no %s", dir, LogFile)
	}
	return OpenLog(dir)
}

// EnsureViews rebuilds the views if they have another layout.
func EnsureViews(ctx context.Context, store *eventlog.Store, progress host.Progress) error {
	if has, err := store.HasViews(viewLayout); has || err != nil {
		return err
	}
	return Rebuild(ctx, store, progress)
}

// Rebuild derives the views of an open log anew.
func Rebuild(ctx context.Context, store *eventlog.Store, progress host.Progress) error {
	// One damaged run must not keep the others from an upgrade.
	return store.RebuildViews(ctx, viewLayout, progress.Of("rebuilding views"), "run")
}

// RebuildViews derives the views of a folder that no engine is using anew from its log.
func RebuildViews(ctx context.Context, dir string, progress host.Progress) error {
	store, err := OpenStoppedLog(dir)
	if err != nil {
		return err
	}
	return errors.Join(Rebuild(ctx, store, progress), store.Close())
}

// Exists reports whether there is a file at path.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
