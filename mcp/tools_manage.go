package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
)

var _ = register(&tool{
	name: "save_ruleset", title: "Publish rule sets", destructive: true, idempotent: true,
	description: "Publishes rule sets, all or none, and makes them live at once. Runs under way keep their version. " +
		"Try check_ruleset first.",
	params: forms.Fields{sourceParam, filesParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		files, err := c.draft(true)
		if err != nil {
			return nil, err
		}
		published, err := c.engine.Catalog.Publish(ctx, c.p, files...)
		if err != nil {
			return nil, err
		}
		var names []string
		for _, rs := range published.Rulesets {
			names = append(names, rs.Name)
		}
		return answer(published, "Published %s, with %s.", strings.Join(names, ", "), count(len(published.Warnings), "warning")), nil
	},
})

var _ = register(&tool{
	name: "delete_ruleset", title: "Delete a rule set", destructive: true, idempotent: true,
	description: "Deletes a rule set. Runs under way finish on their own version.",
	params:      forms.Fields{nameParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		name := c.args.text("name")
		if err := c.engine.Catalog.DeleteRuleset(ctx, c.p, name); err != nil {
			return nil, err
		}
		return answerText(map[string]any{"name": name, "deleted": true}, "Deleted "+name+"."), nil
	},
})

var _ = register(&tool{
	name: "set_ruleset_enabled", title: "Enable or disable a rule set", destructive: true, idempotent: true,
	description: "Enables or disables a rule set. A disabled one starts no runs; those under way go on.",
	params:      forms.Fields{nameParam, {Name: "enabled", Type: forms.Boolean, Required: true, Description: "Whether it can be started."}},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		info, err := c.engine.Catalog.SetEnabled(ctx, c.p, c.args.text("name"), c.args.flag("enabled"))
		if err != nil {
			return nil, err
		}
		if info.Enabled {
			return answer(info, "%s is enabled.", info.Name), nil
		}
		return answer(info, "%s is disabled.", info.Name), nil
	},
})
