package e2e

import (
	"bytes"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/upkeep"
)

// failsSaying wants exit code 1, each of the words, and no panic.
func failsSaying(t *testing.T, r binary.Result, words ...string) {
	t.Helper()
	output := r.Stdout + r.Stderr
	for _, word := range words {
		if r.Code != 1 || !strings.Contains(output, word) || strings.Contains(output, "goroutine") {
			t.Fatalf("want exit 1 and %q, got exit %d and\n%s", word, r.Code, output)
		}
	}
}

// filesHolding names the files under dir that hold text.
func filesHolding(t *testing.T, dir, text string) (names string) {
	noError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(filepath.Join(dir, path)); bytes.Contains(content, []byte(text)) {
			names += strings.Split(path, "/")[0] + " "
		}
		return err
	}))
	return names
}

func putFile(t *testing.T, s *binary.Server, content io.Reader, path ...string) error {
	_, err := client.Call[files.FileInfo](t.Context(), client.Client{URL: s.URL, Token: s.AdminToken}, client.Route(http.MethodPut, path...).With(content))
	return err
}

// feedUpToNow returns all that NATS holds, once it has a run that is started now.
func feedUpToNow(t *testing.T, s *binary.Server) string {
	last := largeExpense(s).RunID + ` +expense_approval +form.opened`
	binary.Start(t, s.Command("tail", "--from", "start")).Await(last) // by then the relay has done what came before
	tail := binary.Start(t, s.Command("tail", "--from", "start"))
	tail.Await(last)
	return tail.Log()
}

func TestNothingOfAnErasedRunStaysOnDisk(t *testing.T) {
	t.Parallel()
	const private = "Zq81Xw-Kv"
	s := binary.Examples(t)
	s.Publish(`{name: note, expose: [text], inputs: {text: {}}, rules: [{do: [{stop: {}}]}]}`)
	kept, run := largeExpense(s), binary.JSON[runs.Result](s, "run", "note", "text="+private)
	noError(t, putFile(t, s, strings.NewReader(private), "runs", run.RunID, "files", "a.txt"))
	same(t, strings.Contains(feedUpToNow(t, s), run.RunID), true)
	same(t, filesHolding(t, s.Dir, private), "fermata.db files nats ")

	failsSaying(t, s.Try("runs", "erase", kept.RunID), "paused", "Cancel it first")
	s.Run("runs", "erase", run.RunID)
	s.Stop()
	s.Restart()
	failsSaying(t, s.Try("runs", "show", run.RunID), "not_found")
	feed := feedUpToNow(t, s)
	same(t, strings.Contains(feed, run.RunID), false)
	same(t, strings.Count(feed, kept.RunID), 2)

	failsSaying(t, s.Try("compact"), "stop it first")
	s.Stop()
	s.Run("compact")
	same(t, filesHolding(t, s.Dir, private), "")
	s.Run("verify")

	noError(t, os.RemoveAll(filepath.Join(s.Dir, "nats")))
	s.Restart()
	feed = feedUpToNow(t, s)
	same(t, strings.Contains(feed, run.RunID), false)
	same(t, strings.Count(feed, kept.RunID), 2)
	s.Run("form", "submit", kept.Form.URL, "decision=approve")
}

func TestServeErasesWhatIsPastRetention(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t, "--retention", "1s")
	paused := largeExpense(s)
	s.Run("run", "expense_risk", "amount=1", "category=meals")
	s.Await("past retention")
	left := binary.JSON[runs.RunPage](s, "runs", "list").Runs
	same(t, len(left), 1)
	same(t, left[0].RunID, paused.RunID)
	same(t, s.Try("serve", "--retention", "0").Code, 2)
}

