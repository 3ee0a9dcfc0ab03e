package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/ports"
)

func TestTheLocalClusterScriptServesAndStops(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), binary.InRepository("deploy/cluster/local.sh"), dir, "--rules", binary.InRepository("examples"), "--mcp")
	cmd.Env = binary.Environ(fmt.Sprint("PORT=", ports.Reserve(t, 9)), "PATH="+filepath.Dir(binary.Path(t))+":"+os.Getenv("PATH"))
	script := binary.Start(t, cmd)
	defer func() { script.Stop() }() // a kill would leave its children running
	script.Await(`(?s)(msg=ready.*){3}`)

	on := func(node string, args ...string) (run runs.Result) {
		result := binary.Run(t, binary.Command(t, append(args, "--json", "--data", filepath.Join(dir, node))...))
		same(t, result.Code, 0)
		noError(t, json.Unmarshal([]byte(result.Stdout), &run))
		return run
	}
	paused := on("node1", "run", "expense_approval", "employee=Kim", "amount=900")
	same(t, on("node2", "form", "submit", paused.Form.URL, "decision=approve").Status, runs.Completed)
	same(t, on("node3", "runs", "show", paused.RunID).Status, runs.Completed)
}
