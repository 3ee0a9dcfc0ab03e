package rulesets

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A diagram is one version of a rule set, with the path that a run took through it, if any.
type diagram struct {
	*ruleset.RuleSet
	run *runs.Result
	// fired and passed count, by rule, how often its condition held and did not.
	fired, passed map[string]int
	// last is the rule that the run came to last, unless this rule set was only called by the run's own.
	last string
}

func (d *diagram) reached(rule *ruleset.Rule) bool { return d.fired[rule.Name]+d.passed[rule.Name] > 0 }

// ranThrough is false for a run that stopped before the last rule.
func (d *diagram) ranThrough() bool {
	return d.run != nil && len(d.Rules) > 0 && d.last == d.Rules[len(d.Rules)-1].Name && d.run.Status == runs.Completed
}

func (s *Pages) showDiagram(w http.ResponseWriter, r *http.Request, v rulesetView) {
	d := &diagram{RuleSet: v.RuleSet, fired: map[string]int{}, passed: map[string]int{}}
	var err error
	if id := strings.TrimSpace(r.URL.Query().Get("run")); id != "" {
		err = s.tracePath(r.Context(), v, id, d)
	}
	s.Present(w, r, err, diagramPage(v, d))
}

// tracePath puts a run's path in d, with the version that the run used.
func (s *Pages) tracePath(ctx context.Context, v rulesetView, id string, d *diagram) error {
	result, err := s.Runs.Run(ctx, v.who, id, 0)
	if err != nil {
		return err
	}
	d.run = &result
	versions := map[string]any{}
	for page := (journal.Page{Limit: 1000}); ; {
		events, err := s.Runs.Events(ctx, v.who, id, page)
		if err != nil {
			return err
		}
		for _, event := range events.Events {
			if pinned, ok := event.Data["versions"].(map[string]any); ok {
				versions = pinned
			}
			d.add(event)
		}
		if page.Cursor = events.NextCursor; page.Cursor == "" {
			break
		}
	}
	versions[result.Ruleset] = result.Version
	if versions[v.Name] == nil && len(d.fired)+len(d.passed) == 0 {
		return fault.New(fault.NotFound, "this run is one of %s, and did not use %s", result.Ruleset, v.Name)
	}
	d.RuleSet, err = s.Catalog.Definition(ctx, v.who, v.Name, expr.Text(versions[v.Name]))
	return err
}

func (d *diagram) add(event runs.Event) {
	nested, rule := expr.Text(event.Data["in"]), expr.Text(event.Data["rule"])
	if event.Type != "rule.evaluated" || cmp.Or(nested, d.run.Ruleset) != d.Name {
		return
	}
	if event.Data["fired"] == true {
		d.fired[rule]++
	} else {
		d.passed[rule]++
	}
	if nested == "" {
		d.last = rule
	}
}

// A diagramStep is an action as the diagram shows it.
type diagramStep struct {
	tone                 web.Tone
	icon                 web.Glyph
	label, detail, calls string
	branches             []diagramBranch
}

type diagramBranch struct {
	label   string
	actions []*ruleset.Action
}

func diagramStepOf(a *ruleset.Action) diagramStep {
	s := a.Summary()
	step := diagramStep{
		tone: cmp.Or(web.Tone(s.Tone), web.Neutral), icon: cmp.Or(console.Glyphs[s.Icon], web.LinesGlyph),
		label: cmp.Or(s.Label, web.Humanize(a.Name)), detail: s.Detail, calls: s.Calls,
	}
	for _, list := range s.Lists {
		step.branches = append(step.branches, diagramBranch{list.Label, list.Actions})
	}
	return step
}
