package e2e

import (
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/natsnet"
)

func TestAKilledNodesCallIsMadeAgainByAnother(t *testing.T) {
	t.Parallel()
	var calls atomic.Int32
	keys := make(chan string, 8)
	host := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Idempotency-Key")
		if calls.Add(1) == 1 {
			<-r.Context().Done()
		}
	}))
	t.Cleanup(host.Close)
	servers, flags := natsnet.Start(t, 1), []string{"--replicas", "1", "--allow-host", host.Listener.Addr().String()}
	doomed := joinCluster(t, servers, "", flags...)
	doomed.Publish("name: call\ntimeout: 5m\nrules: [{do: [{http: {url: '" + host.URL + "', timeout: 1m}}]}]")
	id := binary.JSON[runs.Result](doomed.Server, "run", "call", "--no-wait").RunID
	first := <-keys

	heir := joinCluster(t, servers, "", flags...)
	doomed.Kill()
	killed := time.Now()
	heir.Run("runs", "show", id, "--wait", "1m")
	t.Logf("the run was complete %.1f s after its node was killed", time.Since(killed).Seconds())
	same(t, calls.Load(), 2)
	same(t, <-keys, first)
}
