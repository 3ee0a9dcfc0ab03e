package upkeep

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/archive"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// Backup returns the log as it is now, the files and the folder's key, as [Restore] reads
// them. Runs go on meanwhile, however slowly it is read. The caller closes it.
func (svc *Service) Backup(ctx context.Context, p access.Principal) (io.ReadCloser, error) {
	if err := permit.Admin(p, "make a backup"); err != nil {
		return nil, err
	}
	if svc.store == nil {
		return nil, fault.New(fault.Conflict, "this engine's log is not in its data folder")
	}
	if _, err := svc.catalog.Current(ctx); err != nil {
		return nil, err
	}
	waiting := svc.catalog.WaitingMessages(ctx)
	svc.collector.Sweeping.RLock()
	backup, err := openBackup(ctx, svc.dir, svc.store, svc.blobs, waiting, nil, svc.collector.Sweeping.RUnlock)
	return backup, journal.Refusal(err)
}

// Backup is [Service.Backup] for a folder that no engine is using.
func Backup(ctx context.Context, dir string, progress host.Progress) (io.ReadCloser, error) {
	store, err := datadir.OpenStoppedLog(dir)
	if err != nil {
		return nil, err
	}
	blobs, err := blob.Open(filepath.Join(dir, datadir.FilesFolder))
	if store.ReplicaOf() != "" {
		err = errors.New("this folder is a cluster's node, and does not hold the files; make the backup while the node runs")
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return openBackup(ctx, dir, store, blobs, 0, progress, func() { store.Close() })
}

// openBackup copies the log to the same disk first, so that a slow reader gets it as of one moment. It calls release in any case.
func openBackup(
	ctx context.Context,
	dir string,
	store *eventlog.Store,
	blobs blob.Contents,
	waiting uint64,
	progress host.Progress,
	release func(),
) (io.ReadCloser, error) {
	scratch, err := blobs.Scratch()
	entries := []archive.Entry{{Name: datadir.LogFile, Path: filepath.Join(scratch, datadir.LogFile)}}
	paths := map[string]string{}
	if err == nil { // before the log, since another node may remove a content right after that is copied
		err = gatherContents(ctx, blobs, scratch, paths)
	}
	if err == nil {
		_, err = copyLog(ctx, store, entries[0].Path, progress)
	}
	if err == nil {
		err = gatherContents(ctx, blobs, scratch, paths)
	}
	for _, digest := range slices.Sorted(maps.Keys(paths)) {
		entries = append(
			entries,
			archive.Entry{Name: path.Join(datadir.FilesFolder, strings.TrimPrefix(digest, "sha256:")), Path: paths[digest]},
		)
	}
	if err != nil {
		release()
		return nil, errors.Join(err, os.RemoveAll(scratch))
	}
	if key := filepath.Join(dir, datadir.KeyFile); datadir.Exists(key) {
		entries = append(entries, archive.Entry{Name: datadir.KeyFile, Path: key})
	}
	r, w := io.Pipe()
	b := backupReader{r, make(chan struct{})}
	go func() {
		defer close(b.done)
		defer release()
		w.CloseWithError(errors.Join(archive.Write(w, entries, waiting), os.RemoveAll(scratch)))
	}()
	return b, nil
}

// gatherContents adds the contents that paths lacks.
func gatherContents(ctx context.Context, blobs blob.Contents, scratch string, paths map[string]string) error {
	digests, err := blobs.Digests(ctx)
	if err != nil {
		return err
	}
	for _, digest := range digests {
		if paths[digest] != "" {
			continue
		}
		if onDisk, err := blobs.OnDisk(ctx, digest, scratch); err == nil {
			paths[digest] = onDisk
		} else if !errors.Is(err, fs.ErrNotExist) { // another node has just removed it
			return err
		}
	}
	return nil
}

type backupReader struct {
	*io.PipeReader
	done chan struct{}
}

func (b backupReader) Close() error {
	defer func() { <-b.done }()
	return b.PipeReader.Close()
}
