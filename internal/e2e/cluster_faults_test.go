package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/natsnet"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/fault"
)

var faultRounds = flag.Int("rounds", 1, "how often TestClusterFaults goes through its faults")

// A faultyCluster is three nodes and three NATS servers under load.
type faultyCluster struct {
	t       *testing.T
	servers *natsnet.Cluster
	nodes   [3]*clusterNode
	apis    [3]atomic.Pointer[client.Client]
	load    *tortureLoad
	// sound is a NATS server that the current fault spares.
	sound int
}

// TestClusterFaults kills and cuts off nodes and NATS servers under load, and then audits the
// cluster as [TestTorture] does one server. It reports how long each takeover took.
func TestClusterFaults(t *testing.T) {
	testkit.Soak(t)
	c := &faultyCluster{t: t, servers: natsnet.Start(t, 3), load: newTortureLoad(t)}
	for i := range c.nodes {
		c.startNode(i, "")
	}
	stopLoad := c.startLoad()
	defer stopLoad()
	for range *faultRounds {
		c.withstand("killing the node that relays", c.killNode)
		c.withstand("cutting off the node that relays", c.cutNode)
		c.withstand("killing the log's leader", c.killLeader)
		c.withstand("cutting off the log's leader", c.cutLeader)
		c.withstand("killing everything, once it is restarted", c.killAll)
	}
	stopLoad()

	c.load.finish(operatorOf(c.nodes[0].Server))
	newcomer := joinCluster(t, c.servers, "") // it knows only what the stream has kept
	runs := auditRuns(t, operatorOf(newcomer.Server), c.load)
	auditHistories(t, c.load)
	messages := auditFeed(t, natsnet.Dial(t, c.servers.Clients().URL()), runs)
	for _, n := range c.nodes {
		if code := n.Stop(); code != 0 || strings.Contains(n.Log(), "panic") {
			t.Errorf("a node stopped with exit code %d", code)
		}
		if copied := binary.JSON[upkeep.Verification](n.Server, "verify"); copied.Runs != len(runs) {
			t.Errorf("a node has %d runs of %d", copied.Runs, len(runs))
		}
	}
	if c.load.interrupted == 0 || len(c.load.histories) == 0 {
		t.Error("no fault met a call, or no link was raced for")
	}
	t.Logf("%d faults failed %d calls; checked %d acknowledged calls, %d runs, %d histories and %d messages",
		5**faultRounds, c.load.interrupted, c.load.acknowledged, len(runs), len(c.load.histories), messages)
}

func (c *faultyCluster) startNode(i int, dir string) {
	c.nodes[i] = joinCluster(c.t, c.servers, dir, "--rules", binary.InRepository("internal/e2e/testdata/torture"))
	c.apis[i].Store(new(operatorOf(c.nodes[i].Server)))
}

// startLoad sends bursts of calls, each to any node.
func (c *faultyCluster) startLoad() (stop func()) {
	ctx, cancel := context.WithCancel(c.t.Context())
	var clients sync.WaitGroup
	for i := range uint64(tortureClients) {
		clients.Go(func() {
			random := rand.New(rand.NewPCG(*tortureSeed, i))
			for burst := time.Tick(100 * time.Millisecond); ctx.Err() == nil; <-burst {
				c.load.try(*c.apis[random.IntN(len(c.apis))].Load(), c.load.next())
			}
		})
	}
	return func() {
		cancel()
		clients.Wait()
	}
}

// withstand waits for the nodes that a fault spares to serve and relay again, and then for all to be well.
func (c *faultyCluster) withstand(name string, strike func() (spared []int, mend func())) {
	c.awaitHealth()
	spared, mend := strike()
	struck := time.Now()
	served := c.awaitService(spared)
	relayed := c.awaitFeed(struck)
	c.t.Logf("%s: all others served after %.1f s, and the feed went on after %.1f s", name, served.Sub(struck).Seconds(), relayed.Sub(struck).Seconds())
	mend()
	c.awaitService([]int{0, 1, 2})
}

