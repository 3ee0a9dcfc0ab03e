package mcp

import (
	"context"
	"fmt"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A library is where the authoring tools find rule sets: an engine, or a folder.
type library interface {
	Rulesets(ctx context.Context, p access.Principal, query string) ([]catalog.RulesetInfo, error)
	Ruleset(ctx context.Context, p access.Principal, name string) (catalog.RulesetInfo, error)
	Sources(ctx context.Context, p access.Principal, name, version string) ([]catalog.SourceFile, error)
	ListActions(ctx context.Context, p access.Principal) ([]ruleset.ActionDoc, error)
	Check(ctx context.Context, p access.Principal, files ...ruleset.File) (ruleset.Problems, []dryrun.TestResult, error)
	Evaluate(ctx context.Context, p access.Principal, name string, draft []ruleset.File, scenario dryrun.Scenario) (dryrun.Outcome, error)
	Rules(ctx context.Context, p access.Principal, filter catalog.RuleFilter) (catalog.RulePage, error)
	ExplainRule(ctx context.Context, p access.Principal, id string) (ruleset.Explanation, error)
	Compile(ctx context.Context, p access.Principal, name string) (ruleset.Compiled, error)
	Scanner(ctx context.Context, p access.Principal, tool string) (*scan.Scanner, error)
}

// served is the library of a running server.
type (
	served struct {
		*publishedSets
		*draftSets
	}
	publishedSets = catalog.Service
	draftSets     = review.Service
)

var _ = register(&tool{
	name: "list_rulesets", title: "List rule sets", readOnly: true,
	description: "Lists rule sets with their descriptions, inputs and outputs.",
	params: forms.Fields{
		{Name: "query", Type: forms.String, Description: "Only those with this text in their name, title, description or tags."},
	},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		found, err := c.library.Rulesets(ctx, c.p, c.args.text("query"))
		if err != nil {
			return nil, err
		}
		return answerPage(map[string]any{"rulesets": orEmpty(found)}, len(found), "rule set", ""), nil
	},
})

var _ = register(&tool{
	name: "get_ruleset", title: "Get a rule set", readOnly: true,
	description: "Returns a rule set's source and the CSV files of its tables, with its version, inputs and outputs.",
	params:      forms.Fields{nameParam},
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		info, err := c.library.Ruleset(ctx, c.p, c.args.text("name"))
		if err != nil {
			return nil, err
		}
		files, err := c.library.Sources(ctx, c.p, info.Name, info.Version)
		if err != nil {
			return nil, err
		}
		texts := []string{fmt.Sprintf("%s, version %s. Its source follows.", info.Name, info.Version), info.Source}
		for _, sheet := range files[1:] {
			texts = append(texts, fmt.Sprintf("Its file %s follows; send it with any draft of the rule set.", sheet.Path), sheet.Content)
		}
		return answerText(struct {
			catalog.RulesetInfo
			Files []catalog.SourceFile `json:"files,omitempty"`
		}{info, files[1:]}, texts...), nil
	},
})

var _ = register(&tool{
	name: "check_ruleset", title: "Check a draft", readOnly: true,
	description: "Checks rule sets without saving them, and runs their golden tests. Returns every problem with its file, line and column.",
	params:      forms.Fields{sourceParam, filesParam},
	run:         checkRuleset,
})

var _ = register(&tool{
	name: "evaluate_ruleset", title: "Try a rule set", readOnly: true,
	description: "Makes a dry run of a rule set or an unsaved draft: it performs no effect and stores nothing. " +
		"It stops at the first form or outbound action that it has no answer for, and shows which rules fired.",
	params: append(forms.Fields{
		{Name: "name", Type: forms.String, Description: "The rule set's name. Without it, the draft's first file is run."},
		sourceParam, filesParam,
	}, scenarioParams...),
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		draft, err := c.draft(false)
		if err != nil {
			return nil, err
		}
		if c.args.text("name") == "" && len(draft) == 0 {
			return nil, forms.Errors{"name": "is required, unless content or files is given"}
		}
		outcome, err := c.library.Evaluate(ctx, c.p, c.args.text("name"), draft, c.args.scenario())
		if err != nil {
			return nil, err
		}
		return answer(outcome, "%s", narrateOutcome(outcome)), nil
	},
})

var _ = register(&tool{
	name: "list_actions", title: "List actions", readOnly: true,
	description: "Lists the actions that a rule can use, each with the JSON Schema of its parameters.",
	run: func(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
		actions, err := c.library.ListActions(ctx, c.p)
		if err != nil {
			return nil, err
		}
		return answerPage(map[string]any{"actions": actions}, len(actions), "action", ""), nil
	},
})

var _ = register(&tool{
	name: "read_docs", title: "Read the manual", readOnly: true,
	description: "Returns a page of Fermata's manual or, without a topic, the list of pages. " +
		"Read the topic language before writing a rule set.",
	params: forms.Fields{{Name: "topic", Type: forms.String, Description: "The page's name."}},
	run: func(_ context.Context, c *call) (*sdk.CallToolResult, error) {
		if c.args.text("topic") == "" {
			return answerPage(map[string]any{"topics": manual()}, len(manual()), "topic", ""), nil
		}
		t, err := findTopic(c.args.text("topic"))
		if err != nil {
			return nil, err
		}
		return answerText(map[string]any{"topic": t.Name, "content": t.content}, t.content), nil
	},
})

func checkRuleset(ctx context.Context, c *call) (*sdk.CallToolResult, error) {
	files, err := c.draft(c.engine != nil) // a folder can check itself
	if err != nil {
		return nil, err
	}
	problems, tests, err := c.library.Check(ctx, c.p, files...)
	if err != nil {
		return nil, err
	}
	ok := !problems.Failed() && !slices.ContainsFunc(tests, dryrun.TestResult.Failed)
	return answerText(map[string]any{"ok": ok, "problems": orEmpty(problems), "tests": orEmpty(tests)}, narrateChecks(problems, tests)), nil
}

func narrateChecks(problems ruleset.Problems, tests []dryrun.TestResult) string {
	var lines strings.Builder
	for _, problem := range problems {
		fmt.Fprintf(&lines, "\n%s", problem)
	}
	failed := 0
	for _, test := range tests {
		if test.Failed() {
			failed++
			fmt.Fprintf(&lines, "\n%s", test.Complaint())
		}
	}
	return fmt.Sprintf("%s; %d of %s passed.%s", count(len(problems), "problem"), len(tests)-failed, count(len(tests), "test"), &lines)
}
