package e2e

import (
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
)

// belongings are what must outlast a move: a paused run's link, a token and a file.
type belongings struct{ link, token string }

func leaveBelongings(t *testing.T, s *binary.Server) belongings {
	noError(t, putFile(t, s, strings.NewReader("content"), "files", "storage", "a.txt"))
	return belongings{path.Base(largeExpense(s).Form.URL), tokenWith(s, "--all-rulesets").Secret}
}

// workOn answers the link on the last server.
func (b belongings) workOn(t *testing.T, servers ...*binary.Server) {
	t.Helper()
	for _, s := range servers {
		s.Run("form", "show", b.link, "--token", b.token)
		same(t, download(t, s, "files", "storage", "a.txt"), "content")
	}
	answered := binary.JSON[runs.Result](servers[len(servers)-1], "form", "submit", b.link, "decision=approve", "--token", b.token)
	same(t, answered.Status, runs.Completed)
}

func succeedsSaying(t *testing.T, r binary.Result, words ...string) {
	t.Helper()
	for _, word := range words {
		if r.Code != 0 || !strings.Contains(r.Stdout, word) {
			t.Fatalf("want exit 0 and %q, got exit %d and\n%s%s", word, r.Code, r.Stdout, r.Stderr)
		}
	}
}

func TestAServerMovesIntoAClusterAndOutAgain(t *testing.T) {
	t.Parallel()
	p, alone := newPair(t), binary.Examples(t)
	kept := leaveBelongings(t, alone)
	erased := binary.JSON[runs.Result](alone, "run", "expense_risk", "amount=1", "category=meals")
	alone.Run("runs", "erase", erased.RunID)
	moveIn := []string{"cluster", "import", "--replicas", "1"}
	failsSaying(t, p.try(t, alone.Dir, moveIn...), "stop it first")
	alone.Stop()
	failsSaying(t, p.tryNode(t, alone.Dir), "single server's data", "fermata cluster import")
	failsSaying(t, p.try(t, alone.Dir, append(moveIn, "--key", clusterKey)...), "has a key of its own", "leave out --key")
	succeedsSaying(t, p.try(t, alone.Dir, moveIn...), "1 file", "admin token")
	failsSaying(t, p.try(t, alone.Dir, "serve"), "belongs to a cluster's node")

	key, err := os.ReadFile(filepath.Join(alone.Dir, "key"))
	noError(t, err)
	p.start(t, alone.Dir, "--key", string(key))
	same(t, p.a.AdminToken, p.b.AdminToken)
	failsSaying(t, p.b.Try("runs", "show", erased.RunID), "not_found")
	kept.workOn(t, p.a.Server, p.b.Server)
	failsSaying(t, p.a.Try("form", "submit", kept.link, "decision=approve"), "used_up")

	kept, backup := leaveBelongings(t, p.a.Server), filepath.Join(t.TempDir(), "backup.tar.gz")
	p.b.Run("backup", backup)
	dir := t.TempDir()
	succeedsSaying(t, p.b.Try("restore", backup, "--data", dir), "1 file: all sound", "given the same --key")
	restored := binary.Serve(t, binary.Options{Dir: dir, Flags: []string{"--key", string(key)}})
	failsSaying(t, restored.Try("form", "show", kept.link), "on hold")
	restored.Run("held", "release", "--all")
	kept.workOn(t, restored)
	restored.Stop()
	restored.Run("verify")
	succeedsSaying(t, p.b.Try("restore", backup, "--data", t.TempDir(), "--invalidate"), "Invalidated 1 link and 2 tokens")

	p.b.Stop()
	failsSaying(t, p.b.Try("backup", backup), "while the node runs")
}

func TestNodesStopWhenCommitsAreLostAndOneFoundsTheClusterAgain(t *testing.T) {
	t.Parallel()
	p := newPair(t).start(t, "", "--rules", binary.InRepository("examples"))
	kept := leaveBelongings(t, p.a.Server)
	stop := func(cause string) {
		t.Helper()
		for _, node := range []*clusterNode{p.a, p.b} {
			failsSaying(t, binary.Result{Code: node.Wait(), Stdout: node.Log()}, "has lost commits", cause, "is kept in "+node.Dir, "fermata cluster import")
			succeedsSaying(t, node.Try("verify"), "1 run and")
		}
		failsSaying(t, p.tryNode(t, p.a.Dir), "has lost commits", "fermata cluster import")
	}
	foundAgain := []string{"cluster", "import", "--replicas", "1", "--key", clusterKey}

	p.b.Run("form", "show", kept.link)
	stream, err := p.js.Stream(t.Context(), cluster.Stream)
	noError(t, err)
	noError(t, stream.Purge(t.Context()))
	stop("starts at message")
	failsSaying(t, p.try(t, p.a.Dir, foundAgain...), "already has the stream", "delete it")
	noError(t, p.js.DeleteStream(t.Context(), cluster.Stream))
	succeedsSaying(t, p.try(t, p.a.Dir, foundAgain...), "Moved")
	failsSaying(t, p.tryNode(t, p.b.Dir), "join with an empty folder")
	p.start(t, p.a.Dir)
	kept.workOn(t, p.a.Server, p.b.Server)

	noError(t, p.js.DeleteStream(t.Context(), cluster.Stream))
	stop("was deleted")
	// A cluster that began empty would take the files for strays, and delete them.
	failsSaying(t, p.tryNode(t, t.TempDir()), "has lost commits", cluster.Bucket)
	noError(t, p.js.DeleteObjectStore(t.Context(), cluster.Bucket))
	succeedsSaying(t, p.try(t, p.b.Dir, foundAgain...), "NATS has lost the contents of 1 file")
}

func TestANodeRefusesWrongSettings(t *testing.T) {
	t.Parallel()
	p, dir := newPair(t), t.TempDir()
	for says, args := range map[string][]string{
		"--cluster needs --nats-url":     {"serve", "--cluster", "--key", clusterKey, "--nats-url", ""},
		"the same --key on every node":   {"serve", "--cluster"},
		"--key must be 64 hexadecimal":   {"serve", "--cluster", "--key", "5a"},
		"--replicas needs --cluster":     {"serve", "--replicas", "1"},
		"it must be from 1 to 5":         {"serve", "--cluster", "--key", clusterKey, "--replicas", "6"},
		"give --nats-url, the NATS serv": {"cluster", "import", "--nats-url", ""},
	} {
		if result := p.try(t, dir, args...); result.Code != 2 || !strings.Contains(result.Stdout, says) {
			t.Errorf("%q: %+v", args, result)
		}
	}
	failsSaying(t, p.try(t, dir, "cluster", "import"), "not a data folder")
	failsSaying(t, p.tryNode(t, dir, "--replicas", "3"), "stands alone")
	joinCluster(t, p.servers, dir, "--replicas", "1")
	failsSaying(t, p.tryNode(t, dir), "another server is using")
	failsSaying(t, p.tryNode(t, t.TempDir(), "--key", strings.Repeat("a5", 32)), "the key is not the one")
}
