package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/workflow/fault"
)

// A limit on the size of the server's files makes every write past it fail, as a full disk does.
func TestAFullDiskGives503AndRecovers(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	var limit unix.Rlimit
	noError(t, unix.Prlimit(s.Pid(), unix.RLIMIT_FSIZE, nil, &limit))
	run := largeExpense(s)

	noError(t, unix.Prlimit(s.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: 1, Max: limit.Max}, nil))
	status, _ := answerOverAPI(s, s.AdminToken, run.Form.URL, `{"decision": "reject", "reason": "full"}`)
	same(t, status, http.StatusServiceUnavailable)
	failsSaying(t, s.Try("run", "expense_risk", "amount=1", "category=meals"), "unavailable")
	same(t, fault.From(putFile(t, s, strings.NewReader("content"), "files", "storage", "a.txt")).Code, fault.Unavailable)
	failsSaying(t, s.Try("backup", filepath.Join(t.TempDir(), "backup")), "unavailable")
	same(t, binary.JSON[runs.Result](s, "runs", "show", run.RunID).Status, runs.Paused)
	same(t, len(binary.JSON[runs.RunPage](s, "runs", "list").Runs), 1)
	s.Await("file too large")
	left, _ := os.ReadDir(filepath.Join(s.Dir, "files", "incoming"))
	same(t, len(left), 0)

	noError(t, unix.Prlimit(s.Pid(), unix.RLIMIT_FSIZE, &limit, nil))
	same(t, binary.JSON[runs.Result](s, "form", "submit", run.Form.URL, "decision=approve").Outputs["approved"], any(true))
	same(t, strings.Count(feedUpToNow(t, s), run.RunID), 4)
	s.Stop()
	s.Run("verify")
}
