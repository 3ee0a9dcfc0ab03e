package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A tool is one thing that an agent can call.
type tool struct {
	name, title, description string
	params                   forms.Fields
	// skipsValidation means that the engine validates the arguments, so only call.given is set.
	skipsValidation bool
	// output is the schema of the structured result, if it has one. Clients hold refusals to it too.
	output map[string]any

	readOnly, destructive, idempotent bool
	// openWorld means that the tool may act on other systems.
	openWorld bool
	// needsServer keeps an authoring or scan tool from being served on a folder, where call.engine is nil.
	needsServer bool

	run func(context.Context, *call) (*sdk.CallToolResult, error)
}

// builtIn holds every tool that does not come from a rule set or an action.
var builtIn []*tool

// register serves a built-in tool to those whom its row in package access gives it.
func register(t *tool) *tool { //nolint:unparam // the result lets a file declare a tool without an init function
	builtIn = append(builtIn, t)
	return t
}

// A call is one use of a tool.
type call struct {
	*server
	p       access.Principal
	request *sdk.CallToolRequest
	// given holds the arguments as they were sent, and args as the validator read them.
	given, args values
	// output is the schema of the result, if the tool has one.
	output map[string]any
}

// values reads a validated map, in which a member has its field's type or is nil.
type values map[string]any

func (v values) text(name string) string {
	text, _ := v[name].(string)
	return text
}

func (v values) flag(name string) bool { return v[name] == true }

func (v values) integer(name string) int {
	number, _ := v[name].(json.Number)
	n, _ := strconv.Atoi(string(number)) // its field bounds it
	return n
}

func (v values) object(name string) map[string]any {
	object, _ := v[name].(map[string]any)
	return object
}

func (v values) list(name string) []any {
	list, _ := v[name].([]any)
	return list
}

func (v values) rows(name string) []values {
	var rows []values
	for _, row := range v.list(name) {
		object, _ := row.(map[string]any)
		rows = append(rows, object)
	}
	return rows
}

func number(n int) json.Number { return json.Number(strconv.Itoa(n)) }

var (
	cursorParam = &forms.Field{Name: "cursor", Type: forms.String, Description: "The next_cursor of the previous page."}
	limitParam  = &forms.Field{
		Name: "limit", Type: forms.Integer, Min: number(1), Max: number(1000), Description: "The most entries to return; 50 unless given.",
	}
)

func (v values) page() journal.Page {
	return journal.Page{Cursor: v.text("cursor"), Limit: v.integer("limit")}
}

func (t *tool) describe() *sdk.Tool {
	described := &sdk.Tool{
		Name: t.name, Title: t.title, Description: t.description, InputSchema: wire.Encode(t.params.Schema()),
		Annotations: &sdk.ToolAnnotations{
			Title: t.title, ReadOnlyHint: t.readOnly, IdempotentHint: t.readOnly || t.idempotent,
			DestructiveHint: &t.destructive, OpenWorldHint: &t.openWorld,
		},
	}
	if t.output != nil {
		described.OutputSchema = wire.Encode(t.output)
	}
	return described
}

// addTool uses the SDK's raw form, which keeps numbers exact and leaves validation to forms.
func (s *server) addTool(t *tool) {
	s.sdk.AddTool(t.describe(), func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		ctx, cancel := s.deliveries.whileConnected(ctx, req)
		defer cancel()
		defer reportProgress(ctx, req)()
		result, err := t.serve(ctx, &call{server: s, output: t.output, p: s.who(), request: req})
		if err != nil {
			return refusalResult(report(s.logger, err)), nil
		}
		return result, nil
	})
}

func (t *tool) serve(ctx context.Context, c *call) (_ *sdk.CallToolResult, err error) {
	if c.given, err = parseArguments(c.request.Params.Arguments); err != nil {
		return nil, err
	}
	if !t.skipsValidation {
		if c.args, err = t.params.Validate(ctx, c.given, nil); err != nil {
			return nil, err
		}
	}
	if c.request.Params.RequestState != "" || len(c.request.Params.InputResponses) > 0 {
		return c.resume(ctx)
	}
	return t.run(ctx, c)
}

func parseArguments(raw json.RawMessage) (values, error) {
	if len(raw) == 0 {
		return values{}, nil
	}
	parsed, err := expr.ParseJSON(raw)
	if err != nil {
		return nil, fault.New(fault.Malformed, "the arguments cannot be read: %v", err)
	}
	switch parsed := parsed.(type) {
	case nil:
		return values{}, nil
	case map[string]any:
		return parsed, nil
	}
	return nil, fault.New(fault.Malformed, "the arguments must be an object, not %s", expr.TypeName(parsed))
}

// answer gives a summary and the data. The data is repeated as text, since many
// clients show a model nothing else.
func answer(data any, format string, args ...any) *sdk.CallToolResult {
	structured := wire.Encode(data)
	return &sdk.CallToolResult{
		Content:           []sdk.Content{&sdk.TextContent{Text: fmt.Sprintf(format, args...)}, &sdk.TextContent{Text: string(structured)}},
		StructuredContent: structured,
	}
}

// answerText is for data that the text already gives in full.
func answerText(data any, texts ...string) *sdk.CallToolResult {
	result := &sdk.CallToolResult{StructuredContent: wire.Encode(data)}
	for _, text := range texts {
		result.Content = append(result.Content, &sdk.TextContent{Text: text})
	}
	return result
}

// answerPage summarizes one page of a list.
func answerPage(data any, n int, noun, nextCursor string) *sdk.CallToolResult {
	if nextCursor != "" {
		return answer(data, "%s. There are more: call again with next_cursor as the cursor.", count(n, noun))
	}
	return answer(data, "%s.", count(n, noun))
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// orEmpty makes a list without entries read [] in JSON.
func orEmpty[S ~[]E, E any](list S) S {
	if list == nil {
		return S{}
	}
	return list
}
