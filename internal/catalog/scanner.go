package catalog

import (
	"context"
	"slices"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// MaxScanFiles bounds the files of one scan.
const MaxScanFiles = 200

// Scanner gives a caller who has a tool the built-in pack, and the patterns of the
// enabled rule sets in its scope. Scanning with it stores nothing.
func (svc *Service) Scanner(ctx context.Context, p access.Principal, tool string) (*scan.Scanner, error) {
	if err := permit.Tool(p, tool); err != nil {
		return nil, err
	}
	sets, err := svc.PatternSets(ctx, p)
	if err != nil {
		return nil, err
	}
	return scan.New(sets).Keyed(svc.IssueNames().Shown), nil
}

// PatternSets returns what p scans with, each rule set cut down to its pattern rules.
func (svc *Service) PatternSets(ctx context.Context, p access.Principal) ([]*ruleset.RuleSet, error) {
	c, err := svc.Current(ctx)
	if err != nil {
		return nil, err
	}
	sets := scan.Pack()
	for _, en := range c.ReachedBy(p) {
		patterns := *en.Set
		patterns.Rules = slices.DeleteFunc(slices.Clone(patterns.Rules), func(rule *ruleset.Rule) bool { return rule.Pattern == nil })
		if !en.Disabled && len(patterns.Rules) > 0 {
			sets = append(sets, &patterns)
		}
	}
	return sets, nil
}
