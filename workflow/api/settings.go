package api

import (
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/fault"
)

type mcpSetting struct {
	Enabled *bool `json:"enabled" jsonschema:"The stored switch. A server started with --mcp serves MCP whatever it says."`
}

func settingRoutes(e *services.All) resource {
	return resource{"settings", []route{{
		method: "GET", path: v1 + "/settings/mcp", id: "getMCPSetting", summary: "Read the switch that turns MCP on",
		endpoint: gives(func(c *call) (mcpSetting, error) {
			on, err := e.Identity.MCPEnabled(c.ctx)
			return mcpSetting{&on}, err
		}),
	}, {
		method: "PUT", path: v1 + "/settings/mcp", id: "setMCPSetting", summary: "Turn MCP on or off",
		endpoint: exchanges(func(c *call, s mcpSetting) (mcpSetting, error) {
			if s.Enabled == nil {
				return s, fault.New(fault.Malformed, `the body needs "enabled": true or false`)
			}
			return s, e.Identity.SetMCPEnabled(c.ctx, c.by, *s.Enabled)
		}),
	}}}
}
