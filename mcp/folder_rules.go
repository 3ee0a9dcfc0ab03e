package mcp

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

func (f folder) inOrder() ([]*ruleset.RuleSet, error) {
	all, err := f.validSets(".")
	return slices.SortedFunc(maps.Values(all), func(a, b *ruleset.RuleSet) int { return strings.Compare(a.Name, b.Name) }), err
}

func (f folder) Rules(_ context.Context, _ access.Principal, filter catalog.RuleFilter) (catalog.RulePage, error) {
	sets, err := f.inOrder()
	if err != nil {
		return catalog.RulePage{}, err
	}
	return catalog.ListRules(append(sets, scan.Pack()...), filter)
}

func (f folder) ExplainRule(_ context.Context, _ access.Principal, id string) (ruleset.Explanation, error) {
	sets, err := f.inOrder()
	if err != nil {
		return ruleset.Explanation{}, err
	}
	return catalog.ExplainRule(append(sets, scan.Pack()...), id)
}

func (f folder) Compile(_ context.Context, _ access.Principal, name string) (ruleset.Compiled, error) {
	all, err := f.validSets(".")
	if err != nil {
		return ruleset.Compiled{}, err
	}
	rs, err := find(all, name)
	if err != nil {
		return ruleset.Compiled{}, err
	}
	if problems := linkDeeply([]*ruleset.RuleSet{rs}, all); problems.Failed() {
		return ruleset.Compiled{}, problems
	}
	return ruleset.Compile(rs, all), nil
}

// Sources ignores the version, since a folder has only one.
func (f folder) Sources(_ context.Context, _ access.Principal, name, _ string) (files []catalog.SourceFile, _ error) {
	all, err := f.validSets(".")
	if err != nil {
		return nil, err
	}
	rs, err := find(all, name)
	if err != nil {
		return nil, err
	}
	for _, file := range rs.Files() {
		files = append(files, catalog.SourceFile{Path: file.Path, Content: file.Text()})
	}
	return files, nil
}

func (f folder) Scanner(context.Context, access.Principal, string) (*scan.Scanner, error) {
	sets, err := f.inOrder()
	return scan.New(append(scan.Pack(), sets...)), err
}
