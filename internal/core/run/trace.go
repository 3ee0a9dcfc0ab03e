package run

import (
	"time"

	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	defineEvent[*RuleEvaluated]("rule.evaluated", Wording{look.Info, look.Check, "Rule *{rule}* fired", ""}).
		when("fired", false, Wording{look.Neutral, look.Cross, "Rule *{rule}* did not fire", ""})
	defineEvent[*RuleWrote]("rule.wrote", Wording{look.Neutral, look.Plus, "Stored values", ""})
	defineEvent[*Yielded]("rule.yielded", Wording{look.Neutral, look.Clock, "Saved its progress", ""})
}

// A Place names the nested rule set that an event arose in. It is zero for the outermost.
type Place struct {
	In    string `json:"in,omitempty" show:"all"`
	Depth int    `json:"depth,omitempty" show:"all"`
}

func (d *decision) place() Place { return placeOf(d.Frames) }

func placeOf(frames []*Frame) Place {
	if depth := len(frames) - 1; depth > 0 {
		return Place{frames[depth].Ruleset, depth}
	}
	return Place{}
}

// RuleEvaluated records a rule's condition, and the writes that directly followed.
type RuleEvaluated struct {
	Place
	Rule  string `json:"rule" show:"all"`
	Fired bool   `json:"fired" show:"all"`
	// Read names the context keys that the condition read.
	Read []string `json:"read,omitempty" show:"all"`
	Writes
}

// RuleWrote records writes that followed some other event.
type RuleWrote struct {
	Place
	Writes
}

// Yielded ends a commit in the middle of an active stretch.
type Yielded struct {
	Position *Position `json:"position"`
}

func (e *Yielded) apply(s *State, _ time.Time) { e.Position.apply(s) }
