package command

import (
	"context"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/command/ciformat"
	"github.com/fermata/fermata/internal/command/sourcetree"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/ruleset"
)

type scanOptions struct {
	frameworks, patterns []string
	format               string
	own                  ownActions
}

func scanCommand(own ownActions) *cobra.Command {
	o := scanOptions{own: own}
	cmd := &cobra.Command{
		Use:   "scan PATH...",
		Short: "Check source files against policy",
		Long: `Apply the built-in patterns, and any of your own, to files and folders.
What .gitignore names is left out. A finding of severity error fails the command.`,
		Example: "  fermata scan . --framework gdpr",
		Args:    argsPerUse,
		RunE:    o.run,
	}
	cmd.Flags().StringSliceVar(&o.frameworks, "framework", nil, "apply only the rules for these: "+strings.Join(scan.Frameworks, ", "))
	cmd.Flags().StringArrayVar(&o.patterns, "patterns", nil, "a rule-set file or folder with further patterns")
	cmd.Flags().StringVar(&o.format, "format", "text", "text, json or sarif")
	addProjectFlags(cmd)
	addJSONFlag(cmd)
	return cmd
}

func (o *scanOptions) run(cmd *cobra.Command, paths []string) error {
	switch o.format = strings.ToLower(o.format); {
	case !slices.Contains([]string{"text", "json", "sarif"}, o.format):
		return usagef("--format must be text, json or sarif, not %q", o.format)
	case wantsJSON(cmd) && o.format == "sarif":
		return usagef("give either --json or --format sarif")
	}
	if _, err := scan.CheckFrameworks(o.frameworks); err != nil {
		return usagef("--framework: %w", err)
	}
	sets, err := o.ruleSets(cmd)
	if err != nil {
		return err
	}
	report, err := o.scan(cmd, paths, sets)
	switch {
	case err != nil:
	case o.format == "sarif":
		err = output(cmd).json(ciformat.SARIF(report, sets, version()))
	case o.format == "json":
		err = output(cmd).json(report)
	default:
		err = show(cmd, report, printer.scanReport)
	}
	if err == nil && report.Blocks() {
		return errReported
	}
	return err
}

func (o *scanOptions) scan(cmd *cobra.Command, paths []string, sets []*ruleset.RuleSet) (scan.Report, error) {
	if flagText(cmd, "project") != "" {
		return scanProject(cmd, paths)
	}
	scanner := scan.New(sets)
	return sourcetree.Scan(cmd.Context(), paths, func(ctx context.Context, files []scan.File) (scan.Report, error) {
		return scanner.Scan(ctx, files, o.frameworks)
	})
}

func (o *scanOptions) ruleSets(cmd *cobra.Command) ([]*ruleset.RuleSet, error) {
	if o.patterns == nil {
		return scan.Pack(), nil
	}
	named, _, err := o.own.load(cmd, o.patterns...)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(named, func(set *ruleset.RuleSet) bool {
		return slices.ContainsFunc(set.Rules, func(r *ruleset.Rule) bool { return r.Pattern != nil })
	}) {
		return nil, usagef("--patterns: no rule in %s has a pattern", strings.Join(o.patterns, ", "))
	}
	return append(scan.Pack(), named...), nil
}

func (p printer) scanReport(report scan.Report) {
	for _, f := range report.Findings {
		p.line("%s:%d: %s: %s (%s)", f.Path, f.Line, f.Severity, f.Message, f.Rule)
		p.text("    ", f.Excerpt+"\n"+f.Fix)
	}
	for _, s := range report.Skipped {
		p.line("skipped %s: %s", s.Path, s.Reason)
	}
	p.line("%s scanned, %d skipped: %s, %s, %d info; score %d", count(report.Files, "file"), len(report.Skipped),
		count(report.Counts["error"], "error"), count(report.Counts["warning"], "warning"), report.Counts["info"], report.Score)
}
