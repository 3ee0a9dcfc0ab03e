package run

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/ruleset"
)

func init() {
	defineAction((*decision).await)
	defineEvent[*EffectRequested]("effect.requested", Wording{look.Neutral, look.Forward, "Requested *{action}* (effect {effect})", ""})
	defineEvent[*EffectCompleted]("effect.completed",
		Wording{look.Success, look.Check, "Attempt {attempt} of *{action}* succeeded (effect {effect})", ""})
	defineEvent[*EffectFailed]("effect.failed",
		Wording{look.Danger, look.Alert, "Attempt {attempt} of *{action}* failed (effect {effect})", "{error}"})
}

// maxBackoff caps the doubling of the delay between attempts, and what a server can ask for.
const maxBackoff = 24 * time.Hour

// An Effect is the intent to perform an outbound action.
type Effect struct {
	Number int `json:"effect" show:"all"`
	// Repeats is the earlier effect whose idempotency key this one keeps, after a [Retry].
	Repeats int `json:"repeats,omitempty"`
	// Tag ties the idempotency key to the step. After a restore, another step may get this Number.
	Tag    string `json:"tag,omitempty"`
	Action string `json:"action" show:"all"`
	// Ruleset and At locate the action.
	Ruleset string `json:"of"`
	At      string `json:"at"`
	// Holes holds the values of each parameter's holes. Those of secrets and the link are null.
	Holes map[string][]any `json:"holes,omitempty"`
	// Secrets has the mask of each list in Holes.
	Secrets Secrets `json:"secrets,omitempty"`
	// Pause is the form that a notify or send belongs to. The run does not await such an effect.
	Pause int `json:"pause,omitempty" show:"all"`

	// Attempt is the one to be made, from 1, and Due its earliest time.
	Attempt int       `json:"-"`
	Due     time.Time `json:"-"`
	// Claimant holds the attempt until Due; see [Claim].
	Claimant string `json:"-"`
}

// Key is the same on every attempt, and differs between a run's effects.
func (e *Effect) Key() string {
	if e.Tag == "" { // it was stored without one
		return strconv.Itoa(e.firstNumber())
	}
	return fmt.Sprintf("%d-%s", e.firstNumber(), e.Tag)
}

func (e *Effect) firstNumber() int { return cmp.Or(e.Repeats, e.Number) }

// Params renders the effect's parameters, and the parts of those that are text or lists.
// late gives the value of the link or of a secret.
func (e *Effect) Params(rulesets map[string]*ruleset.RuleSet, late func(expr.Ref) any) (map[string]any, map[string][]expr.Part) {
	params, parts := map[string]any{}, map[string][]expr.Part{}
	for name, t := range e.step(rulesets).Params {
		holes := slices.Clone(e.Holes[name])
		for i, hole := range t.Holes() {
			if ref, ok := ruleset.LateRef(hole); ok && (ref.Name != "link" || e.Pause > 0) {
				holes[i] = late(ref)
			}
		}
		params[name] = t.Render(holes)
		if _, isText := params[name].(string); isText {
			parts[name] = t.Parts(holes)
		}
		for i, item := range t.ItemParts(holes) {
			parts[fmt.Sprintf("%s[%d]", name, i)] = item
		}
	}
	return params, parts
}

// Shown returns the effect with its secret values masked.
func (e *Effect) Shown() *Effect {
	shown := *e
	shown.Holes = maps.Clone(e.Holes)
	for name, m := range e.Secrets {
		shown.Holes[name] = m.Hide(e.Holes[name]).([]any)
	}
	return &shown
}

func (e *Effect) step(rulesets map[string]*ruleset.RuleSet) *ruleset.Effect {
	return rulesets[e.Ruleset].Action(e.At).Step.(*ruleset.Effect)
}

// Ready returns the effects that may be performed once they are due. The sends
// of a receive go one at a time, in order.
func (s *State) Ready() []*Effect {
	var ready []*Effect
	for _, e := range s.Effects {
		sameReceive := func(other *Effect) bool { return other.Pause == e.Pause }
		if e.Pause == 0 || !s.Form(e.Pause).Machine || !slices.ContainsFunc(ready, sameReceive) {
			ready = append(ready, e)
		}
	}
	return ready
}

