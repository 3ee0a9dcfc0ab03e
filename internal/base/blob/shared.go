package blob

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
)

// Kind starts the streams in which a [Shared] records its contents.
const Kind = "content"

// Objects is a store that all nodes of a cluster reach.
type Objects interface {
	PutObject(ctx context.Context, name string, content io.Reader) error
	// GetObject gives [fs.ErrNotExist] for a missing one.
	GetObject(ctx context.Context, name string, w io.Writer) error
	// DeleteObject also removes what a PutObject left that was cut off.
	DeleteObject(ctx context.Context, name string) error
	ListObjects(ctx context.Context) (whole, remains []string, _ error)
}

// Shared keeps [Contents] as objects with random names. A record in the log leads from a digest
// to its object, so one node's claim or use and another's removal race for that record's next version.
// The record names an object before its first byte is sent, so a removal takes unfinished ones too.
type Shared struct {
	spool   *Store
	objects Objects
	records journal.Records[record]
}

// A record's times are Unix milliseconds.
type record struct {
	// Object is empty until the first upload is whole.
	Object string `json:"object"`
	// Claims counts all claims and uses, and Claimed is the time of a claim that is open.
	Claims  int   `json:"claims,omitempty"`
	Claimed int64 `json:"claimed,omitempty"`
	// Uploads has the objects that are on their way, and when each began.
	Uploads map[string]int64 `json:"uploads,omitempty"`
	// Uses has the commits that may be on their way.
	Uses []use `json:"uses,omitempty"`
}

type use struct {
	Stream  string `json:"stream"`
	Version uint64 `json:"version"`
	At      int64  `json:"at"`
}

func (r *record) stored() bool { return r != nil && r.Object != "" }

func (r *record) claim() { r.Claims, r.Claimed = r.Claims+1, time.Now().UnixMilli() }

// objects names all that the record keeps.
func (r *record) objects() []string {
	names := slices.Collect(maps.Keys(r.Uploads))
	if r.stored() {
		names = append(names, r.Object)
	}
	return names
}

const storedEvent = "content.stored"

// NewShared uses spool only for contents on their way.
func NewShared(spool *Store, objects Objects, log journal.Journal) *Shared {
	return &Shared{spool, objects, journal.Records[record]{Journal: log, Kind: Kind}}
}

// Scratch implements [Contents].
func (s *Shared) Scratch() (string, error) { return s.spool.Scratch() }

// Put implements [Contents]. A content that is there already gets the new object, which mends a lost or damaged one.
func (s *Shared) Put(ctx context.Context, content io.Reader) (digest string, size int64, err error) {
	f, err := os.CreateTemp(s.spool.incoming(), "")
	if err != nil {
		return "", 0, err
	}
	defer tempFile{f}.Close()
	if digest, size, err = Digest(io.TeeReader(content, f)); err != nil { // first, since the sender may be slow
		return "", 0, err
	}
	const tries = 3
	err = errOvertaken
	for i := 0; i < tries && errors.Is(err, errOvertaken); i++ {
		err = s.upload(ctx, digest, io.NewSectionReader(f, 0, size))
	}
	return digest, size, err
}

var errOvertaken = errors.New("a content was removed while it was being stored again")

func (s *Shared) upload(ctx context.Context, digest string, content io.Reader) error {
	var replaced string
	object := rand.Text()
	_, err := s.records.Update(ctx, digest, journal.Change{Type: "content.begun"}, func(r *record) (*record, error) {
		if r = cmp.Or(r, &record{}); r.Uploads == nil {
			r.Uploads = map[string]int64{}
		}
		r.Uploads[object] = time.Now().UnixMilli()
		return r, nil
	})
	if err != nil {
		return err
	}
	if err = s.objects.PutObject(ctx, object, content); err == nil {
		_, err = s.records.Update(ctx, digest, journal.Change{Type: storedEvent}, func(r *record) (*record, error) {
			if r == nil || r.Uploads[object] == 0 {
				return nil, errOvertaken
			}
			delete(r.Uploads, object)
			replaced, r.Object = r.Object, object
			r.claim()
			return r, nil
		})
	}
	// What is not deleted here is a stray, and goes later.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyTime)
	defer cancel()
	if err != nil {
		_ = s.abandon(ctx, digest, object)
	} else if replaced != "" {
		_ = s.objects.DeleteObject(ctx, replaced)
	}
	return err
}

// tidyTime bounds the cleaning up after an upload.
const tidyTime = 5 * time.Second

// A tempFile is removed when it is closed.
type tempFile struct{ *os.File }

func (f tempFile) Close() error { return errors.Join(f.File.Close(), os.Remove(f.Name())) }

