package ciformat

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"

	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/ruleset"
)

var sarifLevels = map[string]string{"error": "error", "warning": "warning", "info": "note"}

// SARIF gives a report as SARIF 2.1.0.
func SARIF(report scan.Report, sets []*ruleset.RuleSet, version string) any {
	type object = map[string]any
	text := func(s string) object { return object{"text": s} }
	file := func(path string) object { return object{"uri": (&url.URL{Path: path}).String()} }
	rules, results, notes := []object{}, []object{}, []object{}
	for _, set := range sets {
		for _, rule := range set.Rules {
			info, p := set.Describe(rule), rule.Pattern
			i := slices.IndexFunc(report.Findings, func(f scan.Finding) bool { return f.Rule == info.ID })
			if p == nil || i < 0 {
				continue
			}
			message := report.Findings[i].Message
			tags := append([]string{"security"}, report.Findings[i].Frameworks...)
			if p.CWE > 0 {
				tags = append(tags, fmt.Sprintf("external/cwe/cwe-%d", p.CWE))
			}
			rules = append(rules, object{
				"id": info.ID, "shortDescription": text(message), "fullDescription": text(cmp.Or(p.Why, message)),
				"help":                 text(cmp.Or(p.Fix, message)),
				"defaultConfiguration": object{"level": sarifLevels[p.Severity]}, "properties": object{"tags": tags},
			})
		}
	}
	for _, f := range report.Findings {
		place := object{"artifactLocation": file(f.Path), "region": object{"startLine": f.Line, "snippet": text(f.Excerpt)}}
		results = append(results, object{
			"ruleId": f.Rule, "level": sarifLevels[f.Severity], "message": text(f.Message),
			"locations": []object{{"physicalLocation": place}}, "partialFingerprints": object{"fermata/v1": f.Fingerprint},
		})
	}
	for _, s := range report.Skipped {
		notes = append(notes, object{
			"level": "note", "message": text("Skipped: " + s.Reason),
			"locations": []object{{"physicalLocation": object{"artifactLocation": file(s.Path)}}},
		})
	}
	return object{"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": []object{{
		"tool":        object{"driver": object{"name": "fermata", "version": version, "rules": rules}},
		"invocations": []object{{"executionSuccessful": true, "toolExecutionNotifications": notes}},
		"results":     results,
	}}}
}
