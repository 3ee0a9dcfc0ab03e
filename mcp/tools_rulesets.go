package mcp

import (
	"cmp"
	"context"
	"maps"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

var keyParam = &forms.Field{
	Name: "idempotency_key", Type: forms.String,
	Description: "Any unique text. Sending it again returns the first run and starts no other.",
}

// rulesetTool starts a run. Its arguments are the rule set's inputs and, unless one has that name, a key.
func rulesetTool(rs *ruleset.RuleSet) *tool {
	params, takesKey := rs.Inputs, rs.Inputs.Get(keyParam.Name) == nil
	if takesKey {
		params = append(slices.Clip(params), keyParam)
	}
	return &tool{
		name: rs.Name, title: rs.Title,
		description: cmp.Or(rs.Description, rs.Title, "Runs the rule set "+rs.Name+"."),
		params:      params, skipsValidation: true, output: runSchema(rs.Outputs),
		readOnly: rs.ReadOnly, destructive: rs.Destructive, idempotent: rs.Key != nil,
		openWorld: !rs.ReadOnly && len(rs.Effects)+len(rs.Calls) > 0,
		run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
			request := runs.StartRequest{Ruleset: rs.Name, Inputs: maps.Clone(c.given)}
			if key, given := c.given[keyParam.Name]; given && takesKey {
				valid, err := forms.Fields{keyParam}.Validate(ctx, values{keyParam.Name: key}, nil)
				if err != nil {
					return nil, err
				}
				delete(request.Inputs, keyParam.Name)
				request.IdempotencyKey = values(valid).text(keyParam.Name)
			}
			return c.start(ctx, request, rs.ReadOnly || rs.Key != nil)
		},
	}
}

// start takes repeatable for a run that does no harm, or is no other, if the call is sent again.
func (c *call) start(ctx context.Context, request runs.StartRequest, repeatable bool) (*sdk.CallToolResult, error) {
	return c.once(ctx, repeatable || request.IdempotencyKey != "", func(ctx context.Context) (*sdk.CallToolResult, error) {
		result, err := c.engine.Runs.Start(ctx, c.p, request)
		if err != nil {
			return nil, err
		}
		return c.elicit(ctx, askingState{result: result})
	})
}

// actionTool performs one outbound action as a run of its own.
func actionTool(action ruleset.EffectSpec) *tool {
	return &tool{
		name: access.ActionToolPrefix + action.Name, title: "Action: " + action.Name,
		description: action.Description + " The call is recorded as a run, whose outputs hold the result.",
		params:      typed(action.Params), skipsValidation: true, output: anyRunSchema,
		destructive: true, openWorld: true,
		run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
			return c.once(ctx, false, func(ctx context.Context) (*sdk.CallToolResult, error) {
				result, err := c.engine.Runs.Perform(ctx, c.p, action.Name, c.given)
				if err != nil {
					return nil, err
				}
				return c.answerOutcome(result), nil
			})
		},
	}
}

// typed shows each parameter that takes any value in its most useful shape, since
// some clients refuse a schema without a type. The engine still takes the others.
func typed(params forms.Fields) forms.Fields {
	params = slices.Clone(params)
	for i, param := range params {
		if param.Type != forms.Any {
			continue
		}
		shown := *param
		switch shown.Type = forms.Text; param.Name {
		case "json", "data":
			shown.Type = forms.Object
		case "attach":
			shown.Type, shown.Items = forms.List, &forms.Field{Type: forms.Object}
		}
		params[i] = &shown
	}
	return params
}
