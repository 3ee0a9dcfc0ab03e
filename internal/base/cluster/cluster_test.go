package cluster_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/internal/testkit/natsnet"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A site is NATS servers on which a test's nodes meet.
type site struct {
	t   *testing.T
	ctx context.Context
	*natsnet.Cluster
	config cluster.Config
}

func newSite(t *testing.T, size int) *site {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	servers := natsnet.Start(t, size)
	return &site{t, ctx, servers, cluster.Config{
		Conn: natsnet.Dial(t, servers.Clients().URL()), Replicas: size, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}}
}

func (s *site) newPath() string { return filepath.Join(s.t.TempDir(), "copy.db") }

func (s *site) tryOpen(path string, index eventlog.Index) (*cluster.Log, error) {
	local, err := eventlog.Open(path, index)
	check(s.t, err)
	log, err := cluster.Open(s.ctx, s.config, local)
	if err != nil {
		return nil, errors.Join(err, local.Close())
	}
	s.t.Cleanup(func() { log.Close() })
	return log, nil
}

func (s *site) open(path string) *cluster.Log {
	s.t.Helper()
	log, err := s.tryOpen(path, nil)
	check(s.t, err)
	return log
}

func (s *site) refuses(path, cause string) {
	s.t.Helper()
	if _, err := s.tryOpen(path, nil); err == nil || !strings.Contains(err.Error(), cause) {
		s.t.Fatalf("got %v, want a refusal for %q", err, cause)
	}
}

func (s *site) stream() jetstream.Stream {
	stream, err := natsnet.JetStream(s.t, s.config.Conn).Stream(s.ctx, cluster.Stream)
	check(s.t, err)
	return stream
}

func newCommit(stream string, version uint64) eventlog.Commit {
	c := eventlog.Commit{Stream: stream, Version: version, Time: time.Now(), Summary: []byte("private")}
	rand.Read(c.ID[:])
	return c
}

// write appends the versions from first to last.
func (s *site) write(log eventlog.Log, stream string, first, last uint64) {
	s.t.Helper()
	for version := first; version <= last; version++ {
		check(s.t, logtest.Append(s.ctx, log, newCommit(stream, version)))
	}
}

func (s *site) erase(log eventlog.Log, stream string, version uint64) {
	s.t.Helper()
	tombstone := newCommit(stream, version)
	tombstone.Summary, tombstone.Tombstone = nil, true
	check(s.t, logtest.Append(s.ctx, log, tombstone))
}

func (s *site) all(log eventlog.Log) []eventlog.Commit {
	s.t.Helper()
	_, err := log.Sync(s.ctx)
	check(s.t, err)
	commits, err := log.Follow(s.ctx, 0, 1000)
	check(s.t, err)
	return commits
}

// holds wants a closed copy to be sound, and to have exactly the commits.
func (s *site) holds(path string, want []eventlog.Commit) {
	s.t.Helper()
	local, err := eventlog.Open(path, nil)
	check(s.t, err)
	defer local.Close()
	check(s.t, local.Verify(s.ctx, eventlog.Audit{
		Commit: func(eventlog.Commit, bool) error { return nil }, Damage: func(err error) { s.t.Error(err) }, Progress: func(_, _ int64) {},
	}))
	if got := s.all(local); !reflect.DeepEqual(got, want) {
		s.t.Fatalf("the copy holds\n%+v, want\n%+v", got, want)
	}
}

// apart appends on one node and reads on another.
type apart struct {
	eventlog.Log
	writer eventlog.Log
}

func (a apart) Append(ctx context.Context, c eventlog.Commit) error { return a.writer.Append(ctx, c) }
func (a apart) Close() error                                        { return cmp.Or(a.writer.Close(), a.Log.Close()) }

func TestConformance(t *testing.T) {
	t.Parallel()
	for _, replicas := range []int{1, 3} {
		t.Run(fmt.Sprint(replicas, " replicas"), func(t *testing.T) {
			t.Parallel()
			s := newSite(t, replicas)
			logtest.Conform(t, func(t *testing.T, index eventlog.Index) eventlog.Log {
				natsnet.DeleteLog(t, s.config.Conn)
				writer, err := s.tryOpen(s.newPath(), index)
				check(t, err)
				reader, err := s.tryOpen(s.newPath(), index)
				check(t, err)
				return apart{reader, writer}
			})
		})
	}
}

func TestEveryCopyEndsTheSameWhateverItMissedOfErasures(t *testing.T) {
	t.Parallel()
	s := newSite(t, 3)
	paths := []string{s.newPath(), s.newPath(), s.newPath()}
	steady, absent := s.open(paths[0]), s.open(paths[1])
	s.write(steady, "half seen", 1, 2)
	s.all(absent)
	check(t, absent.Close())
	s.write(steady, "half seen", 3, 4)
	s.write(steady, "kept", 1, 3)
	s.write(steady, "never seen", 1, 2)
	s.erase(steady, "half seen", 5)
	s.erase(steady, "never seen", 3)

	want := s.all(steady)
	var done, total int64
	s.config.Progress = func(d, t int64) { done, total = d, t }
	for _, path := range paths[1:] {
		check(t, s.open(path).Close())
		s.holds(path, want)
	}
	if done != total || done < int64(want[len(want)-1].Position) {
		t.Errorf("progress ended at %d of %d", done, total)
	}
	for _, c := range want {
		for _, position := range c.Erased {
			if _, err := s.stream().GetMsg(s.ctx, uint64(position)); !errors.Is(err, jetstream.ErrMsgNotFound) {
				t.Errorf("reading the erased message %d gives %v", position, err)
			}
		}
	}
}

