package blob

import (
	"context"
	"errors"
	"os"
	"time"

	"github.com/fermata/fermata/eventlog"
)

// adopt gives a written file its name, and claims it.
func (s *Store) adopt(path, digest string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return errors.Join(os.Chtimes(path, time.Now(), time.Now()), os.Rename(path, s.Path(digest)))
}

// Claim implements [Contents].
func (s *Store) Claim(_ context.Context, digest string) error { return s.stamp(digest, time.Now()) }

// Use implements [Contents].
func (s *Store) Use(_ context.Context, digest string, _ eventlog.Commit) error {
	return s.stamp(digest, time.Unix(0, 0))
}

// Settle ends the claim on a content. If that fails, the claim ends by its age.
func (s *Store) Settle(_ context.Context, digest string) { _ = s.stamp(digest, time.Unix(0, 0)) }

func (s *Store) stamp(digest string, at time.Time) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return os.Chtimes(s.Path(digest), at, at)
}

// Digests implements [Contents].
func (s *Store) Digests(context.Context) (digests []string, _ error) {
	entries, err := os.ReadDir(s.dir)
	for _, entry := range entries {
		if digest := "sha256:" + entry.Name(); digestPattern.MatchString(digest) {
			digests = append(digests, digest)
		}
	}
	return digests, err
}

// Unclaimed implements [Contents].
func (s *Store) Unclaimed(_ context.Context, digest string, since time.Time) Removal {
	unclaimed := func() bool {
		info, err := os.Stat(s.Path(digest))
		return err == nil && info.ModTime().Before(since)
	}
	if !unclaimed() {
		return nil
	}
	return func() (bool, error) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !unclaimed() {
			return false, nil
		}
		err := os.Remove(s.Path(digest))
		return err == nil, err
	}
}
