package dryrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// take returns the first stop at a place that has not been matched, or nil.
func (p *replayer) take(place string) *stop {
	for len(p.stops) > 0 && p.stops[0].taken {
		p.stops = p.stops[1:]
	}
	i := slices.IndexFunc(p.stops, func(s *stop) bool { return !s.taken && s.place == place })
	if i < 0 {
		return nil
	}
	p.stops[i].taken = true
	return p.stops[i]
}

func (s *stop) next() (t timed, ok bool) {
	if len(s.events) == 0 {
		return t, false
	}
	t, s.events = s.events[0], s.events[1:]
	return t, true
}

// endOfRecord is for a draft that has come to the end of the record.
func (p *replayer) endOfRecord(ctx context.Context) (bool, error) {
	if p.cancelledAt.IsZero() {
		return false, nil
	}
	return false, p.do(ctx, run.Cancel{})
}

func (p *replayer) wait(ctx context.Context) (bool, error) {
	end, old := p.draft.state.Until, p.path.state.Status
	if recorded := p.take(placeOfWait(p.draft.state)); recorded != nil {
		ended, ok := recorded.next()
		if !ok {
			return p.endOfRecord(ctx)
		}
		end = ended.at
	} else if end.After(p.horizon) && (!old.Ended() || old == run.StatusCancelled) {
		return p.endOfRecord(ctx)
	}
	p.moveTo(end)
	return true, p.do(ctx, run.Tick{})
}

func (p *replayer) report(ctx context.Context, e *run.Effect) (moved bool, _ error) {
	report := run.Report{Effect: e.Number, Attempt: e.Attempt}
	if e.Pause > 0 && !p.draft.state.Form(e.Pause).Machine { // a notify decides nothing
		return true, p.do(ctx, report)
	}
	if p.effects[e.Number] == nil {
		p.effects[e.Number] = p.take(placeOfEffect(e, p.env.Rulesets))
	}
	recorded := p.effects[e.Number]
	missing := unknown(fmt.Sprintf("the action %s of rule %s has no recorded result", e.Action, ruleAt(p.env.Rulesets, e.Ruleset, e.At)))
	if recorded == nil {
		return false, missing
	}
	came, ok := recorded.next()
	switch outcome := came.Event.(type) {
	case *run.EffectFailed:
		// Only a failure that left attempts unused is known to be for good.
		report.Failure, report.Took = outcome.Error, outcome.Took
		report.Permanent = outcome.RetryAt.IsZero() && outcome.Attempt < recorded.attempts
	case *run.EffectCompleted:
		if outcome.Into == "" && stepOf(e, p.env.Rulesets).Into != "" {
			return false, missing
		}
		report.Result, report.Took = outcome.Result, outcome.Took
	}
	switch {
	case !ok && recorded.settled: // the draft tries more often
		return false, missing
	case !ok:
		return false, nil
	case e.Pause == 0 || report.Failure != nil: // a send may have returned after its callback
		p.moveTo(came.at)
	}
	return true, p.do(ctx, report)
}

func (p *replayer) answer(ctx context.Context, f *run.Form) (bool, error) {
	if p.pauses[f.Pause] == nil {
		p.pauses[f.Pause] = p.take(placeOfForm(p.draft.state, p.env.Rulesets))
	}
	pause, recorded := "the pause of rule "+ruleAt(p.env.Rulesets, f.Ruleset, f.At), p.pauses[f.Pause]
	if recorded == nil || len(recorded.events) == 0 && !p.standsAt(recorded.form) { // the latter needs more answers, or waits longer
		return false, unknown(pause + " has no recorded answer")
	}
	came, ok := recorded.next()
	switch {
	case !ok && (f.ExpiresAt.After(p.horizon) || f.ExpiresAt.Equal(recorded.form.ExpiresAt) || recorded.form.Held != nil):
		return p.endOfRecord(ctx)
	case !ok || !came.at.Before(f.ExpiresAt): // the timer comes first
		p.moveTo(f.ExpiresAt)
		if _, expired := came.Event.(*run.FormExpired); expired {
			p.moveTo(came.at)
		}
		return true, p.do(ctx, run.Tick{})
	}
	if _, submitted := came.Event.(*run.FormSubmitted); submitted && p.asksMore(f, recorded.form) {
		return false, unknown(pause + " has a field with no recorded answer")
	}
	p.moveTo(came.at)
	err := p.do(ctx, came.command(f, recorded.form))
	if _, refused := errors.AsType[*fault.Error](err); !refused {
		return true, err
	}
	if _, extension := came.Event.(*run.FormExtended); extension { // the draft's link lasts that long anyway
		return true, nil
	}
	return false, unknown(pause + " may refuse the recorded answer")
}

func (p *replayer) asksMore(f, stored *run.Form) bool {
	asked := stored.Step(p.Rulesets).Fields
	return slices.ContainsFunc(f.Step(p.env.Rulesets).Fields, func(field *forms.Field) bool { return asked.Get(field.Name) == nil })
}

// command does to the draft's form what the event did to the stored one.
func (t timed) command(f, stored *run.Form) run.Command {
	if input, ok := t.Event.(run.Input); ok {
		if replay := input.Replay(); replay.Command != nil {
			return replay.Command(f.Pause, t.principal(replay.Assignee, f, stored))
		}
	}
	return run.Tick{}
}

// principal has the least favourable roles that the record allows, so f admits it only if it must have.
func (t timed) principal(by access.Actor, f, stored *run.Form) access.Principal {
	p := access.Principal{Actor: by}
	if !slices.ContainsFunc(t.roles, func(role string) bool { return !slices.Contains(f.Assignees, access.RolePrefix+role) }) {
		p.Roles = slices.Clone(t.roles)
	}
	for _, person := range f.Exclude {
		if role, isRole := strings.CutPrefix(person, access.RolePrefix); isRole && !slices.Contains(stored.Exclude, person) {
			p.Roles = append(p.Roles, role)
		}
	}
	return p
}
