package eventlog_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/fermata/fermata/eventlog"
)

// filled returns a closed log of streams "0", "1"… with three commits each.
func filled(t *testing.T, streams int) (path string, all contents) {
	path = newPath(t)
	store := open(t, path)
	var writers sync.WaitGroup
	for version := range uint64(3) {
		for stream := range streams {
			writers.Go(func() {
				if err := store.Append(t.Context(), commit(fmt.Sprint(stream), version+1)); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
	}
	all, err := readAll(t, store)
	expect(t, errors.Join(err, store.Close()), nil)
	return path, all
}

// alterFirst adds one to the first byte of a bucket's first value.
func alterFirst(t *testing.T, path, bucket string) {
	db, err := bolt.Open(path, 0o600, nil)
	expect(t, err, nil)
	defer db.Close()
	expect(t, db.Update(func(tx *bolt.Tx) error {
		k, v := tx.Bucket([]byte(bucket)).Cursor().First()
		return tx.Bucket([]byte(bucket)).Put(k, append([]byte{v[0] + 1}, v[1:]...))
	}), nil)
}

func TestADamagedValueIsNeverServed(t *testing.T) {
	for _, bucket := range []string{"commits", "heads", "middle", "view/summaries"} {
		t.Run(bucket, func(t *testing.T) {
			path, _ := filled(t, 1)
			alterFirst(t, path, bucket)
			store := open(t, path)
			_, err := readAll(t, store)
			if bucket == "heads" || bucket == "middle" {
				_, err = store.Load(t.Context(), "0", 0, 10)
			}
			expect(t, err, eventlog.ErrDamaged)
		})
	}
}

func TestADamagedStreamDoesNotFailItsNeighbours(t *testing.T) {
	path, _ := filled(t, 30)
	alterFirst(t, path, "heads")
	store := open(t, path)
	var writers sync.WaitGroup
	for stream := range 30 {
		writers.Go(func() {
			err := store.Append(t.Context(), commit(fmt.Sprint(stream), 4))
			if stream == 0 && !errors.Is(err, eventlog.ErrDamaged) || stream > 0 && err != nil {
				t.Errorf("stream %d: %v", stream, err)
			}
		})
	}
	writers.Wait()
}

func TestALostPageGivesAnErrorOrTheTruth(t *testing.T) {
	const pageSize = 8 << 10
	path, want := filled(t, 200)
	sound, err := os.ReadFile(path)
	expect(t, err, nil)
	sound = sound[:(len(bytes.TrimRight(sound, "\x00"))/pageSize+1)*pageSize]
	noticed := 0
	for at := 2 * pageSize; at < len(sound); at += pageSize { // bbolt checks the first two itself
		damaged := bytes.Clone(sound)
		clear(damaged[at : at+pageSize])
		path := newPath(t)
		expect(t, os.WriteFile(path, damaged, 0o600), nil)
		var got contents
		store, err := eventlog.Open(path, bySummary)
		if err == nil {
			got, err = readAll(t, store)
			store.Close()
		}
		if errors.Is(err, eventlog.ErrDamaged) {
			noticed++
		} else if err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("page %d: %d commits, %d rows and %v", at/pageSize, len(got.commits), len(got.rows), err)
		}
	}
	if noticed == 0 {
		t.Error("no page mattered")
	}
}

func TestACutFileIsRefused(t *testing.T) {
	path, _ := filled(t, 200)
	sound, err := os.ReadFile(path)
	expect(t, err, nil)
	for _, size := range []int{100, 5000, 8 << 10, 16 << 10, 40 << 10, len(bytes.TrimRight(sound, "\x00")) - 1} {
		path := newPath(t)
		expect(t, os.WriteFile(path, sound[:size], 0o600), nil)
		if _, err := eventlog.Open(path, nil); !errors.Is(err, eventlog.ErrDamaged) {
			t.Errorf("cut to %d bytes: %v", size, err)
		}
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	path, _ := filled(t, 1)
	alterFirst(t, path, "meta")
	if _, err := eventlog.Open(path, nil); err == nil || !strings.Contains(err.Error(), "has format 3") {
		t.Errorf("got %v", err)
	}
}
