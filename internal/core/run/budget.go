package run

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

const never = time.Duration(math.MaxInt64)

var errOverBudget = errors.New("the time budget is spent")

// A budget is the context that expressions run in. They poll Err, so it needs no timer.
type budget struct {
	context.Context
	elapsed func() time.Duration
	// charged is the elapsed time that the frames have paid for, and deadline the
	// elapsed time at which one of them runs out.
	charged, deadline time.Duration
	polls             uint
}

func (b *budget) Err() error {
	const pollsPerCheck = 32
	if b.polls++; b.polls%pollsPerCheck != 0 {
		return nil
	}
	if b.elapsed() >= b.deadline {
		return errOverBudget
	}
	return b.Context.Err()
}

// charge bills the time since the last charge to every frame.
func (d *decision) charge() {
	now := d.env.Elapsed()
	d.spend(now - d.budget.charged)
	d.budget.charged = now
	d.budget.deadline = now + min(d.Remaining(d.env.Rulesets), never-now)
}

func (s *State) spend(time time.Duration) {
	for _, f := range s.Frames {
		f.Spent += time
	}
}

// Remaining is the active time left before a rule set on the stack runs out.
func (s *State) Remaining(rulesets map[string]*ruleset.RuleSet) time.Duration {
	left := never
	for _, f := range s.Frames {
		left = min(left, rulesets[f.Ruleset].Timeout-f.Spent)
	}
	return left
}

// timeOut ends the outermost rule set that has run out of time.
func (d *decision) timeOut() {
	d.charge()
	depth := slices.IndexFunc(d.Frames, func(f *Frame) bool { return f.Spent >= d.env.Rulesets[f.Ruleset].Timeout })
	rs := d.env.Rulesets[d.Frames[depth].Ruleset]
	failure := d.failure(&Failure{
		Code:    codeTimeout,
		Message: fmt.Sprintf("%s ran past its timeout of %s", rs.Name, expr.FormatDuration(rs.Timeout)),
	}, d.action())
	if depth == 0 {
		d.emit(&TimedOut{Error: failure, Position: d.stop()})
	} else {
		d.raise(failure, depth, nil)
	}
}
