package upkeep

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/archive"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/identity"
)

// RestoreOptions are those of [Restore].
type RestoreOptions struct {
	// Invalidate revokes every token, ends every session and drops the key. Open forms then have new links.
	Invalidate bool
	Progress   host.Progress
}

// A Restoration describes a restored folder. Its Links, Tokens and Users worked at the time of the
// backup, and are held: see [Service.Release]. If it is Invalidated, the Tokens are revoked instead.
type Restoration struct {
	BackedUpAt time.Time `json:"backed_up_at"`
	Verification
	Links       []RestoredLink   `json:"links"`
	Tokens      []identity.Token `json:"tokens"`
	Users       []identity.User  `json:"users"`
	Invalidated bool             `json:"invalidated"`
	// HadKey is false for the backup of an engine that was given its key.
	HadKey bool `json:"had_key"`
}

// A RestoredLink is an open form or callback.
type RestoredLink struct {
	RunID   string `json:"run_id"`
	Ruleset string `json:"ruleset"`
	Title   string `json:"title,omitempty"`
	// ExpiresAt was its deadline, unless it was held already.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
}

// Restore unpacks a backup into a missing or empty folder, verifies it, and holds whatever lets
// someone in. No run moves meanwhile.
// It refuses a damaged backup or log, and then leaves the folder empty; a
// file that was damaged before the backup is only reported.
func Restore(ctx context.Context, dir string, backup io.Reader, options RestoreOptions) (result Restoration, err error) {
	present, err := os.ReadDir(dir)
	if slices.ContainsFunc(present, func(e fs.DirEntry) bool { return e.Name() != "lost+found" }) {
		return result, fmt.Errorf("%s is not empty, and a restore overwrites nothing; name a new folder", dir)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return result, err
	}
	defer func() {
		for _, name := range []string{datadir.NewLogFile, datadir.KeyFile, datadir.FilesFolder} {
			if err != nil {
				err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
			}
		}
	}()
	if result.BackedUpAt, err = unpack(ctx, dir, backup, options.Progress); err != nil {
		return result, err
	}
	store, err := datadir.OpenLogFile(filepath.Join(dir, datadir.NewLogFile))
	if err != nil {
		return result, err
	}
	if err = store.RenewID(); err == nil { // first, since it makes a node's copy a log of its own
		err = result.review(ctx, dir, store, options)
	}
	if err := errors.Join(err, store.Close()); err != nil {
		return result, err
	}
	return result, adoptNewLog(dir)
}

var backupEntry = regexp.MustCompile(`^(fermata\.db|key|files/[0-9a-f]{64})$`)

func unpack(ctx context.Context, dir string, backup io.Reader, progress host.Progress) (time.Time, error) {
	if err := os.MkdirAll(filepath.Join(dir, datadir.FilesFolder), 0o700); err != nil {
		return time.Time{}, err
	}
	manifest, err := archive.Read(ctx, backup, progress.Of("unpacking"), func(name string, content io.Reader) error {
		if !backupEntry.MatchString(name) {
			return fmt.Errorf("the backup holds %.100q, which is no part of a data folder", name)
		}
		f, err := os.OpenFile(
			filepath.Join(dir, strings.Replace(name, datadir.LogFile, datadir.NewLogFile, 1)),
			os.O_WRONLY|os.O_CREATE|os.O_EXCL,
			0o600,
		)
		if err != nil {
			return err
		}
		_, err = io.Copy(f, content)
		return cmp.Or(err, f.Sync(), f.Close())
	})
	if err == nil && !datadir.Exists(filepath.Join(dir, datadir.NewLogFile)) {
		err = errors.New("the backup holds no log")
	}
	if err != nil {
		return time.Time{}, err
	}
	return manifest.CreatedAt, settleContents(ctx, filepath.Join(dir, datadir.FilesFolder))
}

// settleContents keeps unpacked contents from passing for new uploads, which erasing would spare.
func settleContents(ctx context.Context, folder string) error {
	blobs, err := blob.Open(folder)
	if err != nil {
		return err
	}
	digests, err := blobs.Digests(ctx)
	for _, digest := range digests {
		blobs.Settle(ctx, digest)
	}
	return cmp.Or(err, blob.SyncFolder(folder))
}

// review runs before the log takes its place in the folder, so no crash leaves one that holds only some things.
func (r *Restoration) review(ctx context.Context, dir string, store *eventlog.Store, options RestoreOptions) (err error) {
	r.Links, r.Tokens, r.Users = []RestoredLink{}, []identity.Token{}, []identity.User{}
	r.Invalidated, r.HadKey = options.Invalidate, datadir.Exists(filepath.Join(dir, datadir.KeyFile))
	h := &holder{Restoration: r, journal: journal.Journal{Log: store}}
	if r.Verification, err = verify(ctx, dir, store, options.Progress, h.planRun); err != nil {
		return err
	}
	if len(r.Damage) > 0 {
		return fmt.Errorf("the backup is damaged: %s", r.Damage[0])
	}
	if err := h.holdAll(ctx, options.Progress.Of("holding links")); err != nil || !options.Invalidate {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, datadir.KeyFile))
}
