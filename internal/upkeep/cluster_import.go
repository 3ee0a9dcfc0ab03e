package upkeep

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/datadir"
)

// leftFolder is where an import puts the data that it has moved.
const leftFolder = "before-cluster"

// An Import says what was moved into a cluster.
type Import struct {
	Commits int `json:"commits"`
	Files   int `json:"files"`
	// LostFiles counts the contents that a node's log names and the object store lacks.
	LostFiles int `json:"lost_files"`
	// Left is the folder that has the old data, which only [Compact] still touches.
	Left string `json:"left"`
}

// Import founds a cluster with the data of a folder that no engine is using, and makes that
// folder one of its nodes. The folder may be a node's, whose cluster has lost its stream. key is
// the one that the nodes will have, or nil for the folder's. If it is cut short, it can be repeated.
func (c Cluster) Import(ctx context.Context, dir string, key []byte, progress host.Progress) (result Import, err error) {
	store, err := datadir.OpenStoppedLog(dir)
	if err != nil {
		return result, err
	}
	defer store.Close()
	result.Left = filepath.Join(dir, leftFolder)
	if datadir.Exists(filepath.Join(result.Left, datadir.LogFile)) {
		return result, fmt.Errorf("%s holds the data of an earlier import; delete it or move it away", result.Left)
	}
	if key, err = keyToImport(dir, key); err != nil {
		return result, err
	}
	into, err := cluster.BeginImport(ctx, c.Config(key))
	if err != nil {
		return result, err
	}
	hasFiles := store.ReplicaOf() == "" // a node's are in the object store already
	if err = result.commits(ctx, store, into, hasFiles, progress.Of("sending the log")); err == nil && hasFiles {
		err = result.files(ctx, dir, into, progress.Of("sending files"))
	} else if err == nil {
		result.LostFiles, err = blob.CountLost(ctx, into, journal.Journal{Log: store})
	}
	if err != nil {
		return result, err
	}
	origin, err := into.Finish(ctx)
	if err != nil {
		return result, err
	}
	if err := becomeNode(dir, origin, store); err != nil {
		return result, fmt.Errorf("the cluster has the data, but %s must not be served again; give its node an empty folder: %w", dir, err)
	}
	return result, nil
}

// keyToImport refuses a key that is not the folder's, since it would end every link and session.
func keyToImport(dir string, given []byte) ([]byte, error) {
	path := filepath.Join(dir, datadir.KeyFile)
	if !datadir.Exists(path) {
		if given == nil {
			return nil, fmt.Errorf("%s has no key of its own; give the --key that its server had", dir)
		}
		return given, nil
	}
	own, err := datadir.LoadKey(dir)
	if err == nil && given != nil && !bytes.Equal(own, given) {
		err = fmt.Errorf(
			"%s has a key of its own, which its links need; leave out --key and FERMATA_KEY, or if its server had this --key, delete %s",
			dir,
			path,
		)
	}
	return own, err
}

// commits leaves out what a restored backup of a cluster says of objects, if the files are to be sent anew.
func (i *Import) commits(
	ctx context.Context,
	store *eventlog.Store,
	into *cluster.Import,
	hasFiles bool,
	progress eventlog.Progress,
) error {
	end, err := store.Sync(ctx)
	for after := eventlog.Position(0); after < end && err == nil; progress(int64(after), int64(end)) {
		var page []eventlog.Commit
		page, err = store.Follow(ctx, after, 1024)
		for _, c := range page {
			if after = c.Position; err == nil && (!hasFiles || !strings.HasPrefix(c.Stream, blob.Kind+"/")) {
				err = into.Add(ctx, c)
				i.Commits++
			}
		}
	}
	return err
}

func (i *Import) files(ctx context.Context, dir string, into *cluster.Import, progress eventlog.Progress) error {
	folder, err := blob.Open(filepath.Join(dir, datadir.FilesFolder))
	if err != nil {
		return err
	}
	digests, err := folder.Digests(ctx)
	for ; i.Files < len(digests) && err == nil; i.Files++ {
		var c eventlog.Commit
		if c, err = folder.Share(ctx, digests[i.Files], into); err == nil {
			err = into.Add(ctx, c)
		}
		progress(int64(i.Files+1), int64(len(digests)))
	}
	return err
}

// becomeNode leaves an empty copy of the cluster's log in a folder, so that no server goes on alone with the old one.
func becomeNode(dir, origin string, old *eventlog.Store) error {
	path, left := filepath.Join(dir, datadir.NewLogFile), filepath.Join(dir, leftFolder)
	if err := cmp.Or(os.RemoveAll(path), os.MkdirAll(left, 0o700)); err != nil {
		return err
	}
	empty, err := datadir.OpenLogFile(path)
	if err != nil {
		return err
	}
	if err := cmp.Or(empty.BecomeReplica(origin), empty.Close(), old.Close()); err != nil {
		return err
	}
	moving := []string{datadir.FilesFolder, "nats", datadir.LogFile}
	if old.ReplicaOf() == "" { // no other node would take a single server's admin token
		moving = append(moving, "admin.token")
	}
	for _, name := range moving {
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(left, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return adoptNewLog(dir)
}

// A Cluster says where engines keep the log that they share.
type Cluster struct {
	// Conn reaches NATS servers with JetStream. It should reconnect for ever, and outlive the engine.
	Conn *nats.Conn
	// Replicas is how many of the servers must hold the log. The default is 3.
	Replicas int
}

// Config is what the shared log is opened with. Nodes compare their keys by a digest.
func (c Cluster) Config(key []byte) cluster.Config {
	return cluster.Config{Conn: c.Conn, Replicas: c.Replicas, KeyCheck: host.DigestOf("key check", string(key))}
}
