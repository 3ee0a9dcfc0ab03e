package catalog

import (
	"context"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A RuleFilter picks rules. An empty field picks all, and letter case does not matter.
type RuleFilter struct {
	Ruleset, Entity, Operation, Tag string
	journal.Page
}

// A RulePage is part of a list of rules. The last has no NextCursor.
type RulePage struct {
	Rules      []ruleset.RuleInfo `json:"rules"`
	NextCursor string             `json:"next_cursor,omitempty"`
}

// Rules lists the rules of the published rule sets in p's scope and, if it can scan, of the built-in pack.
func (svc *Service) Rules(ctx context.Context, p access.Principal, filter RuleFilter) (RulePage, error) {
	sets, err := svc.setsFor(ctx, p, "list_rules")
	if err != nil {
		return RulePage{}, err
	}
	return ListRules(sets, filter)
}

// ExplainRule describes one rule in full; see the function [ExplainRule].
func (svc *Service) ExplainRule(ctx context.Context, p access.Principal, id string) (ruleset.Explanation, error) {
	sets, err := svc.setsFor(ctx, p, "explain_rule")
	if err != nil {
		return ruleset.Explanation{}, err
	}
	return ExplainRule(sets, id)
}

func (svc *Service) setsFor(ctx context.Context, p access.Principal, tool string) (sets []*ruleset.RuleSet, _ error) {
	if err := permit.Tool(p, tool); err != nil {
		return nil, err
	}
	if p.OnlyForPatterns(tool) {
		return svc.PatternSets(ctx, p)
	}
	c, err := svc.Current(ctx)
	if err != nil {
		return nil, err
	}
	for _, en := range c.ReachedBy(p) {
		sets = append(sets, en.Set)
	}
	if p.CanUse("scan_files") {
		sets = append(sets, scan.Pack()...)
	}
	return sets, nil
}

// ListRules lists the rules of any rule sets, in their order.
func ListRules(sets []*ruleset.RuleSet, filter RuleFilter) (RulePage, error) {
	after, limit, err := filter.Parse(0)
	if err != nil {
		return RulePage{}, err
	}
	among := func(wanted string, words ...string) bool {
		return wanted == "" || slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, wanted) })
	}
	page := RulePage{Rules: []ruleset.RuleInfo{}}
	for _, rs := range sets {
		for _, rule := range rs.Rules {
			switch info := rs.Describe(rule); {
			case after != nil:
				if info.ID == string(after) {
					after = nil
				}
			case !among(filter.Ruleset, rs.Name),
				!among(filter.Entity, rs.Entity),
				!among(filter.Operation, info.Operations...),
				!among(filter.Tag, info.Tags...):
			case len(page.Rules) == limit:
				page.NextCursor = journal.CursorAt([]byte(page.Rules[limit-1].ID))
				return page, nil
			default:
				page.Rules = append(page.Rules, info)
			}
		}
	}
	if after != nil {
		return page, fault.New(fault.Malformed, "the cursor is not one that this list gave, or its rule has gone")
	}
	return page, nil
}

// ExplainRule finds a rule by RULESET/RULE, or by its name alone if only one has that.
func ExplainRule(sets []*ruleset.RuleSet, id string) (found ruleset.Explanation, _ error) {
	var known, matches []string
	for _, rs := range sets {
		for _, rule := range rs.Rules {
			name := rule.Name
			if strings.Contains(id, "/") {
				name = rs.Name + "/" + name
			}
			if known = append(known, name); name == id {
				found = rs.Explain(rule)
				matches = append(matches, found.ID)
			}
		}
	}
	switch len(matches) {
	case 0:
		return found, fault.New(fault.NotFound, "there is no rule %.100q%s", id, suggest.Hint(id, known)).
			WithHint("list_rules gives the ids.")
	case 1:
		return found, nil
	}
	return ruleset.Explanation{}, fault.New(fault.InvalidValues, "several rules have this name: %.500s", strings.Join(matches, ", ")).
		WithHint("Use one of those ids.")
}

// Compile bundles a published rule set with all that it calls.
func (svc *Service) Compile(ctx context.Context, p access.Principal, name string) (ruleset.Compiled, error) {
	if err := permit.Tool(p, "compile_ruleset"); err != nil {
		return ruleset.Compiled{}, err
	}
	en, err := svc.Entry(ctx, p, name)
	switch {
	case err != nil:
		return ruleset.Compiled{}, err
	case en.Closure == nil:
		return ruleset.Compiled{}, en.Unstartable()
	}
	for callee := range en.Callees {
		if !p.Reaches(callee) {
			return ruleset.Compiled{}, fault.New(fault.Forbidden, "the bundle would hold a rule set that is not among this token's")
		}
	}
	return ruleset.Compile(en.Set, en.Closure), nil
}

// Sources returns the files of a version of a rule set: the one whose digest starts with version, or else the current.
func (svc *Service) Sources(ctx context.Context, p access.Principal, name, version string) ([]SourceFile, error) {
	rs, err := svc.publishedVersion(ctx, p, name, version)
	if err != nil {
		return nil, err
	}
	return SourceFiles(rs.Files()), nil
}

// Diff compares two versions of a rule set, named as for [Service.Sources], as a unified diff.
func (svc *Service) Diff(ctx context.Context, p access.Principal, name, from, to string) (string, error) {
	base, err := svc.publishedVersion(ctx, p, name, from)
	if err != nil {
		return "", err
	}
	later, err := svc.publishedVersion(ctx, p, name, to)
	if err != nil {
		return "", err
	}
	return DiffOf(base, later), nil
}

func (svc *Service) publishedVersion(ctx context.Context, p access.Principal, name, version string) (*ruleset.RuleSet, error) {
	if err := permit.Tool(p, "get_ruleset"); err != nil {
		return nil, err
	}
	en, err := svc.Entry(ctx, p, name)
	switch {
	case err != nil:
		return nil, err
	case version == "":
		return en.Set, nil
	}
	if version, err = en.earlier(version); err != nil {
		return nil, err
	}
	return svc.Version(ctx, version)
}