func (c *faultyCluster) awaitService(nodes []int) (all time.Time) {
	for _, i := range nodes {
		all = until(c.t, "a node serves", func() bool { return c.load.try(*c.apis[i].Load(), c.load.next()) })
	}
	return all
}

// withStream asks the sound server.
func (c *faultyCluster) withStream(name string, holds func(context.Context, jetstream.Stream) bool) func() bool {
	js := natsnet.JetStream(c.t, natsnet.Dial(c.t, c.servers.Clients()[c.sound].URL()))
	return func() bool {
		ctx, cancel := context.WithTimeout(c.t.Context(), 500*time.Millisecond)
		defer cancel()
		stream, err := js.Stream(ctx, name)
		return err == nil && holds(ctx, stream)
	}
}

func (c *faultyCluster) awaitFeed(after time.Time) time.Time {
	return until(c.t, "a new event is relayed", c.withStream(relay.Stream, func(ctx context.Context, feed jetstream.Stream) bool {
		var event struct{ Time time.Time }
		last, err := feed.GetLastMsgForSubject(ctx, relay.Subjects)
		return err == nil && json.Unmarshal(last.Data, &event) == nil && event.Time.After(after)
	}))
}

// awaitHealth returns the log's leader, once each stream has all its replicas and the load has reached the feed.
func (c *faultyCluster) awaitHealth() (leader int) {
	for _, name := range []string{relay.Stream, cluster.Stream} {
		until(c.t, name+" is on every server", c.withStream(name, func(_ context.Context, stream jetstream.Stream) bool {
			group := stream.CachedInfo().Cluster
			leader = slices.IndexFunc(c.servers.Servers, func(s *natsnet.Server) bool { return s.Name == group.Leader })
			return leader >= 0 && len(group.Replicas) == 2 && group.Replicas[0].Current && group.Replicas[1].Current
		}))
	}
	c.awaitFeed(time.Now().Add(500 * time.Millisecond))
	return leader
}

// relaying returns the node that holds the relay, and the others.
func (c *faultyCluster) relaying() (holder int, others []int) {
	until(c.t, "a node relays", func() bool {
		holder = slices.IndexFunc(c.nodes[:], func(n *clusterNode) bool {
			return strings.LastIndex(n.Log(), "this node relays") > strings.LastIndex(n.Log(), "lost its claim")
		})
		return holder >= 0
	})
	return holder, slices.Delete([]int{0, 1, 2}, holder, holder+1)
}

func (c *faultyCluster) killNode() ([]int, func()) {
	i, others := c.relaying()
	c.nodes[i].Kill()
	return others, func() { c.startNode(i, c.nodes[i].Dir) }
}

func (c *faultyCluster) cutNode() ([]int, func()) {
	i, others := c.relaying()
	c.nodes[i].links.Cut()
	return others, func() {
		if _, err := client.Call[any](c.t.Context(), *c.apis[i].Load(), client.Route(http.MethodGet, "runs")); !fault.Is(err, fault.Unavailable) {
			c.t.Errorf("a node that is cut off answers %v", err)
		}
		c.nodes[i].links.Mend()
	}
}

func (c *faultyCluster) leader() *natsnet.Server {
	leader := c.awaitHealth()
	c.sound = (leader + 1) % len(c.servers.Servers)
	return c.servers.Servers[leader]
}

func (c *faultyCluster) killLeader() ([]int, func()) {
	leader := c.leader()
	leader.Kill()
	return []int{0, 1, 2}, leader.Start
}

func (c *faultyCluster) cutLeader() ([]int, func()) {
	routes := c.leader().Routes()
	routes.Cut()
	return []int{0, 1, 2}, routes.Mend
}

func (c *faultyCluster) killAll() ([]int, func()) {
	for i, server := range c.servers.Servers {
		server.Kill()
		c.nodes[i].Kill()
	}
	for _, server := range c.servers.Servers {
		server.Start()
	}
	for i, n := range c.nodes {
		c.startNode(i, n.Dir)
	}
	return []int{0, 1, 2}, func() {}
}
