package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
)

var _ = register(&tool{
	name: "list_rules", title: "List rules", readOnly: true,
	description: "Lists single rules with their ids and conditions. Use it to learn which rules apply to an entity or an operation.",
	params: forms.Fields{
		{Name: "ruleset", Type: forms.String, Description: "Only those of this rule set."},
		{Name: "entity", Type: forms.String, Description: "Only those of rule sets about this entity."},
		{Name: "operation", Type: forms.String, Description: "Only those that apply to this operation."},
		{Name: "tag", Type: forms.String, Description: "Only those with this tag, or whose rule set has it."},
		cursorParam, limitParam,
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		page, err := c.library.Rules(ctx, c.p, catalog.RuleFilter{
			Ruleset: c.args.text("ruleset"), Entity: c.args.text("entity"), Operation: c.args.text("operation"),
			Tag: c.args.text("tag"), Page: c.args.page(),
		})
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Rules), "rule", page.NextCursor), nil
	},
})

var _ = register(&tool{
	name: "explain_rule", title: "Explain a rule", readOnly: true,
	description: "Returns one rule in full: its condition, the keys that it reads, its actions, its checks and its definition.",
	params: forms.Fields{
		{Name: "id", Type: forms.String, Required: true, Description: "RULESET/RULE, or the rule's name alone if no other has it."},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		rule, err := c.library.ExplainRule(ctx, c.p, c.args.text("id"))
		if err != nil {
			return nil, err
		}
		return answer(rule, "The rule %s, at line %d of its rule set.", rule.ID, rule.Line), nil
	},
})

var _ = register(&tool{
	name: "compile_ruleset", title: "Bundle a rule set", readOnly: true,
	description: "Returns a checksummed bundle of a rule set with all that it calls, " +
		"and a manifest of the fields and checks that a client can apply itself.",
	params: forms.Fields{nameParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		compiled, err := c.library.Compile(ctx, c.p, c.args.text("name"))
		if err != nil {
			return nil, err
		}
		bundle := compiled.Bundle
		return answer(compiled, "The bundle of %s has %s and the checksum %s. Its manifest has %s for clients.",
			bundle.Name, count(len(bundle.Files), "file"), bundle.Checksum, count(len(compiled.Manifest.Checks), "check")), nil
	},
})
