package logtest

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fermata/fermata/eventlog"
)

// Conform tests the contract of [eventlog.Log]. open returns a new, empty log,
// which Conform closes.
func Conform(t *testing.T, open func(*testing.T, eventlog.Index) eventlog.Log) {
	for name, test := range map[string]func(subject){
		"commits read back as written":      subject.readsBack,
		"only the next version is taken":    subject.takesOnlyTheNext,
		"one racer wins each version":       subject.hasOneWinner,
		"bad commits are refused":           subject.refusesBadCommits,
		"the largest commits are kept":      subject.keepsLargeCommits,
		"a tombstone erases its stream":     subject.erases,
		"follow waits":                      subject.followWaits,
		"a closed log refuses everything":   subject.closes,
		"a cursor walks both ways":          subject.walksBothWays,
		"a lasting row outlives its commit": subject.keepsLastingRows,
		"views equal a replay":              subject.viewsEqualReplay,
	} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
			defer cancel()
			s := subject{t, ctx, open(t, rowPerWord)}
			defer s.log.Close()
			test(s)
		})
	}
}

// A subject is one log under one test.
type subject struct {
	*testing.T
	ctx context.Context
	log eventlog.Log
}

func newCommit(stream string, version uint64, summary string) eventlog.Commit {
	c := eventlog.Commit{Stream: stream, Version: version, Time: time.Now(), Summary: []byte(summary)}
	rand.Read(c.ID[:])
	return c
}

func (s subject) expect(err, want error) {
	s.Helper()
	if !errors.Is(err, want) {
		s.Fatalf("got %v, want %v", err, want)
	}
}

func (s subject) equal(got, want any) {
	s.Helper()
	if !reflect.DeepEqual(got, want) {
		s.Fatalf("-want +got:\n%.4000s", cmp.Diff(want, got, cmp.Exporter(func(reflect.Type) bool { return true })))
	}
}

func (s subject) append(c eventlog.Commit) {
	s.Helper()
	s.expect(Append(s.ctx, s.log, c), nil)
}

func (s subject) load(stream string) []eventlog.Commit {
	s.Helper()
	commits, err := loadAll(s.ctx, s.log, stream)
	s.expect(err, nil)
	return commits
}

// followAll reads the whole log, and checks the pages' size and order.
func (s subject) followAll(limit int) (all []eventlog.Commit) {
	s.Helper()
	end, err := s.log.Sync(s.ctx)
	s.expect(err, nil)
	for after := eventlog.Position(0); after < end; {
		page, err := s.log.Follow(s.ctx, after, limit)
		if err != nil || len(page) == 0 || len(page) > limit {
			s.Fatalf("Follow with limit %d gave %d commits and %v", limit, len(page), err)
		}
		for _, c := range page {
			if c.Position <= after {
				s.Fatalf("position %d follows %d", c.Position, after)
			}
			after = c.Position
		}
		all = append(all, page...)
	}
	return all
}

func (s subject) readsBack() {
	streams := []string{"run", "run/é"} // one name begins the other
	var want []eventlog.Commit
	for i := range 10 {
		c := newCommit(streams[i%2], uint64(i/2+1), fmt.Sprint("step", i))
		c.Time = time.Date(1965+10*i, 1, 2, 3, 4, 5, 6_700_000, time.FixedZone("", 14*3600))
		c.Events = []eventlog.Event{{Type: "full", Data: []byte{0, 255, byte(i)}}, {Type: "empty"}}
		s.append(c)
		c.Time = c.Time.Truncate(time.Millisecond).UTC()
		want = append(want, clone(c))
		clear(c.Events[0].Data) // the log keeps nothing of the caller's
	}
	got := s.followAll(3)
	s.equal(len(got), len(want))
	for i := range want {
		want[i].Position, want[i].Origin = got[i].Position, got[i%2].Position
	}
	s.equal(got, want)
	s.equal(s.load("run"), []eventlog.Commit{want[0], want[2], want[4], want[6], want[8]})
	page, err := s.log.Load(s.ctx, "run", 2, 1)
	s.expect(err, nil)
	s.equal(page, want[4:5])
	s.equal(len(s.load("ru")), 0)
}

