package run

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction((*decision).call)
	defineEvent[*Called]("rule.called", Wording{look.Info, look.Branch, "Called *{in}*", ""})
	defineEvent[*Returned]("rule.returned", Wording{look.Neutral, look.Branch, "Returned from *{in}*", ""})
}

func (d *decision) call(_ *ruleset.Action, step *ruleset.Call) error {
	if len(d.Frames) > MaxDepth {
		return fatal(codeLimit, "rule sets are nested more than %d deep", MaxDepth)
	}
	given := expr.Marked{Value: map[string]any{}}
	if step.With != nil {
		var err error
		if given, err = d.value(step.With); err != nil {
			return err
		}
	}
	with, isMap := given.Value.(map[string]any)
	if !isMap {
		return failf(codeInvalidValue, "with must be a map, not %s", expr.TypeName(given.Value))
	}
	inputs, err := d.validate(d.env.Rulesets[step.Ruleset].Inputs, with, given.Mask)
	if err != nil {
		return failf(codeInvalidInputs, "the inputs of %s: %v", step.Ruleset, err)
	}
	var secrets Secrets
	for name := range with {
		secrets.set(name, given.Member(name).Mask)
	}
	callee := newFrame(step.Ruleset, inputs, secrets)
	if contextSize(d.Frames)+callee.size > MaxContextBytes {
		return contextFull("the inputs of " + step.Ruleset)
	}
	d.bytes += callee.size
	d.charge()
	d.emit(&Called{Place{step.Ruleset, len(d.Frames)}, callee.Context, callee.Secrets})
	d.charge()
	return nil
}

// validate quotes no secret in its error.
func (d *decision) validate(fields forms.Fields, values map[string]any, m *expr.Mask) (map[string]any, error) {
	valid, err := fields.Validate(&d.budget, values, nil)
	if err != nil && m != nil {
		_, err = fields.Hiding(m).Validate(&d.budget, values, nil)
		err = cmp.Or(err, errors.New("a secret value does not fit its field"))
	}
	return valid, err
}

// finish ends the innermost rule set well.
func (d *decision) finish() error {
	rs, f := d.ruleset(), d.top()
	if rs.HasChecks && f.Decision != Deny && (f.Decision == "" || slices.ContainsFunc(f.Findings, Finding.blocking)) {
		if decided, err := d.gate(ruleset.FinalGate); !decided {
			return err
		}
	}
	if f.Decision == Deny && len(d.Frames) > 1 {
		return f.denial()
	}
	fields, outputs := rs.Outputs, make(map[string]any, len(rs.Outputs))
	for _, field := range fields {
		if value, set := f.Context[field.Name]; set {
			outputs[field.Name] = value
		}
	}
	if f.Decision == Deny { // a gate may come before the rules that set an output
		fields = slices.DeleteFunc(slices.Clone(fields), func(field *forms.Field) bool {
			return field.Required && outputs[field.Name] == nil
		})
	}
	outputs, err := d.validate(fields, outputs, expr.MapMask(f.Secrets))
	if err != nil {
		return failf(codeInvalidOutput, "the outputs of %s: %v", rs.Name, err)
	}
	d.charge()
	if len(d.Frames) == 1 {
		d.emit(&Completed{Outputs: outputs, Secrets: f.Secrets.of(outputs), Spent: f.Spent})
		return nil
	}
	d.emit(&Returned{d.place(), f.Spent})
	d.charge()
	call := d.action()
	into := call.Step.(*ruleset.Call).Into
	if err := d.done(d.write(into, expr.Marked{Value: outputs, Mask: f.Secrets.over(rs, outputs)})); err != nil {
		d.raise(d.failure(err, call), len(d.Frames)-1, call)
	}
	return nil
}

// Called starts a nested rule set.
type Called struct {
	Place
	Inputs  map[string]any `json:"inputs,omitempty" show:"context"`
	Secrets Secrets        `json:"secrets,omitempty"`
}

func (e *Called) apply(s *State, _ time.Time) {
	s.Frames = append(s.Frames, newFrame(e.In, e.Inputs, e.Secrets))
}

// Returned ends a nested rule set well. The caller's write of its outputs follows.
type Returned struct {
	Place
	Spent time.Duration `json:"spent,omitempty" show:"duration"`
}

func (*Returned) apply(s *State, _ time.Time) {
	findings := s.top().Findings
	s.Frames = s.Frames[:len(s.Frames)-1]
	s.top().Findings = append(s.top().Findings, findings...)
}
