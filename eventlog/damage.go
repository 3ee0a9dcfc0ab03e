package eventlog

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	bolt "go.etcd.io/bbolt"
)

// A DamageError is how [Log.Follow] reports that the next commit cannot be read. It wraps [ErrDamaged].
type DamageError struct {
	// Commit is what the log's other tables say of it; see [Commit.Damaged].
	Commit Commit
	cause  error
}

func (e *DamageError) Error() string {
	return fmt.Sprintf("commit %d: %v", e.Commit.Position, e.cause)
}

func (e *DamageError) Unwrap() error { return e.cause }

// FollowPastDamage is [Log.Follow] for a reader that must go on: it gives a commit that is
// [Commit.Damaged] in place of one that cannot be read.
func FollowPastDamage(ctx context.Context, log Log, after Position, limit int) ([]Commit, error) {
	commits, err := log.Follow(ctx, after, limit)
	if damage, ok := errors.AsType[*DamageError](err); ok {
		return []Commit{damage.Commit}, nil
	}
	return commits, err
}

// damageAfter describes the commit after a position. It trusts none of that commit's own bytes.
func (s *Store) damageAfter(after Position, cause error) error {
	c := Commit{Position: after + 1, Damaged: true}
	_ = s.read(func(tx *bolt.Tx) error { // what cannot be read stays unknown
		c.Position = positionAfter(tx, after)
		return nil
	})
	number := func(b []byte, i int) uint64 { return binary.BigEndian.Uint64(b[8*i:]) }
	s.search(middleBucket, func(key, content []byte) bool {
		if Position(number(content, 0)) == c.Position {
			c.Origin, c.Version = Position(number(key, 0)), number(key, 1)
		}
		return c.Version > 0
	})
	s.search(headsBucket, func(key, content []byte) bool {
		switch origin := Position(number(content, 0)); {
		case Position(number(content, 1)) == c.Position:
			c.Origin, c.Version = origin, number(content, 2)
		case origin == c.Position:
			c.Origin, c.Version = origin, 1
		case origin == 0 || origin != c.Origin:
			return false
		}
		c.Stream = string(key)
		return true
	})
	return &DamageError{c, cause}
}

// search calls found for a table's sound entries, in short reads, until it returns true or a page is unreadable.
func (s *Store) search(table []byte, found func(key, content []byte) bool) {
	for from, err := []byte{}, error(nil); from != nil && err == nil; {
		err = s.read(func(tx *bolt.Tx) error {
			cursor := tx.Bucket(table).Cursor()
			k, v := cursor.Seek(from)
			for size := 0; k != nil && size < stretchBytes; k, v = cursor.Next() {
				if content, ok := unseal(k, v); ok && found(k, content) {
					from = nil
					return nil
				}
				size += len(k) + len(v)
			}
			if k != nil && bytes.Compare(k, from) <= 0 {
				return damaged("the order of table %s", table)
			}
			from = bytes.Clone(k)
			return nil
		})
	}
}
