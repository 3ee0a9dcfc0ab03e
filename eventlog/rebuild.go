package eventlog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// Progress hears how much of some long work is done.
type Progress func(done, total int64)

// streamsPerRebuild bounds the memory of one transaction.
const streamsPerRebuild = 4096

// HasViews reports whether the views are whole, and were built under the given layout number.
func (s *Store) HasViews(layout uint64) (has bool, err error) {
	err = s.read(func(tx *bolt.Tx) error {
		stored, ok := unseal(layoutKey, tx.Bucket(metaBucket).Get(layoutKey))
		has = ok && bytes.Equal(stored, numbers(layout))
		return nil
	})
	return has, err
}

// RebuildViews derives every view anew. layout names the [Index], for [Store.HasViews].
// Nothing else may use the store meanwhile. If it is cut short, the store has no views.
// It fails at a damaged stream, unless that is of one of the kinds that may do without their rows.
func (s *Store) RebuildViews(ctx context.Context, layout uint64, progress Progress, expendable ...string) error {
	var done, total int64
	err := s.update(func(tx *bolt.Tx) error {
		total = int64(tx.Bucket(headsBucket).Stats().KeyN)
		errs := []error{tx.Bucket(metaBucket).Delete(layoutKey)}
		for _, view := range viewNames(tx) {
			errs = append(errs, tx.DeleteBucket(viewBucket(view)))
		}
		return errors.Join(errs...)
	})
	for next := []byte{}; next != nil && err == nil; progress(done, total) {
		err = s.update(func(tx *bolt.Tx) error {
			heads := tx.Bucket(headsBucket).Cursor()
			var rows []Row
			stream, _ := heads.Seek(next)
			for n := 0; stream != nil && n < streamsPerRebuild; n++ {
				own, err := s.rowsOfStream(tx, string(stream))
				if kind, _, _ := bytes.Cut(stream, []byte("/")); err != nil &&
					(!errors.Is(err, ErrDamaged) || !slices.Contains(expendable, string(kind))) {
					return err
				}
				rows = append(rows, own...)
				stream, _ = heads.Next()
				done++
			}
			if next = bytes.Clone(stream); next == nil {
				if err := tx.Bucket(metaBucket).Put(layoutKey, seal(layoutKey, numbers(layout))); err != nil {
					return err
				}
			}
			slices.SortFunc(rows, func(a, b Row) int { return bytes.Compare(a.Key, b.Key) }) // bbolt is slow to insert out of order
			return errors.Join(ctx.Err(), replaceRows(tx, nil, rows))
		})
	}
	if err != nil {
		return fmt.Errorf("rebuild the views of %s: %w", s.db.Path(), err)
	}
	return nil
}

func (s *Store) update(f func(*bolt.Tx) error) error {
	return guard(func() error { return s.db.Update(f) })
}

func (s *Store) rowsOf(c Commit) []Row {
	if c.Tombstone {
		return nil
	}
	return s.index(c)
}

// rowsOfStream returns the rows of a stream's latest commit, and the lasting ones of those before it.
func (s *Store) rowsOfStream(tx *bolt.Tx, stream string) (rows []Row, _ error) {
	h, err := readHead(tx.Bucket(headsBucket), stream)
	if err != nil || h.erased() {
		return nil, err
	}
	for version := uint64(1); version <= h.version; version++ {
		r, err := readVersion(tx.Bucket(commitsBucket), stream, h, version)
		if err != nil {
			return nil, err
		}
		for _, row := range s.index(r.Commit) {
			if row.Lasting || version == h.version {
				rows = append(rows, row)
			}
		}
		if len(rows) == 0 { // the first commit gave no lasting row, so none does
			version = max(version, h.version-1)
		}
	}
	return rows, nil
}

func viewNames(tx *bolt.Tx) (views []string) {
	buckets := tx.Cursor()
	for name, _ := buckets.Seek([]byte(viewPrefix)); bytes.HasPrefix(name, []byte(viewPrefix)); name, _ = buckets.Next() {
		views = append(views, string(name[len(viewPrefix):]))
	}
	return views
}
