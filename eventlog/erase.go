package eventlog

import (
	"encoding/binary"
	"errors"

	bolt "go.etcd.io/bbolt"
)

// positions returns where a stream's commits are.
func (h head) positions(tx *bolt.Tx, stream string) (all []Position, _ error) {
	for version := uint64(1); version <= h.version; version++ {
		key := h.locate(tx, version)
		if len(key) != 8 {
			return nil, damaged("the place of version %d of stream %q", version, stream)
		}
		all = append(all, Position(binary.BigEndian.Uint64(key)))
	}
	return all, nil
}

// erase deletes a stream's commits, and returns where they were. It does not
// decode those before the latest, so damage to them cannot keep a stream from being erased.
func erase(tx *bolt.Tx, stream string, h head) ([]Position, error) {
	commits, middle := tx.Bucket(commitsBucket), tx.Bucket(middleBucket)
	erased, err := h.positions(tx, stream)
	for i := 0; i < len(erased) && err == nil; i++ {
		position, version := uint64(erased[i]), uint64(i+1)
		err = errors.Join(
			commits.Delete(numbers(position)),
			middle.Delete(numbers(uint64(h.origin), version)),
			addGap(tx, position, position),
		)
	}
	return erased, err
}

// addGap records positions that hold no commit, so that they are not taken for lost ones. Gaps that meet become one.
func addGap(tx *bolt.Tx, first, last uint64) error {
	gaps := tx.Bucket(gapsBucket)
	gaps.FillPercent = nearlyOrdered
	if from, to := gapAt(tx, first-1); to > 0 {
		first = from
		if err := gaps.Delete(numbers(to)); err != nil {
			return err
		}
	}
	if _, to := gapAt(tx, last+1); to > 0 {
		last = to
	}
	key := numbers(last)
	return gaps.Put(key, seal(key, numbers(first)))
}

// gapAt returns the gap around a position, or zeros if it lies in none.
func gapAt(tx *bolt.Tx, position uint64) (first, last uint64) {
	k, v := tx.Bucket(gapsBucket).Cursor().Seek(numbers(position))
	if v, ok := unseal(k, v); ok && len(k) == 8 && len(v) == 8 && binary.BigEndian.Uint64(v) <= position {
		return binary.BigEndian.Uint64(v), binary.BigEndian.Uint64(k)
	}
	return 0, 0
}

// positionAfter returns where the next commit must be.
func positionAfter(tx *bolt.Tx, after Position) Position {
	_, last := gapAt(tx, uint64(after)+1)
	return max(after, Position(last)) + 1
}
