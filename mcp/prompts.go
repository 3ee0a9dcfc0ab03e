package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/surface/wire"
)

// maxCompletions is the protocol's limit.
const maxCompletions = 100

func (s *server) prompts() offers {
	prompts := offers{}
	for _, p := range s.engine.Catalog.Prompts(s.who()) {
		described := describePrompt(p)
		prompts[p.Name] = offer{string(wire.Encode(described)), func() { s.addPrompt(described) }}
	}
	return prompts
}

func (s *server) addPrompt(described *sdk.Prompt) {
	s.sdk.AddPrompt(described, func(ctx context.Context, req *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		messages, err := s.engine.Catalog.Prompt(ctx, s.who(), described.Name, req.Params.Arguments)
		if err != nil {
			return nil, s.protocolError(err)
		}
		result := &sdk.GetPromptResult{Description: described.Description}
		for _, m := range messages {
			result.Messages = append(result.Messages, &sdk.PromptMessage{Role: sdk.Role(m.Role), Content: &sdk.TextContent{Text: m.Text}})
		}
		return result, nil
	})
}

// complete offers the values of an argument that start with what was typed.
func (s *server) complete(ctx context.Context, req *sdk.CompleteRequest) (*sdk.CompleteResult, error) {
	var found sdk.CompletionResultDetails
	for _, candidate := range s.candidates(ctx, req.Params.Ref, req.Params.Argument.Name) {
		if text := expr.Text(candidate); strings.HasPrefix(strings.ToLower(text), strings.ToLower(req.Params.Argument.Value)) {
			found.Values = append(found.Values, text)
		}
	}
	found.Total, found.HasMore = len(found.Values), len(found.Values) > maxCompletions
	found.Values = found.Values[:min(found.Total, maxCompletions)]
	return &sdk.CompleteResult{Completion: found}, nil
}

func (s *server) candidates(ctx context.Context, ref *sdk.CompleteReference, argument string) (all []any) {
	switch {
	case ref.URI == runsResource.template && argument == "status":
		return statuses
	case ref.URI == runsResource.template && argument == "ruleset", ref.URI == rulesetResource.template:
		found, _ := s.library.Rulesets(ctx, s.who(), "") // a token that may not list them is offered none
		for _, rs := range found {
			all = append(all, rs.Name)
		}
	case ref.URI == docsResource.template && docsResource.allowed(s.who()):
		for _, t := range manual() {
			all = append(all, t.Name)
		}
	}
	for _, p := range s.engine.Catalog.Prompts(s.who()) {
		switch f := p.Arguments.Get(argument); {
		case p.Name != ref.Name || f == nil:
		case f.Type == forms.Boolean:
			return []any{true, false}
		default:
			return f.Options
		}
	}
	return all
}
