package eventlog_test

import (
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/testkit/logtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func expect(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

func bySummary(c eventlog.Commit) []eventlog.Row {
	return []eventlog.Row{{View: "summaries", Key: []byte(c.Stream), Value: c.Summary}}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "log") }

func open(t testing.TB, path string) *eventlog.Store {
	t.Helper()
	store, err := eventlog.Open(path, bySummary)
	expect(t, err, nil)
	t.Cleanup(func() { store.Close() })
	return store
}

func commit(stream string, version uint64) eventlog.Commit {
	c := eventlog.Commit{Stream: stream, Version: version, Time: time.Now(), Summary: fmt.Append(nil, "version ", version)}
	rand.Read(c.ID[:])
	return c
}

// contents is all that a store serves.
type contents struct {
	commits []eventlog.Commit
	rows    map[string]string
}

func readAll(t *testing.T, store *eventlog.Store) (contents, error) {
	all := contents{rows: map[string]string{}}
	end, err := store.Sync(t.Context())
	for after := eventlog.Position(0); err == nil && after < end; {
		var page []eventlog.Commit
		page, err = store.Follow(t.Context(), after, 100)
		for _, c := range page {
			all.commits, after = append(all.commits, c), c.Position
		}
	}
	return all, errors.Join(err, store.View(t.Context(), "summaries", func(c eventlog.Cursor) error {
		for k, v := c.Seek(nil); k != nil; k, v = c.Next() {
			all.rows[string(k)] = string(v)
		}
		return nil
	}))
}

func TestStoreConforms(t *testing.T) {
	logtest.Conform(t, func(t *testing.T, index eventlog.Index) eventlog.Log {
		store, err := eventlog.Open(newPath(t), index)
		expect(t, err, nil)
		return store
	})
}

func TestReopen(t *testing.T) {
	path := newPath(t)
	first := open(t, path)
	for version := range uint64(3) {
		expect(t, first.Append(t.Context(), commit("run", version+1)), nil)
	}
	before, err := readAll(t, first)
	expect(t, errors.Join(err, first.Close()), nil)

	second := open(t, path)
	after, err := readAll(t, second)
	if err != nil || len(after.commits) != 3 || !reflect.DeepEqual(after, before) {
		t.Errorf("got %v and %v, want %v", after, err, before)
	}
	if second.ID() != first.ID() || second.ID() == open(t, newPath(t)).ID() {
		t.Error("an id does not name one file")
	}
	expect(t, second.Append(t.Context(), commit("run", 3)), eventlog.ErrConflict)
	expect(t, second.Append(t.Context(), commit("run", 4)), nil)
}

func TestSecondOpenIsRefused(t *testing.T) {
	path := newPath(t)
	store := open(t, path)
	_, err := eventlog.Open(path, nil)
	expect(t, err, eventlog.ErrInUse)
	expect(t, store.Append(t.Context(), commit("run", 1)), nil)
}

func TestCloseKeepsExactlyWhatWasAcknowledged(t *testing.T) {
	path := newPath(t)
	store := open(t, path)
	var acknowledged atomic.Int64
	var writers sync.WaitGroup
	for writer := range 32 {
		writers.Go(func() {
			for version := uint64(1); ; version++ {
				if err := store.Append(t.Context(), commit(fmt.Sprint(writer), version)); err != nil {
					if !errors.Is(err, eventlog.ErrClosed) {
						t.Error(err)
					}
					return
				}
				acknowledged.Add(1)
			}
		})
	}
	_, err := store.Follow(t.Context(), 300, 1)
	expect(t, errors.Join(err, store.Close()), nil)
	writers.Wait()
	all, err := readAll(t, open(t, path))
	if err != nil || int64(len(all.commits)) != acknowledged.Load() {
		t.Errorf("%d commits were acknowledged and %d kept: %v", acknowledged.Load(), len(all.commits), err)
	}
}

func TestAReadStopsAfterAFewMiB(t *testing.T) {
	store := open(t, newPath(t))
	for version := range uint64(8) {
		c := commit("run", version+1)
		c.Events = []eventlog.Event{{Data: make([]byte, 900<<10)}}
		expect(t, store.Append(t.Context(), c), nil)
	}
	loaded, _ := store.Load(t.Context(), "run", 0, 100)
	followed, _ := store.Follow(t.Context(), 0, 100)
	if len(loaded) != 5 || len(followed) != 5 {
		t.Errorf("Load gave %d commits and Follow %d, want 5", len(loaded), len(followed))
	}
}

// An operation is a cycle: two durable commits of 800 bytes on a new stream.
func BenchmarkCycle(b *testing.B) {
	for _, clients := range []int{1, 64} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			store := open(b, newPath(b))
			events := []eventlog.Event{{Type: "happened", Data: make([]byte, 800)}}
			rand.Read(events[0].Data)
			var started atomic.Int64
			var all sync.WaitGroup
			b.ResetTimer()
			for range clients {
				all.Go(func() {
					for n := started.Add(1); n <= int64(b.N); n = started.Add(1) {
						for version := range uint64(2) {
							c := commit(fmt.Sprintf("run/%032d", n), version+1)
							c.Events = events
							if err := store.Append(b.Context(), c); err != nil {
								b.Error(err)
							}
						}
					}
				})
			}
			all.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "cycles/s")
		})
	}
}
