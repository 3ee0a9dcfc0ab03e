package mcp

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/runs"
)

const maxWaitSeconds = 50

var (
	runParam    = &forms.Field{Name: "run_id", Type: forms.String, Required: true, Description: "The run's id."}
	nameParam   = &forms.Field{Name: "name", Type: forms.String, Required: true, Description: "The rule set's name."}
	inputsParam = &forms.Field{Name: "inputs", Type: forms.Object, Description: "The rule set's inputs, by name."}

	runFilterParams = forms.Fields{
		{Name: "ruleset", Type: forms.String, Description: "Only runs of this rule set."},
		{
			Name: "status", Type: forms.String, Options: append(slices.Clip(statuses), string(runs.Stuck)),
			Description: "Only runs with this status.",
		},
		cursorParam, limitParam,
	}
)

func (v values) runFilter() runs.RunFilter {
	return runs.RunFilter{Ruleset: v.text("ruleset"), Status: runs.Status(v.text("status")), Page: v.page()}
}

var _ = register(&tool{
	name: "run_ruleset", title: "Run a rule set", destructive: true, openWorld: true, output: anyRunSchema,
	description: "Starts a run of a rule set by its name, and returns when the run pauses, waits or ends. " +
		"It does what the rule set's own tool does, and can be retried safely with an idempotency key.",
	params: forms.Fields{nameParam, inputsParam, keyParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		return c.start(ctx, runs.StartRequest{
			Ruleset: c.args.text("name"), Inputs: c.args.object("inputs"), IdempotencyKey: c.args.text(keyParam.Name),
		}, false)
	},
})

var _ = register(&tool{
	name: "get_run", title: "Get a run", readOnly: true, output: anyRunSchema,
	description: "Returns a run's status, with its outputs, its error or the form that it waits on.",
	params: forms.Fields{
		runParam,
		{
			Name: "wait_seconds", Type: forms.Number, Min: number(0),
			Description: "Wait this long for the run to go on; more than 50 counts as 50.",
		},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		asked, _ := c.args["wait_seconds"].(json.Number)
		seconds, _ := asked.Float64() // 0 if absent
		result, err := c.engine.Runs.Run(ctx, c.p, c.args.text("run_id"), time.Duration(min(seconds, maxWaitSeconds)*float64(time.Second)))
		if err != nil {
			return nil, err
		}
		return c.answerRun(result), nil
	},
})

var _ = register(&tool{
	name: "list_runs", title: "List runs", readOnly: true,
	description: "Lists runs, newest first: your own or, with access to logs, all runs of your rule sets.",
	params:      runFilterParams,
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		page, err := c.engine.Runs.List(ctx, c.p, c.args.runFilter())
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Runs), "run", page.NextCursor), nil
	},
})

var _ = register(&tool{
	name: "read_log", title: "Read a run's log", readOnly: true,
	description: "Returns a run's events, oldest first, with its log messages and the values that its rule set exposes.",
	params:      forms.Fields{runParam, cursorParam, limitParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		page, err := c.engine.Runs.Events(ctx, c.p, c.args.text("run_id"), c.args.page())
		if err != nil {
			return nil, err
		}
		return answerPage(page, len(page.Events), "event", page.NextCursor), nil
	},
})

var _ = register(&tool{
	name: "cancel_run", title: "Cancel a run", destructive: true, idempotent: true, output: anyRunSchema,
	description: "Ends a run that you started, and closes its form. What the run has already done is not undone.",
	params:      forms.Fields{runParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		result, err := c.engine.Runs.Cancel(ctx, c.p, c.args.text("run_id"))
		if err != nil {
			return nil, err
		}
		return c.answerRun(result), nil
	},
})
