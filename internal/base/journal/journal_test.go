package journal_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/workflow/fault"
)

func TestNoUpdateOfARecordIsLostOrDoubled(t *testing.T) {
	log, change := logtest.NewHostile(1, journal.RecordRows), journal.Change{Type: "counted"}
	counters := func() journal.Records[int] {
		return journal.Records[int]{Journal: journal.Journal{Log: log.Reopen()}, Kind: "counter"}
	}
	for range 3 { // the later rounds follow a deletion
		var writers sync.WaitGroup
		for range 40 {
			writers.Go(func() {
				if _, err := counters().Update(t.Context(), "a", change, func(n *int) (*int, error) { return new(*cmp.Or(n, new(0)) + 1), nil }); err != nil {
					t.Error(err)
				}
			})
		}
		writers.Wait()
		if n, err := counters().Get(t.Context(), "a"); err != nil || *n != 40 {
			t.Fatalf("got %d, %v", *n, err)
		}
		for _, want := range []bool{true, false} {
			if existed, err := counters().Delete(t.Context(), "a", change); err != nil || existed != want {
				t.Fatalf("existed is %t, %v", existed, err)
			}
		}
	}
}

func TestScanKeepsToItsPrefixAndCursor(t *testing.T) {
	records := journal.Records[int]{Journal: journal.Journal{Log: logtest.NewHostile(1, journal.RecordRows)}, Kind: "n"}
	for key := range strings.FieldsSeq("a b b/1 b/2 c") {
		if err := records.Put(t.Context(), key, journal.Change{Type: "put"}, 1); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range [][3]string{{"", "", "a b b/1 b/2 c"}, {"b", "", "b b/1 b/2"}, {"b/", "a", "b/1 b/2"}, {"b", "b", "b/1 b/2"}, {"b", "c", ""}} {
		var keys []string
		err := records.Scan(t.Context(), c[0], c[1], func(key string, _ *int) bool { keys = append(keys, key); return true })
		if got := strings.Join(keys, " "); err != nil || got != c[2] {
			t.Errorf("%q gave %q, %v", c, got, err)
		}
	}
}

func TestMergeEqualsSortingTheAdmittedRows(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		j := journal.Journal{Log: logtest.NewHostile(seed, func(c eventlog.Commit) []eventlog.Row { return []eventlog.Row{{View: "v", Key: c.Summary}} })}
		var want, got []byte
		for _, group := range []string{"", "a", "ab", "hidden", "z"} {
			for _, rank := range []byte{0, 1, 2, 3, 5, 8, 13, 254, 255} {
				if random.IntN(3) > 0 {
					continue
				}
				c := eventlog.Commit{Stream: fmt.Sprint(group, rank), Version: 1, Summary: append(journal.GroupKey(group, ""), rank)}
				if err := journal.Retry(func() error { return j.Append(t.Context(), c) }); err != nil {
					t.Fatal(err)
				}
				if group != "hidden" && !slices.Contains(want, rank) {
					want = append(want, rank)
				}
			}
		}
		m := journal.Merge{View: "v", RankBytes: 1, Prefixes: [][]byte{nil}, Descending: seed%2 == 0, Limit: 1 + random.IntN(4)}
		m.Admit = func(group []string) bool { return group[0] != "hidden" }
		if slices.Sort(want); m.Descending {
			slices.Reverse(want)
		}
		for more := true; more; {
			var page []journal.Ranked
			var err error
			if page, more, err = j.Merge(t.Context(), m); err != nil || more && len(page) != m.Limit {
				t.Fatalf("seed %d: %d rows, %v", seed, len(page), err)
			}
			for _, row := range page {
				got, m.After = append(got, row.Rank...), row.Rank
			}
		}
		if !bytes.Equal(got, want) {
			t.Errorf("seed %d: got %v, want %v", seed, got, want)
		}
	}
}

func TestARefusalKeepsItsCauseOutOfSight(t *testing.T) {
	for cause, code := range map[error]fault.Code{
		errors.New("disk full"): fault.Unavailable, context.Canceled: fault.Unavailable, eventlog.ErrUnknownOutcome: fault.Unavailable,
		eventlog.ErrTooLarge: fault.TooLarge, eventlog.ErrDamaged: fault.Internal, eventlog.ErrErased: fault.NotFound,
	} {
		err := journal.Refusal(fmt.Errorf("/srv/data: %w", cause))
		if !fault.Is(err, code) || !errors.Is(err, cause) || strings.Contains(err.Error(), "/srv") {
			t.Errorf("%v gave %#v", cause, err)
		}
	}
}
