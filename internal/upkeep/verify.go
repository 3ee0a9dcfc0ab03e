package upkeep

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/files"
)

// A Verification is what [Verify] found. The data is sound if both lists are empty.
type Verification struct {
	Commits int `json:"commits"`
	Runs    int `json:"runs"`
	Files   int `json:"files"`
	// Damage names what is wrong with the log, its views or the key, up to 1,000 times.
	Damage []string `json:"damage"`
	// DamagedFiles names the contents that are altered or missing.
	DamagedFiles []string `json:"damaged_files"`
}

// Verify checks a folder that no engine is using: checksums and their chains, the views
// against the log, that every run can be replayed, and the contents of files.
func Verify(ctx context.Context, dir string, progress host.Progress) (Verification, error) {
	store, err := datadir.OpenStoppedLog(dir)
	if errors.Is(err, eventlog.ErrDamaged) {
		return Verification{Damage: []string{err.Error()}, DamagedFiles: []string{}}, nil
	}
	if err != nil {
		return Verification{}, err
	}
	defer store.Close()
	return verify(ctx, dir, store, progress, func(*run.State, eventlog.Commit) {})
}

type verifier struct {
	Verification
	eachRun func(*run.State, eventlog.Commit)
	state   *run.State
	// users names a stream that refers to each content.
	users map[string]string
}

func verify(
	ctx context.Context,
	dir string,
	store *eventlog.Store,
	progress host.Progress,
	eachRun func(*run.State, eventlog.Commit),
) (Verification, error) {
	v := verifier{Verification: Verification{Damage: []string{}, DamagedFiles: []string{}}, eachRun: eachRun, users: map[string]string{}}
	damage := func(err error) {
		if len(v.Damage) < 1000 {
			v.Damage = append(v.Damage, datadir.LogFile+": "+strings.Replace(err.Error(), eventlog.ErrDamaged.Error()+": ", "", 1))
		}
	}
	if err := datadir.EnsureViews(ctx, store, progress); err != nil {
		damage(err)
	}
	if err := store.Verify(ctx, eventlog.Audit{Commit: v.commit, Damage: damage, Progress: progress.Of("checking the log")}); err != nil {
		return v.Verification, err
	}
	if datadir.Exists(filepath.Join(dir, datadir.KeyFile)) {
		if _, err := datadir.LoadKey(dir); err != nil {
			v.Damage = append(v.Damage, err.Error())
		}
	}
	if store.ReplicaOf() != "" { // a node keeps no contents
		return v.Verification, nil
	}
	err := v.contents(ctx, dir, progress.Of("checking files"))
	return v.Verification, err
}

func (v *verifier) commit(c eventlog.Commit, last bool) error {
	v.Commits++
	if len(c.Summary) > 0 && !json.Valid(c.Summary) {
		return errors.New("its summary is not JSON")
	}
	id, isRun := journal.RunOfStream(c.Stream)
	if kind, _, _ := strings.Cut(c.Stream, "/"); last && files.FileKind(kind).Check() == nil {
		for _, digest := range files.Mentions(c) {
			v.users[digest] = c.Stream
		}
	}
	if c.Stream == catalog.Stream {
		return catalog.CheckEvents(c)
	}
	if !isRun || c.Tombstone {
		return nil
	}
	if c.Version == 1 {
		v.state = &run.State{ID: id}
	}
	if err := host.WithoutPanic(func() error { return v.replay(c) }); err != nil || !last {
		return err
	}
	v.Runs++
	v.eachRun(v.state, c)
	return nil
}

func (v *verifier) replay(c eventlog.Commit) error {
	hasFiles := len(files.Mentions(c)) > 0
	for _, stored := range c.Events {
		event, err := run.Decode(stored.Type, stored.Data)
		if err != nil {
			return err
		}
		if v.state.Apply(event, c.Time); hasFiles {
			value, _ := expr.ParseJSON(stored.Data) // it has just been decoded
			v.noteFiles(value, c.Stream)
		}
	}
	return nil
}

// noteFiles is stricter than mentions, since other data can have digests too.
func (v *verifier) noteFiles(value any, stream string) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			v.noteFiles(item, stream)
		}
	case map[string]any:
		if value["digest"] != nil && value["type"] != nil && value["size"] != nil {
			if file, isFile := run.FileOf(value); isFile {
				v.users[file.Digest] = stream
			}
		}
		for _, member := range value {
			v.noteFiles(member, stream)
		}
	}
}

func (v *verifier) contents(ctx context.Context, dir string, progress eventlog.Progress) error {
	blobs, err := blob.Open(filepath.Join(dir, datadir.FilesFolder))
	if err != nil {
		return err
	}
	digests, err := blobs.Digests(ctx)
	report := func(digest, what string) {
		if user := v.users[digest]; user != "" {
			what += "; it belongs to " + user
		}
		v.DamagedFiles = append(v.DamagedFiles, fmt.Sprintf("%s/%s %s", datadir.FilesFolder, strings.TrimPrefix(digest, "sha256:"), what))
	}
	for ; v.Files < len(digests) && ctx.Err() == nil; v.Files++ {
		digest := digests[v.Files]
		switch content, err := blobs.Get(ctx, digest); {
		case err == nil:
			content.Close()
		case errors.Is(err, blob.ErrDamaged):
			report(digest, "does not match its digest")
		default:
			report(digest, "cannot be read: "+err.Error())
		}
		delete(v.users, digest)
		progress(int64(v.Files+1), int64(len(digests)))
	}
	for _, digest := range slices.Sorted(maps.Keys(v.users)) {
		report(digest, "is missing")
	}
	return errors.Join(err, ctx.Err())
}