// Get implements [Contents].
func (s *Shared) Get(ctx context.Context, digest string) (io.ReadSeekCloser, error) {
	f, err := os.CreateTemp(s.spool.incoming(), "")
	if err != nil {
		return nil, err
	}
	if err = s.fetch(ctx, digest, f); err == nil {
		_, err = checked(f, digest)
	}
	if err != nil {
		_ = tempFile{f}.Close() // it may be closed already
		return nil, err
	}
	return tempFile{f}, nil
}

// OnDisk implements [Contents].
func (s *Shared) OnDisk(ctx context.Context, digest, scratch string) (string, error) {
	f, err := os.Create(filepath.Join(scratch, rand.Text()))
	if err != nil {
		return "", err
	}
	return f.Name(), errors.Join(s.fetch(ctx, digest, f), f.Close())
}

// fetch fills f and rewinds it. It tries again if the object was replaced meanwhile.
func (s *Shared) fetch(ctx context.Context, digest string, f *os.File) error {
	failure := fs.ErrNotExist
	for tried := ""; ; ctx = eventlog.AsOf(ctx, time.Now()) {
		r, err := s.records.Get(ctx, digest)
		if !r.stored() || err != nil || r.Object == tried {
			return cmp.Or(err, failure)
		}
		tried, failure = r.Object, cmp.Or(f.Truncate(0), s.objects.GetObject(ctx, r.Object, io.NewOffsetWriter(f, 0)))
		if failure == nil {
			return nil
		}
	}
}

// Claim implements [Contents].
func (s *Shared) Claim(ctx context.Context, digest string) error {
	_, err := s.records.Update(ctx, digest, journal.Change{Type: "content.claimed"}, func(r *record) (*record, error) {
		if !r.stored() {
			return nil, fs.ErrNotExist
		}
		r.claim()
		return r, nil
	})
	return err
}

// Use implements [Contents].
func (s *Shared) Use(ctx context.Context, digest string, c eventlog.Commit) error {
	_, err := s.records.Update(ctx, digest, journal.Change{Type: "content.used"}, func(r *record) (*record, error) {
		if !r.stored() {
			return nil, fs.ErrNotExist
		}
		r.Uses = slices.DeleteFunc(r.Uses, func(u use) bool {
			return u.Stream == c.Stream && u.Version == c.Version || !s.underWay(ctx, u)
		})
		r.Claims, r.Claimed, r.Uses = r.Claims+1, 0, append(r.Uses, use{c.Stream, c.Version, time.Now().UnixMilli()})
		return r, nil
	})
	return err
}

// underWay is false once the log has the commit or a rival of it, or its node must long have given up.
func (s *Shared) underWay(ctx context.Context, u use) bool {
	const givenUpAfter = 24 * time.Hour
	commits, err := s.records.Log.Load(ctx, u.Stream, u.Version-1, 1)
	return len(commits) == 0 && !errors.Is(err, eventlog.ErrErased) && time.Since(time.UnixMilli(u.At)) < givenUpAfter
}

// Digests implements [Contents].
func (s *Shared) Digests(ctx context.Context) (digests []string, err error) {
	err = s.records.Scan(ctx, "", "", func(digest string, _ *record) bool {
		digests = append(digests, digest)
		return true
	})
	return digests, err
}

// Unclaimed implements [Contents].
func (s *Shared) Unclaimed(ctx context.Context, digest string, since time.Time) Removal {
	seen, err := s.records.Get(ctx, digest)
	if seen == nil || err != nil || seen.Claimed >= since.UnixMilli() ||
		slices.ContainsFunc(seen.Uses, func(u use) bool { return s.underWay(ctx, u) }) {
		return nil
	}
	return func() (bool, error) {
		var objects []string
		left, err := s.records.Update(ctx, digest, journal.Change{Type: "content.removed"}, func(r *record) (*record, error) {
			if objects = nil; r != nil && r.Object == seen.Object && r.Claims == seen.Claims {
				objects = r.objects()
				return nil, nil
			}
			return r, nil
		})
		if left != nil || err != nil {
			return false, err
		}
		return true, s.delete(ctx, objects)
	}
}

// Share stores one of a folder's contents as an object, and returns the commit that gives it to a new cluster.
func (s *Store) Share(ctx context.Context, digest string, objects Objects) (eventlog.Commit, error) {
	r := record{Object: rand.Text()}
	c := eventlog.Commit{
		Stream:  Kind + "/" + digest,
		Version: 1,
		Time:    journal.Now(),
		Events:  []eventlog.Event{{Type: storedEvent, Data: []byte("{}")}},
	}
	rand.Read(c.ID[:])
	content, err := s.Get(ctx, digest)
	if err != nil {
		return c, err
	}
	defer content.Close()
	if info, err := os.Stat(s.Path(digest)); err == nil {
		r.Claimed = info.ModTime().UnixMilli()
	}
	c.Summary, err = json.Marshal(r)
	return c, cmp.Or(err, objects.PutObject(ctx, r.Object, content))
}
