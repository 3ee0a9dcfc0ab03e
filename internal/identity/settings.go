package identity

import (
	"context"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
)

func (svc *Service) switches() journal.Records[bool] {
	return journal.Records[bool]{Journal: svc.Journal, Kind: "switch"}
}

// MCPEnabled reads the stored switch that tells a server to serve MCP. It is off at first.
func (svc *Service) MCPEnabled(ctx context.Context) (bool, error) {
	on, err := svc.switches().Get(ctx, "mcp")
	return on != nil && *on, err
}

// SetMCPEnabled sets the switch that [Service.MCPEnabled] reads.
func (svc *Service) SetMCPEnabled(ctx context.Context, p access.Principal, on bool) error {
	if err := permit.Admin(p, "turn MCP on or off"); err != nil {
		return err
	}
	return svc.switches().Put(ctx, "mcp", journal.Change{Type: "switch.set", By: p.Actor}, on)
}
