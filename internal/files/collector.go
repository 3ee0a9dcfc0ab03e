package files

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/journal"
)

const (
	// UploadLife is how long a content is kept for a commit that may yet use it.
	UploadLife = 24 * time.Hour
	// removedAtOnce bounds how long a sweep holds up the commits that bring files.
	removedAtOnce = 32
)

// ErrCollected refuses a commit that brings a content which is gone.
var ErrCollected = errors.New("a file's content was removed just before this commit could refer to it")

// A Collector removes the contents that nothing refers to. It stands between the engine
// and the log, so that no commit slips in between its last look and a removal.
type Collector struct {
	eventlog.Log
	blobs blob.Contents
	// Sweeping is held by a sweep, and shared by backups.
	Sweeping sync.RWMutex
	// gate is shared by the appends that bring contents. Those of other nodes are kept apart by [blob.Contents.Use].
	gate sync.RWMutex
	// postponed has the digests that the next sweep looks at too.
	postponed sync.Map
}

// NewCollector returns the log that every service must write through.
func NewCollector(log eventlog.Log, blobs blob.Contents) *Collector {
	return &Collector{Log: log, blobs: blobs}
}

// Mentions errs towards keeping: it finds whatever in a commit looks like the digest of a file.
func Mentions(c eventlog.Commit) (digests []string) {
	const member, digestBytes = `"digest":"`, len("sha256:") + 64
	find := func(data []byte) {
		for {
			i := bytes.Index(data, []byte(member+"sha256:"))
			if i < 0 {
				return
			}
			data = data[i+len(member):]
			digests = append(digests, string(data[:min(digestBytes, len(data))]))
		}
	}
	find(c.Summary)
	for _, event := range c.Events {
		find(event.Data)
	}
	slices.Sort(digests)
	return slices.Compact(digests)
}

// Append implements [eventlog.Log]. It fails with errCollected if a content that c brings is gone.
func (k *Collector) Append(ctx context.Context, c eventlog.Commit) error {
	needed, _ := ctx.Value(bringingKey{}).([]string)
	digests := needed
	if _, isRun := journal.RunOfStream(c.Stream); isFileStream(c.Stream) {
		needed = Mentions(c)
		digests = needed
	} else if isRun && c.Version == 1 { // a linked run takes over the files of another
		digests = Mentions(c)
	}
	if len(digests) == 0 {
		return k.Log.Append(ctx, c)
	}
	k.gate.RLock()
	defer k.gate.RUnlock()
	for _, digest := range digests {
		switch err := k.blobs.Use(ctx, digest, c); {
		case !errors.Is(err, fs.ErrNotExist):
			if err != nil {
				return err
			}
		case slices.Contains(needed, digest): // any other is plain data that looks like a file
			return ErrCollected
		}
	}
	return k.Log.Append(ctx, c)
}

func isFileStream(stream string) bool {
	kind, _, _ := strings.Cut(stream, "/")
	return kind == string(Storage) || kind == string(Context)
}

// SweepAll looks at every content.
func (k *Collector) SweepAll(ctx context.Context, progress eventlog.Progress) (removed int, _ error) {
	digests, err := k.blobs.Digests(ctx)
	if err != nil {
		return 0, err
	}
	return k.Sweep(ctx, digests, progress)
}

// Sweep removes those of the contents that nothing refers to or claims. It reads the log until it
// has found them all in use. During a backup or another sweep, or if it fails, it leaves them to the next.
func (k *Collector) Sweep(ctx context.Context, digests []string, progress eventlog.Progress) (removed int, err error) {
	for digest := range k.postponed.Range {
		k.postponed.Delete(digest)
		digests = append(digests, digest.(string))
	}
	s, since := sweep{Collector: k, unused: map[string]blob.Removal{}, progress: progress}, time.Now().Add(-UploadLife)
	for _, digest := range digests {
		if remove := k.blobs.Unclaimed(ctx, digest, since); remove != nil {
			s.unused[digest] = remove
		}
	}
	if len(s.unused) > 0 && k.Sweeping.TryLock() {
		defer k.Sweeping.Unlock()
		err = s.run(eventlog.AsOf(ctx, time.Now())) // another node may have just used what now has no claim
	}
	for digest := range s.unused {
		k.postponed.Store(digest, nil)
	}
	return s.removed, err
}

type sweep struct {
	*Collector
	// unused has the contents that are neither known to be in use nor dealt with.
	unused   map[string]blob.Removal
	progress eventlog.Progress
	// The log has been read up to read. The view of files is read as of began.
	read, began eventlog.Position
	removed     int
}

func (s *sweep) run(ctx context.Context) (err error) {
	if s.began, err = s.Sync(ctx); err != nil {
		return err
	}
	if err := cmp.Or(s.strikeUsedByFiles(ctx), s.strikeUsedByCommits(ctx)); err != nil {
		return err
	}
	for batch := range slices.Chunk(slices.Collect(maps.Keys(s.unused)), removedAtOnce) {
		if err := s.remove(ctx, batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *sweep) remove(ctx context.Context, digests []string) error {
	s.gate.Lock()
	defer s.gate.Unlock()
	if err := s.strikeUsedByCommits(ctx); err != nil {
		return err
	}
	for _, digest := range digests {
		if remove := s.unused[digest]; remove != nil {
			gone, err := remove()
			if err != nil {
				return err
			}
			if delete(s.unused, digest); gone {
				s.removed++
			}
		}
	}
	return nil
}

// strikeUsedByCommits reads on to the end of the log. A run's damaged commit keeps every content that it may refer to.
func (s *sweep) strikeUsedByCommits(ctx context.Context) error {
	var damaged eventlog.Position
	end, err := s.Sync(ctx)
	for err == nil && s.read < end && len(s.unused) > 0 {
		var commits []eventlog.Commit
		commits, err = eventlog.FollowPastDamage(ctx, s.Log, s.read, 1024)
		for _, c := range commits {
			if s.read = c.Position; c.Stream == "" || strings.HasPrefix(c.Stream, journal.RunStreamPrefix) ||
				c.Position > s.began && isFileStream(c.Stream) {
				if s.strike(Mentions(c)); c.Damaged {
					damaged = c.Position
				}
			}
		}
		s.progress(int64(min(s.read, end)), int64(end))
	}
	if err != nil || damaged == 0 {
		return err
	}
	suspects, err := s.blobs.Suspects(ctx, damaged)
	s.strike(suspects)
	return err
}

func (s *sweep) strike(digests []string) {
	for _, digest := range digests {
		delete(s.unused, digest)
	}
}

// strikeUsedByFiles looks at what files hold now: what they held before is not kept.
func (s *sweep) strikeUsedByFiles(ctx context.Context) (err error) {
	for _, kind := range []FileKind{Storage, Context} {
		files := journal.Records[FileInfo]{Journal: journal.Journal{Log: s.Log}, Kind: string(kind)}
		err = errors.Join(err, files.Scan(ctx, "", "", func(_ string, f *FileInfo) bool {
			delete(s.unused, f.Digest)
			return len(s.unused) > 0
		}))
	}
	return err
}
