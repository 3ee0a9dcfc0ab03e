package e2e

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
)

func serveAgain(s *binary.Server) binary.Result {
	return s.Try("serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")
}

func changeLog(t *testing.T, path string, change func(*bolt.Tx) error) {
	db, err := bolt.Open(path, 0o600, nil)
	noError(t, err)
	noError(t, errors.Join(db.Update(change), db.Close()))
}

func TestDamageIsReportedByName(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	hit, spared := largeExpense(s), largeExpense(s)
	noError(t, putFile(t, s, strings.NewReader("content"), "runs", spared.RunID, "files", "a.txt"))
	failsSaying(t, serveAgain(s), "another server is using", s.Dir)
	s.Stop()
	s.Run("compact") // the file now ends where its data does
	path := filepath.Join(s.Dir, "fermata.db")
	sound, err := os.ReadFile(path)
	noError(t, err)

	for _, size := range []int{0, 100, len(sound) / 2, len(sound) - 1} {
		noError(t, os.WriteFile(path, sound[:size], 0o600))
		for _, result := range []binary.Result{s.Try("verify"), s.Try("compact"), serveAgain(s)} {
			failsSaying(t, result, path, "damaged")
		}
	}

	// In a commit, and only there, the stream's name follows its length.
	name := "\x28run/" + hit.RunID
	noError(t, os.WriteFile(path, bytes.ReplaceAll(sound, []byte(name), []byte(strings.Replace(name, "run", "ruo", 1))), 0o600))
	failsSaying(t, s.Try("verify"), "fermata.db", hit.RunID)
	failsSaying(t, s.Try("backup", filepath.Join(t.TempDir(), "backup")), path, "damaged")
	s.Restart()
	failsSaying(t, s.Try("runs", "show", hit.RunID), "damaged")
	s.Await(hit.RunID)
	s.Run("form", "submit", spared.Form.URL, "decision=approve")
	s.Kill()

	noError(t, os.WriteFile(path, sound, 0o600))
	contents, _ := filepath.Glob(filepath.Join(s.Dir, "files", "[0-9a-f]*"))
	noError(t, os.WriteFile(contents[0], []byte("Content"), 0o600))
	failsSaying(t, s.Try("verify"), filepath.Base(contents[0])+" does not match", spared.RunID)
	noError(t, os.Remove(contents[0]))
	failsSaying(t, s.Try("verify", "--json"), filepath.Base(contents[0])+" is missing", spared.RunID)
}

func TestViewsAreRebuiltOnRequestAndForAnotherLayout(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	largeExpense(s)
	s.Stop()
	path := filepath.Join(s.Dir, "fermata.db")
	changeLog(t, path, func(tx *bolt.Tx) error { return tx.DeleteBucket([]byte("view/runs")) })
	failsSaying(t, s.Try("verify"), `view "runs"`)
	s.Run("verify", "--rebuild-views")

	store, err := eventlog.Open(path, nil) // a build with other views: none
	noError(t, err)
	noError(t, errors.Join(store.RebuildViews(t.Context(), 1000, func(int64, int64) {}), store.Close()))
	s.Restart()
	same(t, len(binary.JSON[runs.RunPage](s, "runs", "list").Runs), 1)
}

func TestDataOfANewerReleaseStopsTheServer(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	run := largeExpense(s)
	s.Stop()
	path := filepath.Join(s.Dir, "fermata.db")
	store, err := eventlog.Open(path, nil)
	noError(t, err)
	newer := eventlog.Commit{Stream: "run/" + run.RunID, Version: 2, Events: []eventlog.Event{{Type: "form.teleported"}}}
	noError(t, errors.Join(store.Append(t.Context(), newer), store.Close()))
	failsSaying(t, serveAgain(s), path, "form.teleported", "newer release")

	changeLog(t, path, func(tx *bolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte{3}) })
	failsSaying(t, serveAgain(s), path, "format 3", "newer release")
}