// Effect returns a pending effect by its number, or nil.
func (s *State) Effect(number int) *Effect {
	if i := slices.IndexFunc(s.Effects, func(e *Effect) bool { return e.Number == number }); i >= 0 {
		return s.Effects[i]
	}
	return nil
}

// await requests the current action's effect, and stops the run at it.
func (d *decision) await(a *ruleset.Action, _ *ruleset.Effect) error {
	effect, err := d.newEffect(a, 0, nil)
	if err != nil {
		return err
	}
	if d.repeatsFailedCall() {
		effect.Repeats, effect.Tag = d.failed.key, d.failed.tag
	}
	d.emit(&EffectRequested{Place: d.place(), Effect: *effect, Position: d.stop()})
	return nil
}

// newEffect fills an outbound action's holes. For one that belongs to a pause it
// first tests the action's when, and returns nil if that does not hold.
func (d *decision) newEffect(a *ruleset.Action, pause int, locals map[string]any) (*Effect, error) {
	s := d.scope()
	s.locals = locals
	if pause > 0 && a.When != nil {
		if holds, err := a.When.Bool(&d.budget, s); err != nil || !holds {
			return nil, err
		}
	}
	e := &Effect{Number: d.lastEffect + 1, Tag: d.tagOf(a), Action: a.Name, Ruleset: d.top().Ruleset, At: a.Path, Pause: pause}
	params, size := a.Step.(*ruleset.Effect).Params, 0
	for _, name := range slices.Sorted(maps.Keys(params)) { // so that the same error comes first each time
		holes, mask, err := params[name].MarkHoles(&d.budget, s)
		if err != nil {
			return nil, err
		}
		if len(holes) == 0 {
			continue
		}
		if e.Holes == nil {
			e.Holes = map[string][]any{}
		}
		e.Holes[name] = holes
		e.Secrets.set(name, mask)
		size += expr.Size(holes) + mask.Size()
	}
	if d.bytes+size > MaxContextBytes+commitBytes {
		return nil, failf(codeLimit, "the values in %s are past the limit of %d KiB", a.Name, MaxContextBytes>>10)
	}
	d.bytes += size
	return e, nil
}

// Report gives the outcome of an attempt. One that was superseded changes nothing.
type Report struct {
	Effect, Attempt int
	// Claimant is the effect's at the start of the attempt.
	Claimant string
	// Took is charged to the budget if the run awaited the effect.
	Took   time.Duration
	Result any
	// Failure is nil if the attempt succeeded.
	Failure    *Failure
	Permanent  bool
	RetryAfter time.Duration
}

func (c Report) decide(d *decision) error {
	e := d.Effect(c.Effect)
	if e == nil || e.Attempt != c.Attempt || e.Claimant != c.Claimant {
		return nil
	}
	awaited, step := e.Number == d.Awaiting, e.step(d.env.Rulesets)
	result := expr.Marked{Value: c.Result}
	if c.Failure != nil {
		c.Failure = d.masked(*c.Failure, e)
	} else if step.Into != "" {
		if result.Mask = d.maskOfReturned(c.Result, e); !fits(d.Frames, step.Into, result) {
			c.Failure, c.Permanent = contextFull(step.Into), true
		}
	}
	if c.Failure == nil {
		done := &EffectCompleted{Effect: e.Number, Action: e.Action, Attempt: e.Attempt, Took: c.Took}
		if step.Into != "" {
			done.Place, done.Into, done.Result, done.Mask = d.place(), step.Into, c.Result, result.Mask
			d.bytes += entrySize(step.Into, result)
		}
		d.emit(done)
		return nil
	}

	a := d.env.Rulesets[e.Ruleset].Action(e.At)
	failed := &EffectFailed{
		Effect: e.Number, Action: e.Action, Attempt: e.Attempt, Pause: e.Pause, Took: c.Took, Error: d.failure(c.Failure, a),
	}
	failed.Error.Ruleset, failed.Error.Rule = e.Ruleset, a.Rule.Name
	outOfTime := awaited && c.Took >= d.Remaining(d.env.Rulesets)
	stillWanted := awaited || d.Form(e.Pause).Closed == ""
	if stillWanted && !outOfTime && !c.Permanent && e.Attempt < step.Retry.Attempts {
		failed.RetryAt = d.env.Now.Add(min(max(backoff(step.Retry.Backoff, e.Attempt), c.RetryAfter), maxBackoff))
	}
	d.emit(failed)
	switch {
	case !failed.RetryAt.IsZero():
	case outOfTime:
		d.timeOut()
	case awaited:
		d.raise(failed.Error, len(d.Frames)-1, a)
	case e.Pause == d.Pause && d.Form(e.Pause).Machine:
		d.emit(&FormClosed{Pause: e.Pause})
		d.raise(failed.Error, len(d.Frames)-1, d.action())
	}
	return nil
}

