package catalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const maxFilesAtOnce = 1000

// Published is the outcome of publishing.
type Published struct {
	Rulesets []PublishedRuleset `json:"rulesets"`
	Warnings ruleset.Problems   `json:"warnings,omitempty"`
}

// A PublishedRuleset has Changed unless its version was already the current one.
type PublishedRuleset struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Changed bool   `json:"changed"`
}

// Publish makes rule sets live, all or none. Runs under way keep their versions.
func (svc *Service) Publish(ctx context.Context, p access.Principal, files ...ruleset.File) (Published, error) {
	return svc.publish(ctx, p, files, "")
}

// PublishAs is Publish for one file, which must hold the named rule set.
func (svc *Service) PublishAs(ctx context.Context, p access.Principal, name string, file ruleset.File) (Published, error) {
	return svc.publish(ctx, p, []ruleset.File{file}, name)
}

func (svc *Service) publish(ctx context.Context, p access.Principal, files []ruleset.File, name string) (result Published, err error) {
	if err := permit.Tool(p, "save_ruleset"); err != nil {
		return result, err
	}
	sets, parsed, err := svc.Parse(files)
	if err != nil {
		return result, err
	}
	for _, rs := range sets {
		if name != "" && rs.Name != name {
			parsed = append(parsed, problemIn(rs, "the file holds the rule set %q, not %.64q", rs.Name, name))
		} else if !p.Reaches(rs.Name) {
			return result, fault.New(fault.Forbidden, "%s is not among this token's rule sets", rs.Name)
		}
	}
	err = svc.Change(ctx, func(c *Snapshot) ([]Event, error) {
		result = Published{Warnings: svc.Judge(c, p, sets, parsed)}
		if result.Warnings.Failed() {
			return nil, fault.From(result.Warnings)
		}
		return svc.Stage(ctx, c, p, sets, &result)
	})
	return result, err
}

// Parse leaves out the files that have errors.
func (svc *Service) Parse(files []ruleset.File) (sets []*ruleset.RuleSet, problems ruleset.Problems, _ error) {
	switch count := len(ruleset.Bundle(files)); {
	case count == 0:
		return nil, nil, fault.New(fault.Malformed, "no rule-set file was given")
	case count > maxFilesAtOnce:
		return nil, nil, fault.New(fault.TooLarge, "at most %d files can be given at once", maxFilesAtOnce)
	}
	sets, problems = ruleset.Loader{Effects: svc.specs}.Parse(files)
	return sets, problems, nil
}

// Stage stores the texts of sound rule sets, adds them to result, and returns the events that make them live.
func (svc *Service) Stage(
	ctx context.Context,
	c *Snapshot,
	p access.Principal,
	sets []*ruleset.RuleSet,
	result *Published,
) (events []Event, _ error) {
	for _, rs := range sets {
		en := c.Entries[rs.Name]
		changed := en == nil || en.Set == nil || en.Set.Version != rs.Version
		result.Rulesets = append(result.Rulesets, PublishedRuleset{rs.Name, rs.Version, changed})
		if !changed && !en.orphaned && sameText(en.Set.Files(), rs.Files()) {
			continue
		}
		if err := svc.StoreSource(ctx, rs); err != nil {
			return nil, err
		}
		events = append(events, Event{Kind: published, Name: rs.Name, Version: rs.Version, By: p.Actor})
	}
	return events, nil
}

// Judge adds, to the problems of parsing, those that depend on the other rule sets and on the server.
func (svc *Service) Judge(c *Snapshot, p access.Principal, sets []*ruleset.RuleSet, parsed ruleset.Problems) ruleset.Problems {
	if parsed.Failed() { // a call to a file that did not parse would be reported as well
		return parsed
	}
	problems := slices.Concat(parsed, ruleset.Link(sets, c.CallableFrom(p)), promptCollisions(c, sets), svc.toolCollisions(c, sets))
	for _, rs := range sets {
		problems = append(problems, svc.missingSettings(rs)...)
		problems = append(problems, svc.listeningGaps(rs)...)
	}
	return problems
}

// CallableFrom returns what p's drafts may call: its own rule sets, and what those already call.
func (c *Snapshot) CallableFrom(p access.Principal) map[string]*ruleset.RuleSet {
	sets := map[string]*ruleset.RuleSet{}
	for _, en := range c.ReachedBy(p) {
		maps.Copy(sets, en.Closure)
	}
	return sets
}

func (svc *Service) missingSettings(rs *ruleset.RuleSet) (warnings ruleset.Problems) {
	warn := func(format string, args ...any) {
		warning := problemIn(rs, format, args...)
		warning.Warning = true
		warnings = append(warnings, warning)
	}
	for _, name := range rs.Secrets {
		if _, set := svc.Secrets[name]; !set {
			warn("the server has no secret %s; set FERMATA_SECRET_%[1]s", name)
		}
	}
	for _, name := range rs.Vars {
		if _, set := svc.Vars[name]; !set {
			warn("the server has no var %s; set FERMATA_VAR_%[1]s", name)
		}
	}
	for _, name := range rs.Effects {
		if missing := svc.actions[name].Missing; missing != "" {
			warn("the action %s will fail without %s", name, missing)
		}
	}
	return warnings
}

// problemIn concerns a whole file.
func problemIn(rs *ruleset.RuleSet, format string, args ...any) ruleset.Problem {
	return ruleset.Problem{File: rs.File, Line: 1, Column: 1, Message: fmt.Sprintf(format, args...)}
}
