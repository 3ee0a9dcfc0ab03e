package e2e

import (
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/testkit/binary"
)

func TestAStdioClientOutlastsARestart(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{Flags: []string{"--rules", binary.InRepository("examples")}})
	token := binary.JSON[identity.NewToken](s, "token", "create", "desktop", "--all-rulesets").Secret
	refused := func(code int, why string, flags ...string) {
		t.Helper()
		if got := s.Try(append([]string{"mcp", "--list-tools"}, flags...)...); got.Code != code || !strings.Contains(got.Stderr, why) {
			t.Errorf("got %+v, want the exit code %d and %q", got, code, why)
		}
	}
	refused(1, "fermata mcp enable", "--token", token)
	s.Run("mcp", "enable")
	refused(2, "connection token")
	refused(1, "admin token", "--token", s.AdminToken)
	refused(1, "nowhere", "--root", "nowhere")

	transport := &sdk.CommandTransport{Command: s.Command("mcp", "--token", token)}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: "2025-11-25"})
	noError(t, err)
	call := func(tool string, arguments map[string]any) map[string]any {
		result, err := session.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		noError(t, err)
		return result.StructuredContent.(map[string]any)
	}
	form := call("expense_approval", map[string]any{"employee": "Kim", "amount": 900})["form"].(map[string]any)
	s.Restart()
	if run := call("submit_form", map[string]any{"link": form["url"], "values": map[string]any{"decision": "approve"}}); run["status"] != "completed" {
		t.Errorf("after the restart: %v", run)
	}
	noError(t, session.Close())

	s.Run("mcp", "disable")
	refused(1, "MCP is off", "--token", token)
}
