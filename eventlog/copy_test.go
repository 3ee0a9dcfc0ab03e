package eventlog_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/fermata/fermata/eventlog"
)

func bulky(stream string, version uint64, bytes int) eventlog.Commit {
	c := commit(stream, version)
	c.Events = []eventlog.Event{{Type: fmt.Sprint("type", version), Data: make([]byte, bytes)}}
	_, _ = rand.NewChaCha8([32]byte{}).Read(c.Events[0].Data) // it never fails
	return c
}

// A read that is open keeps freed pages from being used again, and the file's map from growing.
func TestAppendsDuringACopyGrowTheFileInProportion(t *testing.T) {
	store, appended := open(t, newPath(t)), 0
	for i := range 10 {
		expect(t, store.Append(t.Context(), bulky(fmt.Sprint("large", i), 1, 500<<10)), nil)
	}
	before, err := store.Size()
	expect(t, err, nil)
	expect(t, store.CopyTo(t.Context(), newPath(t), func(int64, int64) {
		for range 20 {
			appended++
			expect(t, store.Append(t.Context(), commit("small", uint64(appended))), nil)
		}
	}), nil)
	after, err := store.Size()
	expect(t, err, nil)
	if appended < 100 || after-before > 2<<20 {
		t.Errorf("%d small appends grew the file by %d KiB", appended, (after-before)>>10)
	}
}

func TestACopyIsTheLogAtOneMomentWhateverHappensMeanwhile(t *testing.T) {
	for seed := range uint64(6) {
		store, random := open(t, newPath(t)), rand.New(rand.NewPCG(seed, 0))
		write := func(c eventlog.Commit) error { return store.Append(t.Context(), c) }
		if seed%2 == 1 {
			expect(t, store.BecomeReplica("elsewhere"), nil)
			var position eventlog.Position
			write = func(c eventlog.Commit) error {
				data, _, err := store.Offer(c)
				position += eventlog.Position(1 + random.IntN(2))
				_, failure := store.Apply([]eventlog.Message{{Position: position, Data: data}})
				return errors.Join(err, failure)
			}
		}
		var names, versions [8]uint64
		change := func(times int) {
			for range times {
				i := random.IntN(len(names))
				versions[i]++
				c := bulky(fmt.Sprint("run/", i, "-", names[i]), versions[i], random.IntN(200<<10))
				if versions[i] > 1 && random.IntN(4) == 0 {
					c.Summary, c.Events, c.Tombstone = nil, nil, true
					names[i], versions[i] = names[i]+1, 0
				}
				expect(t, write(c), nil)
			}
		}
		change(50)
		path, steps := newPath(t), 0
		var want contents // as it was at the last read
		expect(t, store.CopyTo(t.Context(), path, func(done, total int64) {
			if steps++; done < total {
				want, _ = readAll(t, store)
				change(5)
			}
		}), nil)
		copied := open(t, path)
		expect(t, errors.Join(copied.RebuildViews(t.Context(), 1, unwatched), damageOf(t, copied)), nil)
		got, err := readAll(t, copied)
		if expect(t, err, nil); !reflect.DeepEqual(got, want) {
			t.Errorf("seed %d: after %d steps the copy has %d commits and %d rows, want %d and %d",
				seed, steps, len(got.commits), len(got.rows), len(want.commits), len(want.rows))
		}
	}
}