func TestANodeChecksTheStreamAtStart(t *testing.T) {
	t.Parallel()
	s, path := newSite(t, 1), ""
	s.config.Replicas = 3
	s.refuses(s.newPath(), "stands alone")
	s.config.Replicas, path = 1, s.newPath()
	check(t, s.open(path).Close())
	s.config.Replicas = 3
	s.refuses(path, "must have 3 replicas")
	s.config.Replicas, s.config.KeyCheck = 1, "another"
	s.refuses(path, "the key is not")
	s.config.KeyCheck = ""

	js, settings := natsnet.JetStream(t, s.config.Conn), s.stream().CachedInfo().Config
	for _, life := range []time.Duration{time.Hour, 0} {
		_, err := js.UpdateObjectStore(s.ctx, jetstream.ObjectStoreConfig{Bucket: cluster.Bucket, TTL: life})
		if check(t, err); life > 0 {
			s.refuses(path, "the object store "+cluster.Bucket+" must have")
		}
	}
	for cause, spoil := range map[string]func(*jetstream.StreamConfig){
		"no limit on age":      func(c *jetstream.StreamConfig) { c.MaxAge = 1000 * time.Hour },
		"the discard policy":   func(c *jetstream.StreamConfig) { c.MaxBytes, c.Discard = 1<<20, jetstream.DiscardOld },
		"roll-ups":             func(c *jetstream.StreamConfig) { c.AllowRollup = false },
		"messages of 1 MiB":    func(c *jetstream.StreamConfig) { c.MaxMsgSize = 1000 },
		"the subjects that it": func(c *jetstream.StreamConfig) { c.Subjects = []string{"other"} },
		"not made by Fermata":  func(c *jetstream.StreamConfig) { c.Metadata = nil },
	} {
		spoiled := settings
		spoil(&spoiled)
		_, err := js.UpdateStream(s.ctx, spoiled)
		check(t, err)
		s.refuses(path, cause)
	}

	natsnet.DeleteLog(t, s.config.Conn)
	s.refuses(path, "never makes another")
	s.open(s.newPath())
	s.refuses(path, "is a copy of the cluster")
}

func TestANodeStopsWithItsCopyIntactWhenCommitsAreLost(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	for name, lose := range map[string]func(held []eventlog.Commit) error{
		"one message": func(held []eventlog.Commit) error { return s.stream().DeleteMsg(s.ctx, uint64(held[1].Position)) },
		"a purge":     func([]eventlog.Commit) error { return s.stream().Purge(s.ctx) },
		"the stream": func([]eventlog.Commit) error {
			return natsnet.JetStream(t, s.config.Conn).DeleteStream(s.ctx, cluster.Stream)
		},
	} {
		natsnet.DeleteLog(t, s.config.Conn)
		path := s.newPath()
		log := s.open(path)
		s.write(log, "run", 1, 3)
		held := s.all(log)
		check(t, lose(held))
		select {
		case <-log.Done():
		case <-s.ctx.Done():
		}
		if err := log.Append(s.ctx, newCommit("new", 1)); !errors.Is(err, cluster.ErrLost) {
			t.Fatalf("after the loss of %s an append gives %v", name, err)
		}
		check(t, log.Close())
		s.refuses(path, cluster.ErrLost.Error())
		s.holds(path, held)
		if name != "the stream" {
			s.refuses(s.newPath(), cluster.ErrLost.Error())
		}
	}
}

func TestANodeNoticesAStreamThatWasSetBack(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	server, path, earlier := s.Servers[0], s.newPath(), t.TempDir()
	log := s.open(path)
	s.write(log, "run", 1, 2)
	check(t, log.Close())
	server.Stop()
	check(t, os.CopyFS(earlier, os.DirFS(server.Dir)))
	server.Start()
	log = s.open(path)
	s.write(log, "run", 3, 30)
	held := s.all(log)
	check(t, log.Close())

	server.Stop()
	server.Dir = earlier
	server.Start()
	s.refuses(path, "has followed it to")
	s.write(s.open(s.newPath()), "run", 3, 60) // it has grown past the copy, with other commits
	s.refuses(path, "is not the commit that this node has")
	s.holds(path, held)
}

func TestANodeThatIsCutOffLosesItsLeaseAndSettlesItsAppend(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	other, links := s.open(s.newPath()), s.OwnLinks()
	s.config.Conn = natsnet.Dial(t, links.URL())
	log, c := s.open(s.newPath()), newCommit("run", 1)
	links.Cut()
	if err := log.Append(s.ctx, c); !errors.Is(err, eventlog.ErrUnknownOutcome) {
		t.Fatalf("an append into the void gives %v", err)
	}
	if _, err := log.Sync(eventlog.AsOf(s.ctx, time.Now().Add(-cluster.Lease))); err == nil || errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a read on the lease, without one, gives %v", err)
	}
	check(t, other.Append(s.ctx, c)) // as if it had landed
	links.Mend()
	_, err := log.Follow(s.ctx, 0, 1)
	check(t, err)
	for err = nats.ErrTimeout; err != nil && s.ctx.Err() == nil; { // until the next marker
		err = log.Append(s.ctx, c)
	}
	if commits := s.all(log); len(commits) != 1 {
		t.Fatalf("the log holds %+v", commits)
	}
}
