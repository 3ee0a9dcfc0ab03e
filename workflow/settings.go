package workflow

import (
	"context"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
)

func (e *Engine) switches() journal.Records[bool] {
	return journal.Records[bool]{Journal: e.journal, Kind: "switch"}
}

// MCPEnabled reads the stored switch that tells a server to serve MCP. It is off at first.
func (e *Engine) MCPEnabled(ctx context.Context) (bool, error) {
	on, err := e.switches().Get(ctx, "mcp")
	return on != nil && *on, err
}

// SetMCPEnabled sets the switch that [Engine.MCPEnabled] reads.
func (e *Engine) SetMCPEnabled(ctx context.Context, p access.Principal, on bool) error {
	if err := needAdmin(p, "turn MCP on or off"); err != nil {
		return err
	}
	return e.switches().Put(ctx, "mcp", journal.Change{Type: "switch.set", By: p.Actor}, on)
}
