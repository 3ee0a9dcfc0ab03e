package command

import (
	"crypto/sha256"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/ruleset"
)

func evalCommand(own ownActions) *cobra.Command {
	var answers []string
	cmd := &cobra.Command{
		Use:   "eval FILE [key=value]...",
		Short: "Dry-run a rule set",
		Long: `Run a rule set without a server, and show its way, findings and changes. It stores
nothing, and stops at the first outbound action, or at the first form that has no --answer.

` + valuesHelp,
		Example: `  fermata eval examples/expense_approval.yaml employee=Kim amount=900 --answer '{decision: approve}'`,
		Args:    argsPerUse,
		RunE:    func(cmd *cobra.Command, args []string) error { return own.eval(cmd, args[0], args[1:], answers) },
	}
	addInputFlag(cmd)
	addJSONFlag(cmd)
	cmd.Flags().StringArrayVar(&answers, "answer", nil,
		"answer the next form with these JSON or YAML `values`, or with \"expire\"; repeatable")
	cmd.Flags().StringArray("accept", nil, "count the findings of this `rule`, or with this fingerprint, as accepted; repeatable")
	cmd.Flags().String("started-by", "", "the e-mail `address` of whoever starts the run")
	cmd.Flags().String("now", "", "the `time` at which it starts (default: the present)")
	return cmd
}

func (own ownActions) eval(cmd *cobra.Command, path string, pairs, answers []string) error {
	scenario, err := readScenario(cmd, answers)
	if err != nil {
		return err
	}
	named, all, err := own.load(cmd, path)
	if err != nil {
		return err
	}
	if len(named) != 1 {
		return usagef("%s holds %s; name one file", path, count(len(named), "rule set"))
	}
	source := valueSource{fields: func() (forms.Fields, error) { return named[0].Inputs, nil }, store: describeFile}
	if scenario.Inputs, err = source.read(cmd, pairs); err != nil {
		return err
	}
	outcome, err := dryrun.Evaluate(cmd.Context(), named[0], all, scenario)
	if err != nil {
		return err
	}
	if err := show(cmd, outcome, printer.outcome); err != nil {
		return err
	}
	return statusError(runs.Status(outcome.Status))
}

func readScenario(cmd *cobra.Command, answers []string) (scenario dryrun.Scenario, err error) {
	scenario = dryrun.Scenario{StartedBy: flagText(cmd, "started-by"), Vars: environmentUnder(varPrefix), Now: time.Now()}
	scenario.Acceptances, _ = cmd.Flags().GetStringArray("accept") // it is declared
	if now := flagText(cmd, "now"); now != "" {
		if scenario.Now, err = expr.ParseTime(now); err != nil {
			return scenario, usagef("--now: %w", err)
		}
	}
	for _, text := range answers {
		answer := ruleset.Answer{Expire: text == "expire"}
		if !answer.Expire {
			if answer.Values, err = parseValues("--answer", []byte(text)); err != nil {
				return scenario, usageError{err}
			}
		}
		scenario.Answers = append(scenario.Answers, answer)
	}
	return scenario, nil
}

// describeFile returns the value that a server would give the file, without storing it.
func describeFile(name, mediaType string, content io.Reader) (any, error) {
	digest := sha256.New()
	size, err := io.Copy(digest, content)
	if err != nil {
		return nil, err
	}
	return expr.Normalize(map[string]any{
		"name": name, "type": mediaType, "size": size, "digest": fmt.Sprintf("sha256:%x", digest.Sum(nil)),
	})
}

func (d *details) addFinding(severity, status, rule, field, message, fix string) {
	d.add("finding", severity+" in rule "+rule+", "+status+": "+message)
	d.add("  field", field)
	d.add("  fix", fix)
}

func (p printer) outcome(o dryrun.Outcome) {
	var d details
	for _, rule := range o.Rules {
		verb := "skipped"
		if rule.Fired {
			verb = "fired"
		}
		d.add(verb, rule.Ruleset+"/"+rule.Rule)
	}
	for _, hit := range o.Tables {
		d.add("rows hit", fmt.Sprintf("%s/%s %v", hit.Ruleset, hit.Rule, hit.Rows))
	}
	for _, message := range o.Logs {
		d.add("log", message)
	}
	for _, effect := range o.Effects {
		d.add("would do", effect.Action+" "+formatValue(effect.Params))
	}
	d.addValues("changes", o.Changes)
	d.add("status", o.Status)
	d.add("decision", o.Decision)
	for _, f := range o.Findings {
		d.addFinding(f.Severity, f.Status, f.Rule, f.Field, f.Message, f.Fix)
	}
	if o.Error != nil {
		d.add("error", o.Error.Message+" ("+o.Error.Code+")")
	}
	d.addValues("outputs", o.Outputs)
	if o.Form == nil {
		p.table(d)
		return
	}
	d.add("form", o.Form.Title)
	p.table(d)
	p.fields(o.Form.Fields)
}
