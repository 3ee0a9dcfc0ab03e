package main

import (
	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// offlineEffects describes the server's outbound actions, which nothing here performs.
func offlineEffects() []ruleset.EffectSpec { return services.Specs(effect.Standard(nil, nil, nil)) }

type checkReport struct {
	OK       bool             `json:"ok"`
	Rulesets []string         `json:"rulesets"`
	Problems ruleset.Problems `json:"problems"`
}

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Find the mistakes in rule sets",
		Long: `Check rule-set files, or the folders that hold them, without a server.
A rule set that one calls is found in its folder. Warnings do not fail the check.`,
		Example: "  fermata check examples",
		Args:    asInUse,
		RunE: func(cmd *cobra.Command, paths []string) error {
			named, _, problems := ruleset.Load(paths, offlineEffects())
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
func load(cmd *cobra.Command, paths ...string) (named []*ruleset.RuleSet, all map[string]*ruleset.RuleSet, err error) {
	named, all, problems := ruleset.Load(paths, offlineEffects())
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
