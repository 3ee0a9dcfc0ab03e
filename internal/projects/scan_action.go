package projects

import (
	"context"
	"io"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// ScanAction returns the action scan. Without rule sets it can only be checked.
func ScanAction(rulesets *catalog.Service) effect.Action {
	framework := &forms.Field{Type: forms.String}
	for _, name := range scan.Frameworks {
		framework.Options = append(framework.Options, name)
	}
	return effect.Action{
		EffectSpec: ruleset.EffectSpec{
			Name: "scan", Local: true, ReadOnly: true,
			Description: "Scans source files with the built-in and the published pattern rules, and gives the report.",
			Params: forms.Fields{
				{Name: "files", Type: forms.Any, Required: true, Description: "A file, or a list of up to 200."},
				{
					Name:        "frameworks",
					Type:        forms.List,
					Items:       framework,
					Description: "Only the rules with one of these tags. By default, all.",
				},
			},
		},
		Perform: func(ctx context.Context, call effect.Call) (any, error) {
			report, err := scanValues(ctx, rulesets, call)
			return report, files.FileFailure("files", err)
		},
	}
}

func scanValues(ctx context.Context, rulesets *catalog.Service, call effect.Call) (none scan.Report, _ error) {
	values, isList := call.Params["files"].([]any)
	if !isList {
		values = []any{call.Params["files"]}
	}
	if len(values) > catalog.MaxScanFiles {
		return none, fault.New(fault.TooLarge, "one scan takes up to %d files", catalog.MaxScanFiles)
	}
	var files []scan.File
	for _, value := range values {
		file, err := readSource(call, value)
		if err != nil {
			return none, err
		}
		files = append(files, file)
	}
	var frameworks []string
	chosen, _ := call.Params["frameworks"].([]any)
	for _, name := range chosen {
		frameworks = append(frameworks, expr.Text(name))
	}
	sets, err := rulesets.PatternSets(ctx, access.Operator()) // a rule set is trusted as its publisher is
	if err != nil {
		return none, err
	}
	report, err := scan.New(sets).Keyed(rulesets.IssueNames().Shown).Scan(ctx, files, frameworks)
	for i := range report.Findings {
		report.Findings[i].Excerpt = "" // the report goes into the log
	}
	return report, err
}

func readSource(call effect.Call, value any) (scan.File, error) {
	file, isFile := run.FileOf(value)
	if !isFile {
		return scan.File{}, fault.New(fault.InvalidValues, "it must be a file or a list of files, and holds %s", expr.TypeName(value))
	}
	content, err := call.Open(value)
	if err != nil {
		return scan.File{}, err
	}
	defer content.Close()
	text, err := io.ReadAll(io.LimitReader(content, scan.MaxFileSize+1)) // enough to be skipped as too large
	return scan.File{Path: file.Name, Content: text}, err
}
