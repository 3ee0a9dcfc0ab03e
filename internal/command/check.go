package command

import (
	"github.com/spf13/cobra"

	"github.com/fermata/fermata/workflow/ruleset"
)

type checkReport struct {
	OK       bool             `json:"ok"`
	Rulesets []string         `json:"rulesets"`
	Problems ruleset.Problems `json:"problems"`
}

func checkCommand(own ownActions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find the mistakes in rule sets",
		Long: `Check rule-set files, or the folders that hold them, without a server.
A rule set that one calls is found in its folder. Warnings do not fail the check.`,
		Example: "  fermata check examples",
		Args:    argsPerUse,
		RunE: func(cmd *cobra.Command, paths []string) error {
			named, _, problems := ruleset.Load(paths, own.allSpecs())
			return reportCheck(cmd, named, problems)
		},
	}
	addJSONFlag(cmd)
	return cmd
}

func reportCheck(cmd *cobra.Command, named []*ruleset.RuleSet, problems ruleset.Problems) error {
	report := checkReport{OK: !problems.Failed(), Rulesets: []string{}, Problems: append(ruleset.Problems{}, problems...)}
	for _, set := range named {
		report.Rulesets = append(report.Rulesets, set.Name)
	}
	err := show(cmd, report, func(p printer, report checkReport) {
		p.problems(report.Problems)
		if report.OK {
			p.line("ok: %s", count(len(named), "rule set"))
		}
	})
	if err == nil && !report.OK {
		return errReported
	}
	return err
}

// load returns the rule sets at paths and all that they call, or reports them as check does.
func (own ownActions) load(cmd *cobra.Command, paths ...string) (named []*ruleset.RuleSet, all map[string]*ruleset.RuleSet, err error) {
	named, all, problems := ruleset.Load(paths, own.allSpecs())
	if problems.Failed() {
		return nil, nil, reportCheck(cmd, named, problems)
	}
	errorOutput(cmd).problems(problems)
	return named, all, nil
}

func (p printer) problems(problems ruleset.Problems) {
	for _, problem := range problems {
		p.line("%s", problem)
	}
}
