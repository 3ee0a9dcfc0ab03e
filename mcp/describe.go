package mcp

import (
	"cmp"
	"encoding/json"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Describe returns a rule set's entries in tools/list and prompts/list.
func Describe(rs *ruleset.RuleSet) (tool json.RawMessage, prompts []json.RawMessage) {
	for _, p := range rs.Prompts {
		prompts = append(prompts, wire.Encode(describePrompt(p)))
	}
	return wire.Encode(rulesetTool(rs).describe()), prompts
}

func describePrompt(p *ruleset.Prompt) *sdk.Prompt {
	described := &sdk.Prompt{Name: p.Name, Description: cmp.Or(p.Description, p.Name)}
	for _, f := range p.Arguments {
		described.Arguments = append(described.Arguments, &sdk.PromptArgument{
			Name: f.Name, Title: f.Label, Description: f.Description, Required: f.Required && f.Default == nil,
		})
	}
	return described
}
