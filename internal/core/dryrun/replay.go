package dryrun

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A Comparison tells how a stored run would have gone on a draft.
type Comparison struct {
	Changed bool
	// Unknown, if set, says what the new path needs that was never recorded. It quotes no value.
	Unknown string
	// Ruleset and Rule name the first rule that differs.
	Ruleset, Rule  string
	Before, After  Verdict
	ChangedOutputs []string
}

// unknown ends a replay that could only go on by guessing.
type unknown string

func (u unknown) Error() string { return string(u) }

var errInputsRefused = errors.New("the draft refuses the run's inputs")

// unrecorded stands for the value of a var that the stored run never read.
const unrecorded = "\x00unrecorded"

type replayer struct {
	*Recording
	machine
	draft path
	// horizon is the time up to which the record of an unfinished or cancelled run reaches.
	horizon time.Time
	// pauses and effects hold the stops that the draft's own were matched with.
	pauses, effects map[int]*stop
	guessed         error
}

// Replay runs a draft on the recorded inputs, times, answers and results. It uses
// the recording up. draft holds the run's rule set and all that it may call.
func (r *Recording) Replay(ctx context.Context, draft map[string]*ruleset.RuleSet, now time.Time) (Comparison, error) {
	old := r.state
	p := &replayer{Recording: r, horizon: cmp.Or(r.cancelledAt, now), pauses: map[int]*stop{}, effects: map[int]*stop{}}
	p.machine = newMachine(old.ID, old.StartedAt, draft, p.varsFor(draft), p.observe)
	p.draft.state = p.state
	p.env.Acceptance = func(f run.Finding, _ string) (*run.Acceptance, error) { return r.standing[f.Fingerprint], nil }
	err := p.play(ctx)
	if fault.Is(err, fault.TooLarge) {
		err = unknown("the draft goes past a limit")
	}
	c := Comparison{Before: r.verdict(), After: p.draft.verdict()}
	switch need, isUnknown := errors.AsType[unknown](errors.Join(p.guessed, err)); {
	case isUnknown && maps.EqualFunc(draft, r.Rulesets, func(a, b *ruleset.RuleSet) bool { return a.Version == b.Version }):
		return Comparison{}, nil // no record is needed to know what the same versions do
	case isUnknown:
		c.Unknown = string(need)
	case errors.Is(err, errInputsRefused):
		c.Changed, c.After = true, Verdict{Status: "refused", Error: string(fault.InvalidValues)}
	case err != nil:
		return c, err
	default:
		c.ChangedOutputs = changedKeys(c.Before.Outputs, c.After.Outputs)
		c.Changed = c.ChangedOutputs != nil || !c.Before.samePath(c.After) || !slices.Equal(r.requests, p.draft.requests)
	}
	if p.draft.state.Started() && (c.Changed || c.Unknown != "") {
		first := firstDifference(r.steps, p.draft.steps, r.Rulesets, draft)
		c.Ruleset, c.Rule = first.ruleset, first.rule
	}
	c.Before.Outputs = old.Mask(r.Rulesets, c.Before.Outputs)
	if c.After.Outputs != nil {
		// The draft may no longer call a field secret.
		shown := run.Secrets{}.Mask(r.Ruleset(), p.draft.state.Mask(draft, c.After.Outputs))
		c.After.Outputs = old.MaskMatching(r.Rulesets, shown)
	}
	return c, nil
}

// varsFor gives each var the value that was first read.
func (r *Recording) varsFor(draft map[string]*ruleset.RuleSet) map[string]string {
	vars := map[string]string{}
	recorded := func(name string) bool { _, ok := r.state.Vars[name]; return ok }
	for name, rs := range draft {
		for _, variable := range rs.Vars {
			// A rule set's vars are read together, so one that is missing among them was not set.
			if old := r.Rulesets[name]; old == nil || !slices.Contains(old.Vars, variable) || !slices.ContainsFunc(old.Vars, recorded) {
				vars[variable] = unrecorded
			}
		}
	}
	for _, read := range slices.Backward(r.varReads) {
		maps.Copy(vars, read.Event.(*run.VarsRead).Vars)
	}
	return vars
}

// moveTo never turns the clock back. The vars change as they did under the stored run.
func (p *replayer) moveTo(t time.Time) {
	if t.After(p.env.Now) {
		p.env.Now = t
	}
	for ; len(p.varReads) > 0 && !p.varReads[0].at.After(p.env.Now); p.varReads = p.varReads[1:] {
		maps.Copy(p.env.Vars, p.varReads[0].Event.(*run.VarsRead).Vars)
	}
}

func (p *replayer) observe(event run.Event) {
	p.draft.follow(event, p.env.Rulesets)
	if read, ok := event.(*run.VarsRead); ok {
		for _, name := range slices.Sorted(maps.Keys(read.Vars)) {
			if read.Vars[name] == unrecorded {
				p.guessed = cmp.Or(p.guessed, error(unknown("the var "+name+" was never recorded")))
			}
		}
	}
}

func (p *replayer) play(ctx context.Context) error {
	old := p.path.state
	switch {
	case old.LinkedFrom != uuid.Nil:
		return unknown("the run began in the middle, from a many-use link")
	case p.timedOut:
		return unknown("the run timed out, which its record does not explain")
	case p.midway:
		return unknown("the run's record ends between two rules")
	}
	inputs, err := p.inputs(ctx)
	if err != nil {
		return err
	}
	if err := p.do(ctx, run.Start{Origin: old.Origin, Inputs: inputs}); err != nil {
		return err
	}
	return runUntilStopped(ctx, p.advance)
}

func (p *replayer) inputs(ctx context.Context) (map[string]any, error) {
	fields, given := p.env.Rulesets[p.start.Ruleset].Inputs, maps.Clone(p.start.Inputs)
	maps.DeleteFunc(given, func(name string, _ any) bool { return fields.Get(name) == nil })
	inputs, err := fields.Validate(ctx, given, nil)
	wrong, invalid := errors.AsType[forms.Errors](err)
	if err == nil && tookAnotherDefault(p.Ruleset().Inputs, fields, given) {
		return nil, unknown("the draft changes a default that the run may have taken")
	}
	if !invalid {
		return inputs, err
	}
	for place := range wrong {
		if name, _, _ := strings.Cut(place, "."); p.Ruleset().Inputs.Get(name) != nil {
			return nil, errInputsRefused
		}
	}
	return nil, unknown("the draft needs an input that was never recorded")
}

func (p *replayer) advance(ctx context.Context) (moved bool, _ error) {
	s := p.draft.state
	for _, e := range s.Ready() {
		if moved, err := p.report(ctx, e); moved || err != nil {
			return moved, err
		}
	}
	switch {
	case s.Awaiting > 0:
		return p.endOfRecord(ctx)
	case s.Status == run.StatusRunning:
		return true, p.do(ctx, run.Tick{})
	case !s.Until.IsZero():
		return p.wait(ctx)
	case s.Pause > 0:
		return p.answer(ctx, s.Form(s.Pause))
	case s.Status == run.StatusFailed && len(p.retries) > 0:
		p.moveTo(p.retries[0])
		p.retries = p.retries[1:]
		return true, p.do(ctx, run.Retry{})
	}
	return false, nil
}
