package eventlog_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"reflect"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/fermata/fermata/eventlog"
)

func TestAFollowerLearnsWhoseCommitIsDamagedAndGoesOn(t *testing.T) {
	path, sound := filled(t, 4)
	want := sound.commits
	db, err := bolt.Open(path, 0o600, nil)
	expect(t, err, nil)
	for n, i := range []int{0, 5, 6, 11} { // a first commit, two middle ones, and the log's last
		expect(t, db.Update(func(tx *bolt.Tx) error {
			commits, key := tx.Bucket([]byte("commits")), binary.BigEndian.AppendUint64(nil, uint64(want[i].Position))
			if n%2 == 1 {
				return commits.Delete(key)
			}
			return commits.Put(key, bytes.Repeat([]byte{1}, 60))
		}), nil)
		want[i] = eventlog.Commit{Stream: want[i].Stream, Version: want[i].Version, Position: want[i].Position, Origin: want[i].Origin, Damaged: true}
	}
	expect(t, db.Close(), nil)

	store := open(t, path)
	for i := range want {
		page, err := eventlog.FollowPastDamage(t.Context(), store, want[i].Position-1, 1)
		if expect(t, err, nil); !reflect.DeepEqual(page, want[i:i+1]) {
			t.Errorf("got %+v, want %+v", page, want[i])
		}
		if _, err := store.Follow(t.Context(), want[i].Position-1, 1); errors.Is(err, eventlog.ErrDamaged) != want[i].Damaged {
			t.Errorf("commit %d: %v", want[i].Position, err)
		}
	}
}