func (s subject) takesOnlyTheNext() {
	var written []eventlog.Commit
	for version := range uint64(4) {
		written = append(written, newCommit("run", version+1, ""))
		s.append(written[version])
	}
	for _, version := range []uint64{0, 1, 2, 4, 6} {
		s.expect(Append(s.ctx, s.log, newCommit("run", version, "")), eventlog.ErrConflict)
	}
	s.expect(Append(s.ctx, s.log, newCommit("new", 2, "")), eventlog.ErrConflict)
	for _, c := range written {
		s.append(c)
	}
	s.equal(len(s.followAll(10)), len(written))
}

func (s subject) hasOneWinner() {
	const streams, racers, versions = 4, 8, 10
	var winners sync.Map // ID → true
	var all sync.WaitGroup
	for i := range streams * racers {
		all.Go(func() {
			for version := range uint64(versions) {
				c := newCommit(fmt.Sprint(i%streams), version+1, "")
				if err := Append(s.ctx, s.log, c); err == nil {
					winners.Store(c.ID, true)
				} else if !errors.Is(err, eventlog.ErrConflict) {
					s.Error(err)
				}
			}
		})
	}
	all.Wait()
	commits := s.followAll(100)
	s.equal(len(commits), streams*versions)
	for _, c := range commits {
		if _, won := winners.LoadAndDelete(c.ID); !won {
			s.Errorf("version %d of %s was written, and its writer was told otherwise", c.Version, c.Stream)
		}
	}
	for id := range winners.Range {
		s.Errorf("commit %x was acknowledged and not written", id)
	}
}

func (s subject) refusesBadCommits() {
	for _, stream := range []string{"", "a\x00b", strings.Repeat("a", 1025)} {
		if s.log.Append(s.ctx, newCommit(stream, 1, "")) == nil {
			s.Errorf("the stream name %q was taken", stream)
		}
	}
	large := newCommit("run", 1, "a")
	large.Events = []eventlog.Event{{Data: make([]byte, eventlog.MaxCommitBytes)}}
	s.expect(s.log.Append(s.ctx, large), eventlog.ErrTooLarge)
	ended, cancel := context.WithCancel(s.ctx)
	cancel()
	s.expect(s.log.Append(ended, newCommit("run", 1, "")), context.Canceled)
	s.equal(len(s.followAll(1)), 0)
}

func (s subject) keepsLargeCommits() {
	const n = 12
	for version := range uint64(n) {
		c := newCommit("run", version+1, "")
		c.Events = []eventlog.Event{{Data: make([]byte, eventlog.MaxCommitBytes)}}
		s.append(c)
	}
	s.equal(len(s.load("run")), n)
	s.equal(len(s.followAll(n)), n)
}

func (s subject) followWaits() {
	brief, cancel := context.WithTimeout(s.ctx, time.Millisecond)
	defer cancel()
	_, err := s.log.Follow(brief, 0, 1)
	s.expect(err, context.DeadlineExceeded)

	var follower sync.WaitGroup
	var got []eventlog.Commit
	follower.Go(func() { got, err = s.log.Follow(s.ctx, 0, 1) })
	s.append(newCommit("run", 1, ""))
	follower.Wait()
	s.expect(err, nil)
	s.equal(got, s.load("run"))
}

func (s subject) closes() {
	followed := make(chan error, 1)
	go func() {
		_, err := s.log.Follow(s.ctx, 0, 1)
		followed <- err
	}()
	s.expect(s.log.Close(), nil)
	s.expect(<-followed, eventlog.ErrClosed)
	s.expect(s.log.Append(s.ctx, newCommit("run", 1, "")), eventlog.ErrClosed)
	_, err := s.log.Load(s.ctx, "run", 0, 1)
	s.expect(err, eventlog.ErrClosed)
	_, err = s.log.Sync(s.ctx)
	s.expect(err, eventlog.ErrClosed)
	s.expect(s.log.View(s.ctx, "words", func(eventlog.Cursor) error { return nil }), eventlog.ErrClosed)
}
