package e2e

import (
	"flag"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/internal/testkit/binary"
)

var (
	tortureKills = flag.Int("kills", 1000, "how often TestTortureAtLength kills the server under load")
	tortureSeed  = flag.Uint64("seed", 1, "chooses the moments of the torture's kills")
)

func TestTorture(t *testing.T) {
	t.Parallel()
	torture(t, 10)
}

func TestTortureAtLength(t *testing.T) {
	testkit.Soak(t)
	torture(t, *tortureKills)
}

// torture kills the server under load, again and again. What was acknowledged
// is never sent again, so a retry cannot hide its loss.
func torture(t *testing.T, kills int) {
	random := rand.New(rand.NewPCG(*tortureSeed, 0))
	options := binary.Options{
		Dir:   filepath.Join(t.TempDir(), "data"),
		Flags: []string{"--rules", binary.InRepository("internal/e2e/testdata/torture")},
	}
	load, began := newTortureLoad(t), time.Now()
	for kill := 1; kill <= kills && !t.Failed(); kill++ {
		s := binary.Serve(t, options)
		load.untilKilled(operatorOf(s), 1+random.IntN(60), s.Kill)
		noErrorsLogged(t, s)
		if kill%5 == 0 {
			killWhileStarting(t, s, time.Duration(random.Int64N(int64(80*time.Millisecond))))
		}
		if kill%100 == 0 {
			t.Logf("%d kills in %v", kill, time.Since(began).Round(time.Second))
		}
	}
	if t.Failed() {
		return
	}
	s := binary.Serve(t, options)
	load.finish(operatorOf(s))
	if load.interrupted == 0 {
		t.Error("no kill met a call in flight")
	}
	runs := auditRuns(t, operatorOf(s), load)
	auditHistories(t, load)
	messages := auditFeed(t, feedOf(t, s), runs)
	noErrorsLogged(t, s)
	if code := s.Stop(); code != 0 {
		t.Errorf("the server stopped with exit code %d", code)
	}
	t.Log(s.Run("verify")) // it compares the views with ones rebuilt from the log
	t.Logf("%d kills cut off %d calls; checked %d acknowledged calls, %d runs and %d messages in %v",
		kills, load.interrupted, load.acknowledged, len(runs), messages, time.Since(began).Round(time.Millisecond))
}

func feedOf(t *testing.T, s *binary.Server) *nats.Conn {
	nc, err := nats.Connect(s.NATSURL, nats.Token(s.AdminToken))
	noError(t, err)
	t.Cleanup(nc.Close)
	return nc
}

func operatorOf(s *binary.Server) client.Client {
	return client.Client{URL: s.URL, Token: s.AdminToken}
}

// killWhileStarting interrupts the recovery from the last kill.
func killWhileStarting(t *testing.T, s *binary.Server, after time.Duration) {
	cmd := s.Command("serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")
	noError(t, cmd.Start())
	defer time.AfterFunc(after, func() { _ = cmd.Process.Kill() }).Stop()
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
		t.Errorf("the server ended by itself: %v", cmd.ProcessState)
	}
}

func noErrorsLogged(t *testing.T, s *binary.Server) {
	t.Helper()
	if log := s.Log(); strings.Contains(log, "level=ERROR") || strings.Contains(log, "panic") {
		t.Errorf("the server logged an error:\n%s", log)
	}
}
