package mcp

import (
	"context"
	"fmt"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/derive"
	"github.com/fermata/fermata/workflow/ruleset"
)

// These tools read only what they are sent.

var _ = register(&tool{
	name: "derive_ruleset", title: "Derive a rule set", readOnly: true,
	description: "Drafts a rule set with tests from a JSON Schema (draft 7 to 2020-12) or an OpenAPI 3 component, and saves nothing. " +
		"Its notes list each keyword that was not carried over, and where inputs are read differently than by a validator.",
	params: forms.Fields{
		{
			Name: "content", Type: forms.Text, Required: true,
			Description: "The schema or OpenAPI document, as JSON or YAML text. References to other documents are not fetched.",
		},
		{Name: "component", Type: forms.String, Description: "The name of a schema under components/schemas, $defs or definitions."},
		{Name: "name", Type: forms.String, Description: "The rule set's name."},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		file := ruleset.File{Path: "schema", Content: []byte(c.args.text("content"))}
		result, err := derive.Ruleset(ctx, file, derive.Options{Component: c.args.text("component"), Name: c.args.text("name")})
		if err != nil {
			return nil, err
		}
		summary := fmt.Sprintf("Derived %s, with %s in its opening comments. Nothing was saved. Its source follows.",
			result.Name, count(len(result.Notes), "note"))
		return answerText(result, summary, result.Content), nil
	},
})

var _ = register(&tool{
	name: "analyze_source", title: "Find validation in source files", readOnly: true,
	description: "Lists, with file and line, the schemas (JSON Schema, OpenAPI, SQL, protobuf) and validation code (common Go, " +
		"JavaScript, Python and Java libraries, and hand-written guards) in the files sent. It matches patterns, so it can miss some. " +
		"It quotes no values.",
	params: forms.Fields{{
		Name: "files", Type: forms.List, Required: true, Min: number(1), Max: number(1000),
		Items: &forms.Field{Type: forms.Object, Fields: forms.Fields{
			{
				Name: "path", Type: forms.String, Required: true, Max: number(500),
				Description: "The file's name; its extension tells the language.",
			},
			{Name: "content", Type: forms.Text, Description: "The file's text."},
		}},
	}},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		var files []ruleset.File
		for _, row := range c.args.rows("files") {
			files = append(files, ruleset.File{Path: row.text("path"), Content: []byte(row.text("content"))})
		}
		inventory, err := derive.Analyze(ctx, files)
		if err != nil {
			return nil, err
		}
		return answer(inventory, "Found %s in %s; %d skipped.",
			count(len(inventory.Entries), "place"), count(len(files), "file"), len(inventory.Skipped)), nil
	},
})
