// Package blob keeps the contents of files beside the log, named by their digests.
package blob

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"
	"time"

	"github.com/fermata/fermata/eventlog"
)

// ErrDamaged means that a file no longer has the content that its name promises.
var ErrDamaged = errors.New("the stored file does not match its digest")

var digestPattern = regexp.MustCompile(`^sha256:([0-9a-f]{64})$`)

// Contents is where an engine keeps them: a [Store], or in a cluster a [Shared]. It is safe for concurrent use.
type Contents interface {
	// Put returns once the content is durable, and claims it for a commit to come. If reading it fails, nothing is stored.
	Put(ctx context.Context, content io.Reader) (digest string, size int64, err error)
	// Get opens a content, after checking all of it against its digest.
	Get(ctx context.Context, digest string) (io.ReadSeekCloser, error)
	// Claim renews the claim that Put makes. The error for a missing content is [fs.ErrNotExist].
	Claim(ctx context.Context, digest string) error
	// Use ends the claim on a content, just before c is appended with a reference to it. Other nodes then
	// leave the content alone until they can see whether c was written. The error for a missing one is [fs.ErrNotExist].
	Use(ctx context.Context, digest string, c eventlog.Commit) error
	Digests(ctx context.Context) ([]string, error)
	// Suspects returns the contents that a damaged commit may refer to: those that
	// were stored when it, or a later one, was first asked about.
	Suspects(ctx context.Context, damaged eventlog.Position) ([]string, error)
	// Unclaimed returns nil unless a content is there and has had no claim since a time.
	Unclaimed(ctx context.Context, digest string, since time.Time) Removal
	// OnDisk returns the path of a content, which it may first copy into a [Store.Scratch] folder.
	OnDisk(ctx context.Context, digest, scratch string) (string, error)
	Scratch() (string, error)
}

// A Removal deletes a content, unless it has been claimed meanwhile.
type Removal func() (removed bool, _ error)

// A Store is a folder of [Contents].
//
// A content's modification time is when it was last claimed for a commit to come.
type Store struct {
	dir string
	// mu orders claims and removals.
	mu sync.Mutex
}

// Open prepares the folder, and drops the uploads that a crash cut short.
func Open(dir string) (*Store, error) {
	s := &Store{dir: dir}
	if err := os.RemoveAll(s.incoming()); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(s.incoming(), 0o700); err != nil {
		return nil, err
	}
	return s, SyncFolder(filepath.Dir(dir))
}

func (s *Store) incoming() string { return filepath.Join(s.dir, "incoming") }

// Path returns where a content is kept, or for what is no digest "", which names no file.
func (s *Store) Path(digest string) string {
	name := digestPattern.FindStringSubmatch(digest)
	if name == nil {
		return ""
	}
	return filepath.Join(s.dir, name[1])
}

// Scratch makes a folder that the next Open removes, if the caller has not.
func (s *Store) Scratch() (string, error) { return os.MkdirTemp(s.incoming(), "") }

// Digest names a content.
func Digest(content io.Reader) (digest string, size int64, err error) {
	hash := sha256.New()
	size, err = io.Copy(hash, content)
	return fmt.Sprintf("sha256:%x", hash.Sum(nil)), size, err
}

// OnDisk implements [Contents].
func (s *Store) OnDisk(_ context.Context, digest, _ string) (string, error) {
	return s.Path(digest), nil
}

// Put implements [Contents].
func (s *Store) Put(_ context.Context, content io.Reader) (digest string, size int64, err error) {
	f, err := os.CreateTemp(s.incoming(), "")
	if err != nil {
		return "", 0, err
	}
	defer os.Remove(f.Name())
	if digest, size, err = Digest(io.TeeReader(content, f)); err == nil {
		err = f.Sync()
	}
	if err := errors.Join(err, f.Close()); err != nil {
		return "", 0, err
	}
	if err := s.adopt(f.Name(), digest); err != nil {
		return "", 0, err
	}
	return digest, size, SyncFolder(s.dir)
}

// Get implements [Contents].
func (s *Store) Get(_ context.Context, digest string) (io.ReadSeekCloser, error) {
	f, err := os.Open(s.Path(digest))
	if err != nil {
		return nil, err
	}
	return checked(f, digest)
}

// checked closes a file that does not hold the content.
func checked(f *os.File, digest string) (io.ReadSeekCloser, error) {
	found, _, err := Digest(f)
	if err == nil && found != digest {
		err = fmt.Errorf("%w: %s", ErrDamaged, f.Name())
	}
	if err == nil {
		_, err = f.Seek(0, io.SeekStart)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// SyncFolder makes the names in a folder durable.
func SyncFolder(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a folder
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