// masked hides the secrets that the failure of an effect repeats.
func (d *decision) masked(f Failure, from *Effect) *Failure {
	f.Message, f.Unmasked = cmp.Or(f.Unmasked, f.Message), "" // a replay reports a recorded one
	if m := d.maskOfReturned(f.Message, from); m != nil {
		f.Message, f.Unmasked = m.Text, f.Message
	}
	f.BodyMask = d.maskOfReturned(f.Body, from)
	return &f
}

func backoff(first time.Duration, attempt int) time.Duration {
	for ; attempt > 1 && first < maxBackoff; attempt-- {
		first *= 2
	}
	return first
}

// EffectRequested records an intent. It has a Position if the run awaits the effect.
type EffectRequested struct {
	Place
	Effect
	Position *Position `json:"position,omitempty"`
}

func (e *EffectRequested) apply(s *State, at time.Time) {
	effect := e.Effect
	effect.Attempt, effect.Due = 1, at
	s.Effects, s.lastEffect = append(s.Effects, &effect), e.Number
	s.noteSent(e.secretTexts())
	if e.Position != nil {
		e.Position.apply(s)
		s.Awaiting, s.failed = e.Number, failedCall{}
	}
}

// EffectCompleted records an attempt that succeeded. Its result is kept only if the action has an into.
type EffectCompleted struct {
	Place
	Effect  int           `json:"effect" show:"all"`
	Action  string        `json:"action" show:"all"`
	Attempt int           `json:"attempt" show:"all"`
	Took    time.Duration `json:"took,omitempty" show:"duration"`
	Into    string        `json:"into,omitempty" show:"all"`
	Result  any           `json:"result,omitempty" show:"result"`
	Mask    *expr.Mask    `json:"mask,omitempty"`
}

func (e *EffectCompleted) apply(s *State, _ time.Time) {
	if e.Effect == s.Awaiting {
		s.spend(e.Took)
		s.top().finish(e.Into, expr.Marked{Value: e.Result, Mask: e.Mask})
	}
	s.settle(e.Effect)
}

// EffectFailed records an attempt that failed, which was the last unless it has RetryAt.
// Effect is 0 for a notify whose parameters could not be evaluated.
type EffectFailed struct {
	Effect  int           `json:"effect,omitempty" show:"all"`
	Action  string        `json:"action" show:"all"`
	Attempt int           `json:"attempt,omitempty" show:"all"`
	Pause   int           `json:"pause,omitempty" show:"all"`
	Took    time.Duration `json:"took,omitempty" show:"duration"`
	Error   *Failure      `json:"error" show:"failure"`
	RetryAt time.Time     `json:"retry_at,omitzero" show:"all"`
}

func (e *EffectFailed) apply(s *State, _ time.Time) {
	effect := s.Effect(e.Effect)
	if e.Pause == 0 {
		s.spend(e.Took)
	}
	switch {
	case !e.RetryAt.IsZero():
		effect.Attempt, effect.Due, effect.Claimant = e.Attempt+1, e.RetryAt, ""
		return
	case e.Pause == 0:
		s.failed = failedCall{effect.firstNumber(), effect.Tag, s.currentStep()}
	case !s.Form(e.Pause).Machine:
		s.warn(fmt.Sprintf("notify by %s failed: %s", e.Action, e.Error.Message))
	}
	s.settle(e.Effect)
}

func (s *State) settle(number int) {
	s.Effects = slices.DeleteFunc(s.Effects, func(e *Effect) bool { return e.Number == number })
	if number == s.Awaiting {
		s.Awaiting = 0
	}
}
