package mcp

import (
	"fmt"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

var (
	sourceParam = &forms.Field{Name: "content", Type: forms.Text, Description: "One rule set, as YAML or JSON. For several, use files."}
	filesParam  = &forms.Field{
		Name: "files", Type: forms.List, Max: number(1000),
		Description: "Rule sets that may call each other, one to a file, and their tables' CSV files.",
		Items: &forms.Field{Type: forms.Object, Fields: forms.Fields{
			{Name: "path", Type: forms.String, Required: true, Description: "The name that problems cite, such as refund.yaml."},
			{Name: "content", Type: forms.Text, Description: "The YAML, JSON or CSV."},
		}},
	}

	scenarioParams = forms.Fields{
		inputsParam,
		{Name: "answers", Type: forms.List, Description: "What happens at each pause, in order.",
			Items: &forms.Field{Type: forms.Object, Fields: forms.Fields{
				{Name: "values", Type: forms.Object, Description: "The form's values."},
				{Name: "expire", Type: forms.Boolean, Description: "Let the form expire instead."},
				{Name: "by", Type: forms.String, Description: "The address of who answers."},
				{Name: "kind", Type: forms.String, Options: []any{"link", "user", "agent", "operator"}},
				{Name: "roles", Type: forms.List, Items: &forms.Field{Type: forms.String}},
				{Name: "refused", Type: forms.Boolean, Description: "Expect this answer to be turned down."},
			}}},
		{
			Name: "effects", Type: forms.List, Items: &forms.Field{Type: forms.Object},
			Description: `The result of each outbound action, in order, or {"error": "message"} for a failure.`,
		},
		{Name: "started_by", Type: forms.String, Description: "The address of who starts the run."},
		{
			Name: "acceptances", Type: forms.List, Items: &forms.Field{Type: forms.String},
			Description: "The rules, or fingerprints, whose findings count as accepted already.",
		},
		{Name: "vars", Type: forms.Object, Description: "Values for vars.NAME."},
		{Name: "now", Type: forms.DateTime, Description: "The time at the start."},
	}
)

// draft reads the files of a call. One without content has nil, for a folder to fill in.
func (c *call) draft(required bool) ([]ruleset.File, error) {
	var files []ruleset.File
	if source := c.args.text("content"); source != "" {
		files = append(files, ruleset.File{Path: "draft.yaml", Content: []byte(source)})
	}
	for i, row := range c.args.rows("files") {
		file := ruleset.File{Path: row.text("path")}
		if source := row.text("content"); source != "" {
			file.Content = []byte(source)
		} else if c.engine != nil {
			return nil, forms.Errors{fmt.Sprintf("files.%d.content", i): "is required"}
		}
		files = append(files, file)
	}
	if required && len(files) == 0 {
		return nil, forms.Errors{"content": "is required, unless files is given"}
	}
	return files, nil
}

func (v values) scenario() dryrun.Scenario {
	s := dryrun.Scenario{Inputs: v.object("inputs"), StartedBy: v.text("started_by"), Vars: map[string]string{}}
	s.Now, _ = expr.ParseTime(v.text("now")) // zero if absent
	for name, value := range v.object("vars") {
		s.Vars[name] = expr.Text(value)
	}
	for _, name := range v.list("acceptances") {
		s.Acceptances = append(s.Acceptances, expr.Text(name))
	}
	for _, row := range v.rows("answers") {
		a := ruleset.Answer{
			Expire: row.flag("expire"), Values: row.object("values"), By: row.text("by"),
			Kind: row.text("kind"), Refused: row.flag("refused"),
		}
		for _, role := range row.list("roles") {
			a.Roles = append(a.Roles, expr.Text(role))
		}
		s.Answers = append(s.Answers, a)
	}
	for _, row := range v.rows("effects") {
		result := ruleset.EffectResult{Value: map[string]any(row)}
		if len(row) == 1 && row.text("error") != "" {
			result = ruleset.EffectResult{Error: row.text("error")}
		}
		s.Effects = append(s.Effects, result)
	}
	return s
}
