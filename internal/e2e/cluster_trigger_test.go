package e2e

import (
	"testing"

	"github.com/fermata/fermata/internal/testkit/natsnet"
)

func TestMessagesThatANodeHeardStartTheirRunsOnAnother(t *testing.T) {
	t.Parallel()
	servers := natsnet.Start(t, 1)
	first := joinCluster(t, servers, "", "--replicas", "1")
	first.Publish(tally("a", "orders.*", "orders.>"))
	second := joinCluster(t, servers, "", "--replicas", "1")
	l := newLedger(t, servers.OwnLinks().URL())
	l.send("orders.new", 1, 200, 0)
	same(t, first.Stop(), 0)
	l.send("orders.new", 201, 220, 0)
	l.expect(second.Server, 220, "a")
}
