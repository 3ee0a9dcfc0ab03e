package eventlog

import (
	"encoding/binary"
	"hash/crc32"
	"maps"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// Replace gives some commits of a stream, by version, other events, so that a later copy lacks the old ones.
// It is for wiping what readers are no longer shown: it tells no follower, no replica and no view.
func (s *Store) Replace(stream string, events map[uint64][]Event) error {
	return s.update(func(tx *bolt.Tx) error {
		commits := tx.Bucket(commitsBucket)
		h, err := readHead(tx.Bucket(headsBucket), stream)
		if err != nil || h.erased() || len(events) == 0 {
			return err
		}
		var sum uint32
		first := slices.Min(slices.Collect(maps.Keys(events)))
		for version := first; version <= h.version; version++ { // each checksum depends on the one before
			r, err := readVersion(commits, stream, h, version)
			if other, replaced := events[version]; replaced && err == nil {
				r.Events = other
				r.body, err = packBody(r.Commit)
			}
			if err != nil {
				return err
			}
			if version == first {
				sum = r.previousSum
			}
			key := numbers(uint64(r.Position))
			value := encodeRecord(key, r.Commit, sum, r.body)
			if err := commits.Put(key, value); err != nil {
				return err
			}
			sum = binary.BigEndian.Uint32(value[len(value)-crc32.Size:])
		}
		return nil
	})
}
