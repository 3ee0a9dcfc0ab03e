package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/wire"
)

var linkParam = &forms.Field{
	Name: "link", Type: forms.String, Required: true, Description: "The form's link: form.url of a paused run, or the token at its end.",
}

var _ = register(&tool{
	name: "read_form", title: "Read a form", readOnly: true,
	description: "Reads the form that a paused run waits on: " +
		"its question, its fields with their current values, and whether you may answer it. Reading uses nothing up.",
	params: forms.Fields{linkParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		form, err := c.engine.Runs.Form(ctx, c.p, c.args.text("link"))
		if err != nil {
			return nil, err
		}
		if form.Refusal != nil {
			return answer(form, "The form %q. You may not answer it. %s", form.Title, wire.Explain(form.Refusal)), nil
		}
		return answer(form, "The form %q. Answer it with submit_form; a field that you omit keeps its value.", form.Title), nil
	},
})

var _ = register(&tool{
	name: "submit_form", title: "Answer a form", openWorld: true, output: anyRunSchema,
	description: "Answers a form that allows agents, and resumes its run. Returns the run's result, which may be another pause. " +
		"An accepted answer cannot be taken back; a refused one leaves the form open.",
	params: forms.Fields{
		linkParam,
		{Name: "values", Type: forms.Object, Required: true, Description: "A value for each field, by name, as read_form describes them."},
		{
			Name: "submission_id", Type: forms.String,
			Description: "Any unique text. Sending it again with the same values answers only once.",
		},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		answer := runs.Submission{Values: c.args.object("values"), ID: c.args.text("submission_id")}
		return c.once(ctx, answer.ID != "", func(ctx context.Context) (*sdk.CallToolResult, error) {
			result, err := c.engine.Runs.Submit(ctx, c.p, c.args.text("link"), answer)
			if err != nil {
				return nil, err
			}
			return c.answerOutcome(result, "The answer was accepted."), nil
		})
	},
})

var _ = register(&tool{
	name: "list_forms", title: "List open forms", readOnly: true,
	description: "Lists the open forms that you may answer, with their links, soonest deadline first.",
	params:      forms.Fields{cursorParam, limitParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		page, err := c.engine.Runs.Forms(ctx, c.p, c.args.page())
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Forms), "open form", page.NextCursor), nil
	},
})
