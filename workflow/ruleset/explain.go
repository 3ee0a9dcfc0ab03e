package ruleset

import (
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
)

// RuleInfo is a rule in a list.
type RuleInfo struct {
	// ID is RULESET/RULE.
	ID          string `json:"id"`
	Ruleset     string `json:"ruleset"`
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	Entity      string `json:"entity,omitempty"`
	// Operations are the rule set's if the rule names none. Tags include the rule set's.
	Operations []string `json:"operations,omitempty"`
	Tags       []string `json:"tags,omitempty"`
	When       string   `json:"when,omitempty"`
}

// An Explanation is a rule in full.
type Explanation struct {
	RuleInfo
	Line int `json:"line"`
	// Reads names the context keys that its conditions read, and Actions those that it uses, at any depth.
	Reads   []string    `json:"reads,omitempty"`
	Actions []string    `json:"actions"`
	Checks  []CheckInfo `json:"checks,omitempty"`
	// Definition is the rule as written.
	Definition any `json:"definition"`
}

// CheckInfo describes a check. Its expressions and templates are as written.
type CheckInfo struct {
	Rule       string   `json:"rule"`
	Operations []string `json:"operations,omitempty"`
	// When holds the conditions of its rule and of itself.
	When     []string `json:"when,omitempty"`
	Assert   string   `json:"assert"`
	Severity string   `json:"severity"`
	Blocks   bool     `json:"blocks"`
	// Acceptable means that someone can accept or acknowledge the finding.
	Acceptable bool   `json:"acceptable,omitempty"`
	Field      string `json:"field,omitempty"`
	Message    string `json:"message"`
	Fix        string `json:"fix,omitempty"`
}

// Describe describes one of r's rules.
func (r *RuleSet) Describe(rule *Rule) RuleInfo {
	info := RuleInfo{
		ID: r.Name + "/" + rule.Name, Ruleset: r.Name, Name: rule.Name, Description: rule.Description,
		Entity: r.Entity, Operations: slices.Clone(rule.Operations), Tags: slices.Concat(rule.Tags, r.Tags),
	}
	if info.Operations == nil {
		info.Operations = slices.Clone(r.Operations)
	}
	if rule.When != nil {
		info.When = rule.When.Source()
	}
	return info
}

// Explain describes one of r's rules in full.
func (r *RuleSet) Explain(rule *Rule) Explanation {
	e := Explanation{RuleInfo: r.Describe(rule), Line: rule.Line, Actions: []string{}, Definition: rule.written.Value()}
	conditions := []*expr.Expr{rule.When}
	for a := range r.Walk(rule) {
		e.Actions, conditions = append(e.Actions, a.Name), append(conditions, a.When)
		if step, ok := a.Step.(testingStep); ok {
			conditions = append(conditions, step.conditions()...)
		}
		if check, ok := a.Step.(*Check); ok {
			e.Checks = append(e.Checks, check.describe(a))
		}
	}
	for _, condition := range slices.DeleteFunc(conditions, func(c *expr.Expr) bool { return c == nil }) {
		for _, ref := range condition.Refs() {
			e.Reads = append(e.Reads, ref.Name)
		}
	}
	slices.Sort(e.Reads)
	slices.Sort(e.Actions)
	e.Reads, e.Actions = slices.Compact(e.Reads), slices.Compact(e.Actions)
	return e
}

func (c *Check) describe(a *Action) CheckInfo {
	info := CheckInfo{
		Rule: a.Rule.Name, Operations: slices.Clone(a.Rule.Operations), Assert: c.Assert.Source(), Severity: c.Severity,
		Blocks: c.Blocks(), Acceptable: c.Accept != nil || c.Acknowledge,
		Field: c.Field, Message: AsWritten(c.Message), Fix: AsWritten(c.Fix),
	}
	for _, condition := range []*expr.Expr{a.Rule.When, a.When} {
		if condition != nil {
			info.When = append(info.When, condition.Source())
		}
	}
	return info
}

// AsWritten gives a template as text, with its holes unfilled. That of nil is empty.
func AsWritten(t *expr.Template) string {
	if t == nil {
		return ""
	}
	holes := make([]any, len(t.Holes()))
	for i, hole := range t.Holes() {
		holes[i] = "{{ " + hole.Source() + " }}"
	}
	return expr.Text(t.Render(holes))
}
