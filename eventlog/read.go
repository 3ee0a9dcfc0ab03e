package eventlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// maxPageBytes is the content after which Load and Follow stop early.
const maxPageBytes = 4 << 20

// A page collects the result of one read.
type page struct {
	commits []Commit
	bytes   int
}

func (p *page) add(c Commit) {
	p.commits = append(p.commits, c)
	p.bytes += c.size()
}

func (p *page) hasRoom(limit int) bool { return len(p.commits) < limit && p.bytes < maxPageBytes }

// Load implements [Log].
func (s *Store) Load(ctx context.Context, stream string, after uint64, limit int) ([]Commit, error) {
	durable, err := s.Sync(ctx)
	if err != nil {
		return nil, err
	}
	var p page
	var h head
	err = s.read(func(tx *bolt.Tx) (err error) {
		if h, err = readHead(tx.Bucket(headsBucket), stream); err != nil || h.erased() || h.version <= after {
			return err
		}
		commits := tx.Bucket(commitsBucket)
		var sum uint32
		for version := after + 1; version <= h.version && p.hasRoom(limit); version++ {
			r, err := readVersion(commits, stream, h, version)
			if err != nil || r.Position > durable {
				return err
			}
			if len(p.commits) > 0 && r.previousSum != sum {
				return fmt.Errorf("%w: version %d of stream %q does not follow from the one before", ErrDamaged, version, stream)
			}
			sum = r.sum
			p.add(r.Commit)
		}
		return nil
	})
	if err == nil && h.erased() {
		err = cmp.Or(s.waitPast(ctx, h.latest-1), ErrErased)
	}
	if err != nil {
		return nil, err
	}
	return p.commits, nil
}

// Follow implements [Log]. It returns the sound commits before a damaged one,
// and a [DamageError] when that one is next.
func (s *Store) Follow(ctx context.Context, after Position, limit int) ([]Commit, error) {
	if err := s.waitPast(ctx, after); err != nil {
		return nil, err
	}
	durable, err := s.Sync(ctx)
	if err != nil {
		return nil, err
	}
	var p page
	err = s.read(func(tx *bolt.Tx) error {
		cursor := tx.Bucket(commitsBucket).Cursor()
		for k, v := cursor.Seek(numbers(uint64(after) + 1)); after < durable && p.hasRoom(limit); k, v = cursor.Next() {
			r, err := decodeRecord(k, v)
			if err == nil && r.Position != after+1 && r.Position != positionAfter(tx, after) {
				err = fmt.Errorf("%w: it is missing", ErrDamaged)
			}
			if err != nil {
				return err
			}
			after = r.Position
			p.add(r.Commit)
		}
		return nil
	})
	if len(p.commits) == 0 {
		if errors.Is(err, ErrDamaged) {
			err = s.damageAfter(after, err)
		}
		return nil, err
	}
	// A gap can lead past the mark, when a tombstone that is being synced has made it.
	if err := s.waitPast(ctx, after-1); err != nil {
		return nil, err
	}
	return p.commits, nil
}

func (s *Store) read(f func(*bolt.Tx) error) error {
	tx, err := s.snapshot()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails only on a finished transaction
	return guard(func() error { return f(tx) })
}

func (s *Store) snapshot() (*bolt.Tx, error) {
	tx, err := s.db.Begin(false)
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return nil, ErrClosed
	}
	return tx, err
}
