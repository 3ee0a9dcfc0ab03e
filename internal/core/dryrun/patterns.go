package dryrun

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/ruleset"
)

// patternTests gives one result for each pattern that has examples, a before or an after.
func patternTests(ctx context.Context, rs *ruleset.RuleSet) (results []TestResult) {
	var scanner *scan.Scanner
	for _, rule := range rs.Rules {
		p := rule.Pattern
		if p == nil || len(p.MustMatch)+len(p.MustNotMatch)+len(p.Before)+len(p.After) == 0 {
			continue
		}
		if scanner == nil {
			scanner = scan.New([]*ruleset.RuleSet{rs})
		}
		result := TestResult{Ruleset: rs.Name, Name: "pattern " + rule.Name, File: rs.File, Line: rule.Line}
		try := func(what string, e ruleset.PatternExample, mustMatch bool) {
			if failure := tryExample(ctx, scanner, rs.Describe(rule).ID, p, e, mustMatch); failure != "" {
				result.Failures = append(result.Failures, what+" "+failure)
			}
		}
		if p.Before != "" {
			try("before", ruleset.PatternExample{Text: p.Before}, true)
		}
		if p.After != "" {
			try("after", ruleset.PatternExample{Text: p.After}, false)
		}
		for i, e := range slices.Concat(p.MustMatch, p.MustNotMatch) {
			try(fmt.Sprintf("the example at line %d", e.Line), e, i < len(p.MustMatch))
		}
		results = append(results, result)
	}
	return results
}

// tryExample says what is wrong with an example, or gives "".
func tryExample(
	ctx context.Context, scanner *scan.Scanner, id string, p *ruleset.Pattern, e ruleset.PatternExample, mustMatch bool,
) string {
	language := "text"
	if len(p.Languages) > 0 {
		language = p.Languages[0]
	}
	path, _ := scan.SnippetPath(language) // the parser has checked it
	v, err := scanner.VerifyFix(ctx, scan.File{Path: cmp.Or(e.Path, path), Content: []byte(e.Text)}, id, "", nil)
	switch matched := v.Status == scan.NotResolved; {
	case err != nil:
		return "fails: " + err.Error()
	case mustMatch && !matched:
		return "must match, but does not"
	case !mustMatch && matched:
		return "must not match, but does"
	}
	return ""
}