func TestABackupRestoresRunsLinksTokensAndFiles(t *testing.T) {
	t.Parallel()
	s, file := binary.Examples(t), filepath.Join(t.TempDir(), "backup.tar.gz")
	run, token := largeExpense(s), tokenWith(s, "--all-rulesets")
	link := run.Form.URL[strings.LastIndex(run.Form.URL, "/")+1:]
	noError(t, putFile(t, s, strings.NewReader("content"), "files", "storage", "a.txt"))
	failsSaying(t, s.Try("backup", file, "--token", token.Secret), "administrator")
	left, _ := os.ReadDir(filepath.Dir(file))
	same(t, len(left), 0)
	s.Run("backup", file)
	info, err := os.Stat(file)
	noError(t, err)
	same(t, info.Mode().Perm(), 0o600)
	s.Run("form", "submit", link, "decision=reject", "reason=later")
	failsSaying(t, s.Try("restore", file), "not empty")

	restore := func(flags ...string) (*binary.Server, string) {
		dir := filepath.Join(t.TempDir(), "data")
		said := s.Run(append([]string{"restore", file, "--data", dir}, flags...)...)
		return binary.Serve(t, binary.Options{Dir: dir}), said
	}
	revived, said := restore()
	same(t, strings.Contains(said, "0 users, 1 token and 1 link") && strings.Contains(said, run.RunID) && strings.Contains(said, token.ID), true)
	same(t, strings.Contains(said, "fermata held release --all --data "+revived.Dir+"\n"), true)
	revived.Await("on hold")
	failsSaying(t, revived.Try("form", "submit", link, "decision=approve"), "held", "restored from a backup")
	failsSaying(t, revived.Try("rulesets", "list", "--token", token.Secret), "this token is on hold")
	succeedsSaying(t, revived.Try("held", "list"), token.ID, run.RunID)
	succeedsSaying(t, revived.Try("token", "list"), "held")
	succeedsSaying(t, revived.Try("runs", "show", run.RunID), "fermata held release")
	same(t, revived.Try("held", "release").Code, 2)
	failsSaying(t, revived.Try("held", "release", token.ID, "typo"), "typo")
	succeedsSaying(t, revived.Try("held", "release", token.ID), "0 users, 1 token and the links of 0 runs")
	succeedsSaying(t, revived.Try("held", "release", "--all"), "0 tokens and the links of 1 run")
	same(t, binary.JSON[runs.Result](revived, "form", "submit", link, "decision=approve", "--token", token.Secret).Status, runs.Completed)
	same(t, filesHolding(t, filepath.Join(revived.Dir, "files"), "content") != "", true)

	renewed, _ := restore("--invalidate")
	failsSaying(t, renewed.Try("form", "show", link), "no such link")
	failsSaying(t, renewed.Try("rulesets", "list", "--token", token.Secret), "unauthorized")
	renewed.Run("held", "release", run.RunID)
	renewed.Run("form", "submit", binary.JSON[runs.Result](renewed, "runs", "show", run.RunID).Form.URL, "decision=approve")

	s.Kill() // which leaves server.json behind
	s.Run("backup", file)
	_, said = restore()
	same(t, strings.Contains(said, "1 token and 0 links"), true)

	whole, err := os.ReadFile(file)
	noError(t, err)
	flipped := bytes.Clone(whole)
	flipped[len(whole)/2] ^= 1
	for _, damaged := range [][]byte{nil, []byte("text"), whole[:len(whole)/2], whole[:len(whole)-1], flipped} {
		dir := t.TempDir()
		noError(t, os.WriteFile(file, damaged, 0o600))
		failsSaying(t, s.Try("restore", file, "--data", dir), file, "damaged")
		left, _ := os.ReadDir(dir)
		same(t, len(left), 0)
	}
}

func TestAStalledBackupHoldsUpNothingAndStaysWhole(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	run := binary.JSON[runs.Result](s, "run", "expense_risk", "amount=1", "category=meals")
	for i, name := range []string{"a", "b"} { // more than a socket holds
		noError(t, putFile(t, s, io.LimitReader(rand.NewChaCha8([32]byte{byte(i)}), 12<<20), "runs", run.RunID, "files", name))
	}
	backup, err := client.Client{URL: s.URL, Token: s.AdminToken}.Open(t.Context(), client.Route(http.MethodGet, "backup"))
	noError(t, err)
	defer backup.Close()
	s.Run("runs", "erase", run.RunID)
	largeExpense(s)
	restored, err := upkeep.Restore(t.Context(), t.TempDir(), backup, upkeep.RestoreOptions{})
	noError(t, err)
	same(t, restored.Runs, 1)
	same(t, restored.Files, 2)
	same(t, len(restored.DamagedFiles), 0)
}
