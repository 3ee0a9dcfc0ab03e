package run

import (
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	defineEvent[*EffectClaimed]("effect.claimed",
		Wording{look.Neutral, look.Forward, "A node claimed attempt {attempt} of *{action}* (effect {effect})", ""})
}

// Claim takes a due attempt at an effect for one of several engines, or renews that engine's hold
// on it. Once a claim runs out the attempt is due again, and the next one shuts out the late [Report].
type Claim struct {
	Effect, Attempt int
	// Claimant is made anew for each taking.
	Claimant string
	For      time.Duration
}

var _ Command = Claim{}

func (c Claim) decide(d *decision) error {
	e := d.Effect(c.Effect)
	if e != nil && e.Attempt == c.Attempt && (e.Claimant == c.Claimant || d.IsDue(e, d.env.Now)) {
		d.emit(&EffectClaimed{Effect: e.Number, Action: e.Action, Attempt: e.Attempt, Claimant: c.Claimant, Until: d.env.Now.Add(c.For)})
	}
	return nil
}

// IsDue reports whether an attempt at one of the run's effects may begin.
func (s *State) IsDue(e *Effect, now time.Time) bool {
	return !e.Due.After(now) && slices.Contains(s.Ready(), e)
}

// EffectClaimed records a [Claim]. Only a cluster makes them.
type EffectClaimed struct {
	Effect   int       `json:"effect" show:"all"`
	Action   string    `json:"action" show:"all"`
	Attempt  int       `json:"attempt" show:"all"`
	Claimant string    `json:"claimant"`
	Until    time.Time `json:"until" show:"all"`
}

func (e *EffectClaimed) apply(s *State, _ time.Time) {
	effect := s.Effect(e.Effect)
	effect.Claimant, effect.Due = e.Claimant, e.Until
}
