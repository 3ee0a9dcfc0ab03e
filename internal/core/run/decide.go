package run

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

// An Env is all that a decision knows of the world.
type Env struct {
	// Now is the time of the commit, and the value of now in every expression.
	Now time.Time
	// Rulesets holds the run's pinned rule sets, by name.
	Rulesets map[string]*ruleset.RuleSet
	Vars     map[string]string
	// Elapsed is the active time since the decision began, which the budget is charged with.
	Elapsed func() time.Duration
	// Nonce returns unguessable text.
	Nonce func() string
	// Members returns the addresses of the users who have a role.
	Members func(role string) ([]string, error)
	// Removed, if set, reports whether an address is that of a user who was removed.
	Removed func(email string) (bool, error)
	// Acceptance returns one that stands for a finding, from anyone but the given address, or nil.
	Acceptance func(f Finding, notBy string) (*Acceptance, error)
	// Stored is the run's history before the decision.
	Stored Stored
	// Slice ends the decision after this much active time, so that a long stretch
	// can be cancelled and survives a crash. A [Tick] goes on with it.
	Slice time.Duration
}

// A Command asks for a change to a run.
type Command interface {
	// decide refuses before it records anything.
	decide(d *decision) error
}

// Decide carries out a command and runs the rules until the run stops. It
// advances s in place, to just what applying the events would make of it.
//
// A refusal is a *fault.Error and leaves s as it was. After any other error,
// such as that of ctx, s is spoilt and must be rebuilt.
func Decide(ctx context.Context, s *State, c Command, env Env) ([]Event, error) {
	d := &decision{State: s, env: env}
	d.budget = budget{Context: ctx, elapsed: env.Elapsed, deadline: never}
	if err := c.decide(d); err != nil {
		return nil, err
	}
	if err := d.interpret(); err != nil {
		return nil, err
	}
	return d.events, nil
}

// commitBytes is the content after which a decision ends. One more action then
// adds at most a context's worth, which keeps a commit under the log's limit.
const commitBytes = 192 << 10

// eventBytes is a generous size for an event without its values.
const eventBytes = 160

type decision struct {
	*State
	env    Env
	budget budget
	events []Event
	// bytes estimates the size of the events, and of what is yet to be recorded.
	bytes int
	// written holds the keys written since the last event.
	written map[string]pendingWrite
}

// emit records an event, after the writes before it, and applies it.
func (d *decision) emit(e Event) {
	d.flush()
	d.record(e)
}

func (d *decision) record(e Event) {
	d.events = append(d.events, e)
	d.bytes += eventBytes
	e.apply(d.State, d.env.Now)
}

// stop returns the position for an event at which the run stops.
func (d *decision) stop() *Position {
	d.charge()
	return d.position()
}

func (d *decision) ruleset() *ruleset.RuleSet { return d.env.Rulesets[d.top().Ruleset] }

func (d *decision) action() *ruleset.Action { return d.ruleset().Action(d.top().At) }

// interpret runs rules until the run pauses, waits, awaits an effect, ends or yields.
func (d *decision) interpret() error {
	if !d.runnable() {
		return nil
	}
	d.charge()
	for first := true; d.runnable(); first = false {
		elapsed := d.env.Elapsed()
		switch {
		case d.budget.Context.Err() != nil:
			return d.budget.Context.Err()
		case d.env.Stored.full():
			d.raise(d.failure(tooLong(), d.action()), len(d.Frames)-1, nil)
		case elapsed >= d.budget.deadline:
			d.timeOut()
		case (d.bytes > commitBytes || elapsed >= d.env.Slice) && (!first || len(d.events) > 0):
			d.emit(&Yielded{d.stop()})
			return nil
		default:
			if err := d.step(); err != nil {
				return err
			}
		}
	}
	return nil
}

// step does one thing: a rule's condition, an action, or the move past one.
func (d *decision) step() error {
	f, a := d.top(), d.action()
	var err error
	switch {
	case a == nil && f.Rule >= len(d.ruleset().Rules):
		err = d.finish()
	case a == nil:
		err = d.evaluate(d.ruleset().Rules[f.Rule])
	case f.After:
		err = d.leave(a)
		a = a.Parent // only a loop's own condition can fail here
	default:
		err = d.perform(a)
	}
	if err == nil || errors.Is(err, errOverBudget) { // which the next turn of the loop deals with
		return nil
	}
	if _, outside := errors.AsType[*envError](err); outside || d.budget.Context.Err() != nil {
		return err
	}
	d.raise(d.failure(err, a), len(d.Frames)-1, a)
	return nil
}

// An envError is a failure of the [Env], which is no fault of the run.
type envError struct{ error }

func (e *envError) Unwrap() error { return e.error }

func (d *decision) evaluate(rule *ruleset.Rule) error {
	e := &RuleEvaluated{Place: d.place(), Rule: rule.Name, Fired: true}
	if rule.Operations != nil && !slices.Contains(rule.Operations, expr.Text(d.top().Context["operation"])) {
		e.Fired, e.Read = false, []string{"operation"}
		d.emit(e)
		d.endRule(false)
		return nil
	}
	if rule.When != nil {
		s := d.scope()
		s.reads = &e.Read
		var err error
		if e.Fired, err = rule.When.Bool(&d.budget, s); err != nil {
			return err
		}
	}
	d.emit(e)
	actions := rule.Do
	if !e.Fired {
		actions = rule.Else
	}
	if len(actions) == 0 {
		d.endRule(e.Fired)
	} else {
		d.top().moveTo(actions[0].Path)
	}
	return nil
}

func (d *decision) endRule(fired bool) {
	if fired && d.ruleset().MatchFirst {
		d.goToRule(len(d.ruleset().Rules))
	} else {
		d.goToRule(d.top().Rule + 1)
	}
}

func (d *decision) goToRule(index int) {
	f := d.top()
	f.Cursor = Cursor{Rule: index, Spent: f.Spent}
}

func (d *decision) value(t *expr.Template) (expr.Marked, error) { return t.Mark(&d.budget, d.scope()) }
