package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
)

func TestTheLocalClusterScriptServesAndStops(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	cmd := exec.CommandContext(t.Context(), binary.InRepository("deploy/cluster/local.sh"), dir, "--rules", binary.InRepository("examples"), "--mcp")
	cmd.Env = binary.Environ(fmt.Sprint("PORT=", unusedPorts(t, 9)), "PATH="+filepath.Dir(binary.Path(t))+":"+os.Getenv("PATH"))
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

// unusedPorts returns the first of so many free ports in a row, below those that the system hands out.
func unusedPorts(t *testing.T, count int) int {
	free := 0
	for port := 20000 + os.Getpid()%1000*10; port < 32000; port++ {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			free = 0
			continue
		}
		noError(t, listener.Close())
		if free++; free == count {
			return port - count + 1
		}
	}
	t.Fatalf("no %d ports in a row are free", count)
	return 0
}
