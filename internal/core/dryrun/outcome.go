package dryrun

import (
	"cmp"
	"context"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// maxListed bounds each list of an [Outcome].
const maxListed = 10_000

// An Outcome is where a dry run stopped, and how it came there.
type Outcome struct {
	Ruleset string `json:"ruleset"`
	Version string `json:"version"`
	// Status is running if the run stopped at an outbound action for want of a result.
	Status  string         `json:"status"`
	Outputs map[string]any `json:"outputs,omitempty"`
	// Decision is allow or deny, once a rule set with checks has completed.
	Decision string            `json:"decision,omitempty"`
	Findings []run.FindingInfo `json:"findings,omitempty"`
	// Changes holds the context keys that differ from the inputs, with their last values.
	Changes map[string]any `json:"changes,omitempty"`
	Tables  []Hit          `json:"tables,omitempty"`
	Error   *Failure       `json:"error,omitempty"`
	// Form is the one that the run is paused at.
	Form    *Form    `json:"form,omitempty"`
	Rules   []Rule   `json:"rules"`
	Logs    []string `json:"logs,omitempty"`
	Effects []Effect `json:"effects,omitempty"`
	// Truncated means that a list was cut at 10,000 entries.
	Truncated bool `json:"truncated,omitempty"`
}

// A Failure says why the run failed or timed out, and where.
type Failure struct {
	Code    string `json:"code"`
	Message string `json:"message"`
	Ruleset string `json:"ruleset,omitempty"`
	Rule    string `json:"rule,omitempty"`
	Line    int    `json:"line,omitempty"`
}

// A Form is what a person would be asked.
type Form struct {
	Title       string           `json:"title"`
	Description string           `json:"description,omitempty"`
	Assignees   []string         `json:"assignees,omitempty"`
	AllowAgents bool             `json:"allow_agents"`
	Fields      []map[string]any `json:"fields"`

	// Definition, States and DescriptionParts draw the form as a person would first see it.
	Definition       forms.Fields           `json:"-"`
	States           map[string]forms.State `json:"-"`
	DescriptionParts []expr.Part            `json:"-"`
}

// A Rule is one that was evaluated.
type Rule struct {
	Ruleset string `json:"ruleset"`
	Rule    string `json:"rule"`
	Fired   bool   `json:"fired"`
}

// A Hit names the rows of a table that hit, counted from 1.
type Hit struct {
	Ruleset string `json:"ruleset"`
	Rule    string `json:"rule"`
	Rows    []int  `json:"rows"`
}

// An Effect is an outbound action that would have been performed. Secrets and links stand as their holes.
type Effect struct {
	Action string         `json:"action"`
	Params map[string]any `json:"params"`

	// sent is Params with no secret field masked, which a golden test compares.
	sent map[string]any
}

func (p *player) record(event run.Event) {
	o := &p.outcome
	switch e := event.(type) {
	case *run.RuleEvaluated:
		p.reached.add(cmp.Or(e.In, p.state.Ruleset), e)
		list(o, &o.Rules, Rule{Ruleset: cmp.Or(e.In, p.state.Ruleset), Rule: e.Rule, Fired: e.Fired})
	case *run.TableHit:
		p.reached.add(cmp.Or(e.In, p.state.Ruleset), e)
		list(o, &o.Tables, Hit{cmp.Or(e.In, p.state.Ruleset), e.Rule, e.Rows})
	case *run.LogWritten:
		list(o, &o.Logs, e.Message)
	case *run.EffectRequested:
		list(o, &o.Effects, Effect{e.Action, paramsOf(e.Shown(), p.env.Rulesets), paramsOf(&e.Effect, p.env.Rulesets)})
	}
}

func paramsOf(e *run.Effect, rulesets map[string]*ruleset.RuleSet) map[string]any {
	params, _ := e.Params(rulesets, func(ref expr.Ref) any {
		if ref.Name == "link" {
			return "{{ link }}"
		}
		return "{{ secrets." + ref.Field + " }}"
	})
	return params
}

func list[T any](o *Outcome, entries *[]T, entry T) {
	if len(*entries) == maxListed {
		o.Truncated = true
	} else {
		*entries = append(*entries, entry)
	}
}

func (p *player) finish(ctx context.Context) Outcome {
	s, o := p.state, p.outcome
	o.Ruleset, o.Version, o.Status, o.Outputs = s.Ruleset, s.Version, string(s.Status), s.Mask(p.env.Rulesets, s.Outputs)
	o.Decision, o.Changes = s.Decision(), map[string]any{}
	for _, f := range s.Findings() {
		o.Findings = append(o.Findings, f.FindingInfo)
	}
	for _, key := range changedKeys(p.Inputs, s.Frames[0].Context) {
		o.Changes[key] = s.Frames[0].Context[key]
	}
	o.Changes = s.Mask(p.env.Rulesets, o.Changes)
	if o.Rules == nil {
		o.Rules = []Rule{}
	}
	if f := s.Failure; f != nil {
		o.Error = &Failure{f.Code, f.Message, f.Ruleset, f.Rule, f.Line}
	}
	if f := s.Form(s.Pause); f != nil && !f.Machine {
		step := f.Step(p.env.Rulesets)
		fields, parts := step.Fields.With(f.Settings), step.Description.Parts(f.Description)
		o.Form = &Form{
			f.Title, expr.Join(parts), f.Assignees, f.AllowAgents, fields.Describe(),
			fields, fields.States(ctx, fields.Prefill(), s.Scope(f, p.env)), parts,
		}
	}
	return o
}
