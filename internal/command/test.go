package command

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/command/ciformat"
	"github.com/fermata/fermata/internal/core/dryrun"
)

type testReport struct {
	OK     bool                `json:"ok"`
	Passed int                 `json:"passed"`
	Failed int                 `json:"failed"`
	Tests  []dryrun.TestResult `json:"tests"`
	// Unreached lists the rules and rows of the named rule sets that no test came to.
	Unreached []dryrun.Gap `json:"unreached"`
}

func testCommand(own ownActions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "test PATH...",
		Short: "Run the golden tests in rule sets",
		Long: "Run the tests written in rule sets, without a server, and list the rules and table rows\nthat none reached. " +
			"No effect is performed.",
		Example: "  fermata test examples",
		Args:    argsPerUse,
		RunE:    own.runTests,
	}
	addJSONFlag(cmd)
	cmd.Flags().String("junit", "", "also write the results to this `file`, as JUnit XML")
	return cmd
}

func (own ownActions) runTests(cmd *cobra.Command, paths []string) error {
	named, all, err := own.load(cmd, paths...)
	if err != nil {
		return err
	}
	report := testReport{Tests: []dryrun.TestResult{}, Unreached: []dryrun.Gap{}}
	for _, set := range named {
		report.Tests = append(report.Tests, dryrun.Test(cmd.Context(), set, all)...)
	}
	for _, set := range named {
		report.Unreached = append(report.Unreached, dryrun.Gaps(set, report.Tests)...)
	}
	if path := flagText(cmd, "junit"); path != "" {
		if err := ciformat.WriteJUnit(path, report.Tests); err != nil {
			return err
		}
	}
	for _, test := range report.Tests {
		if test.Failed() {
			report.Failed++
		}
	}
	report.OK, report.Passed = report.Failed == 0, len(report.Tests)-report.Failed
	if err := show(cmd, report, printer.tests); err != nil || report.OK {
		return err
	}
	return errReported
}

func (p printer) tests(report testReport) {
	for _, test := range report.Tests {
		if !test.Failed() {
			p.line("ok    %s: %s", test.Ruleset, test.Name)
			continue
		}
		p.line("FAIL  %s: %s (%s:%d)", test.Ruleset, test.Name, test.File, test.Line)
		for _, failure := range test.Failures {
			p.line("      %s", failure)
		}
	}
	if len(report.Tests) == 0 {
		p.line(`No tests: add them under "tests" in a rule set.`)
		return
	}
	p.gaps(report.Unreached)
	p.line("%d passed, %d failed", report.Passed, report.Failed)
}

// gaps gives a line to each rule or table, so that a long table does not bury the results.
func (p printer) gaps(gaps []dryrun.Gap) {
	const maxRows = 10
	for len(gaps) > 0 {
		first, what := gaps[0], "the rule"
		rows := []string{strconv.Itoa(first.Row)}
		for gaps = gaps[1:]; len(gaps) > 0 && first.SameTable(gaps[0]); gaps = gaps[1:] {
			rows = append(rows, strconv.Itoa(gaps[0].Row))
		}
		switch {
		case len(rows) > maxRows:
			what = fmt.Sprintf("rows %s and %d more of", strings.Join(rows[:maxRows], ", "), len(rows)-maxRows)
		case len(rows) > 1:
			what = "rows " + strings.Join(rows, ", ") + " of"
		case first.Row > 0:
			what = "row " + rows[0] + " of"
		}
		p.line("miss  %s: no test reached %s %s (%s:%d)", first.Ruleset, what, first.Rule, first.File, first.Line)
	}
}
