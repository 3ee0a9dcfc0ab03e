package services_test

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/internal/testkit/natsnet"
)

var clusterURL = flag.String("cluster", "", "run the suite on the three NATS servers at this URL, whose Fermata log it deletes")

func TestTheSuitePassesOnThreeReplicas(t *testing.T) {
	testkit.Soak(t)
	servers := natsnet.Start(t, 3)
	// The tests share the servers' one log, so they take turns.
	suite := exec.CommandContext(t.Context(), os.Args[0], "-cluster", servers.Clients().URL(),
		"-test.v", "-test.parallel", "1", "-test.timeout", "20m", "-test.skip", t.Name())
	output, err := suite.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, routineLine.ReplaceAll(output, nil))
	}
	if skipped := skipLine.FindAll(output, -1); skipped != nil {
		t.Errorf("tests were skipped: %s", skipped)
	}
	founded := bytes.Count(output, []byte(foundedNote))
	if t.Logf("the tests founded %d clusters", founded); founded < fewestClusters {
		t.Errorf("want at least %d", fewestClusters)
	}
}

const (
	// foundedNote is logged by each test that runs on the cluster.
	foundedNote = "founded a cluster for this test"
	// fewestClusters is somewhat under the number of those tests.
	fewestClusters = 150
)

var (
	skipLine    = regexp.MustCompile(`--- SKIP: \S+`)
	routineLine = regexp.MustCompile(`(?m)^(=== (RUN|PAUSE|CONT) | *--- PASS: |.*` + foundedNote + `).*\n`)
)

// A site lets engines on a fake clock use a real cluster. Calls that reach the network are made
// outside their bubble, whose time stands still meanwhile.
type site struct {
	config cluster.Config
	// calls and the channels that it gives were made outside the bubble.
	calls chan chan func()

	mu sync.Mutex
	// grown is closed at the next append, by any node.
	grown chan struct{}
}

// newSite founds a new cluster. Call it outside the bubble.
func newSite(t *testing.T) *site {
	s := &site{calls: make(chan chan func())}
	s.config = cluster.Config{Conn: natsnet.Dial(t, *clusterURL), Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	natsnet.DeleteLog(t, s.config.Conn)
	t.Log(foundedNote)
	ended := make(chan struct{})
	t.Cleanup(func() { close(ended) })
	go func() {
		for {
			call := make(chan func())
			select {
			case s.calls <- call:
			case <-ended:
				return
			}
			go func() {
				defer close(call)
				(<-call)()
			}()
		}
	}()
	return s
}

// outside calls f, unless ctx has ended, with a context that is no part of the bubble.
func (s *site) outside(ctx context.Context, f func(context.Context) error) (err error) {
	if err = ctx.Err(); err == nil {
		call := <-s.calls
		call <- func() { err = f(context.Background()) }
		<-call
	}
	return err
}

func (s *site) newRig(t *testing.T, configure ...func(*services.Config)) *rig {
	return (&rig{site: s}).begin(t, configure)
}

func (s *site) nextAppend() chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.grown == nil {
		s.grown = make(chan struct{})
	}
	return s.grown
}

// A node is a cluster's log as the bubble can use it.
type node struct {
	*cluster.Log
	site   *site
	synced atomic.Pointer[synced]
}

type synced struct {
	end   eventlog.Position
	grown chan struct{}
}

func (s *site) join(path string) (*node, error) {
	n := &node{site: s}
	return n, s.outside(context.Background(), func(ctx context.Context) error {
		local, err := eventlog.Open(path, datadir.Index)
		if err == nil {
			n.Log, err = cluster.Open(ctx, s.config, local)
		}
		return err
	})
}

func (n *node) Append(ctx context.Context, c eventlog.Commit) error {
	err := n.site.outside(ctx, func(ctx context.Context) error { return n.Log.Append(ctx, c) })
	n.site.mu.Lock()
	defer n.site.mu.Unlock()
	if n.site.grown != nil {
		close(n.site.grown)
		n.site.grown = nil
	}
	return err
}

// Sync spares the marker if nothing was appended since the last, as the fake clock asks once a minute for days.
func (n *node) Sync(ctx context.Context) (end eventlog.Position, err error) {
	grown := n.site.nextAppend()
	if last := n.synced.Load(); last != nil && last.grown == grown {
		return last.end, cmp.Or(ctx.Err(), n.Err())
	}
	err = n.site.outside(ctx, func(ctx context.Context) (err error) {
		if end, err = n.Log.Sync(ctx); err == nil {
			n.synced.Store(&synced{end, grown})
		}
		return err
	})
	return end, err
}

// Follow waits inside the bubble, so that its clock can move.
func (n *node) Follow(ctx context.Context, after eventlog.Position, limit int) ([]eventlog.Commit, error) {
	for {
		grown := n.site.nextAppend()
		if end, err := n.Sync(ctx); err != nil {
			return nil, err
		} else if end > after {
			return n.Log.Follow(ctx, after, limit)
		}
		select {
		case <-grown:
		case <-ctx.Done():
		}
	}
}

func (n *node) Close() error {
	return n.site.outside(context.Background(), func(context.Context) error { return n.Log.Close() })
}

func (n *node) PutObject(ctx context.Context, name string, content io.Reader) error {
	return n.site.outside(ctx, func(ctx context.Context) error { return n.Log.PutObject(ctx, name, content) })
}

func (n *node) GetObject(ctx context.Context, name string, w io.Writer) error {
	return n.site.outside(ctx, func(ctx context.Context) error { return n.Log.GetObject(ctx, name, w) })
}

func (n *node) DeleteObject(ctx context.Context, name string) error {
	return n.site.outside(ctx, func(ctx context.Context) error { return n.Log.DeleteObject(ctx, name) })
}

func (n *node) ListObjects(ctx context.Context) (whole, remains []string, err error) {
	err = n.site.outside(ctx, func(ctx context.Context) (err error) {
		whole, remains, err = n.Log.ListObjects(ctx)
		return err
	})
	return whole, remains, err
}

// objects returns the contents in the cluster's object store, if there is one.
func (r *rig) objects() (contents []string) {
	n, clustered := r.log.Log.(*node)
	if !clustered {
		return nil
	}
	names, _, err := n.ListObjects(r.ctx)
	r.check(err)
	for _, name := range names {
		var content strings.Builder
		r.check(n.GetObject(r.ctx, name, &content))
		contents = append(contents, content.String())
	}
	return contents
}
