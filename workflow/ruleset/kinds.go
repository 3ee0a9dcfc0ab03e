package ruleset

import (
	"slices"
	"time"
)

// An actionKind is one action of the language.
type actionKind struct {
	name, doc string
	step      shape[any]
	// pauses marks a built-in action that a read-only rule set cannot have.
	pauses bool
	effect *EffectSpec
}

func builtIn[S any](name string, step shape[*S], doc string) actionKind {
	return actionKind{name: name, doc: doc, step: convert(step, func(s *S) any { return s })}
}

func (k actionKind) pausing() actionKind {
	k.pauses = true
	return k
}

// actionKinds lists every action. To add one, write its shape in a file of its own and add a row.
func actionKinds(effects []EffectSpec) []actionKind {
	kinds := []actionKind{
		builtIn("set", setStep, "Write context keys, in order."),
		builtIn("rule", callStep, "Run another rule set now, wait for it, and store its outputs."),
		builtIn("human", humanStep, "Pause on a form until a person, or a permitted agent, answers.").pausing(),
		builtIn("receive", receiveStep, "Pause until another system posts JSON to a link.").pausing(),
		builtIn("wait", waitStep, "Pause for a duration, or until a time.").pausing(),
		builtIn("each", eachStep, "Run actions once for each item of a list."),
		builtIn("repeat", repeatStep, "Run actions again until a condition holds."),
		builtIn("do", groupStep, "Run a list of actions under one when or on_error."),
		builtIn("table", tableStep, "Look values up in a decision table."),
		builtIn("check", checkStep, "Add a finding unless an assertion holds."),
		builtIn("gate", gateStep, "Let the findings so far decide: go on, deny, or ask someone to accept them."),
		builtIn("log", logStep, "Write a message to the run's log."),
		builtIn("stop", bare[Stop](), "End this rule set well."),
		builtIn("fail", failStep, "End this rule set in error, with a message."),
		builtIn("continue", continueStep, "Go to the next rule. It cannot stand in a loop."),
		builtIn("next", inLoop[Next](), "Go on with the next item or round of the loop."),
		builtIn("break", inLoop[Break](), "Leave the loop."),
		builtIn("resume", resumeStep, "In on_error, go on after the action that failed."),
	}
	for _, spec := range effects {
		// A program's own action keeps its name when the language gains one like it.
		kinds = slices.DeleteFunc(kinds, func(k actionKind) bool { return k.name == spec.Name })
		kind := builtIn(spec.Name, effectStep(spec), spec.Description)
		kind.effect = &spec
		kinds = append(kinds, kind)
	}
	return kinds
}

// modifiers are the keys that stand beside an action's own.
var modifiers = []string{"when", "on_error", "retry"}

func (a *Action) keys(kind actionKind) table {
	keys := table{
		required(kind.name, &a.Step, kind.step, kind.doc),
		optional("when", &a.When, condition, "An expression. The action is skipped unless it holds."),
		optional("on_error", &a.OnError, handler(BranchOnError).seeing(adding(errorLocal)),
			"The actions to run if this one fails. They see error, and end in stop, fail, continue, next, break or resume."),
	}
	return append(keys, key{name: "retry", doc: "Try an outbound action again after a failure.", schema: retryPolicy.schema, read: func(p *parser, n *node) {
		if effect, ok := a.Step.(*Effect); ok {
			effect.Retry = *retryPolicy.read(p, n)
		} else {
			p.errorf(n, "retry is only for outbound actions")
		}
	}})
}

const maxAttempts = 100

var retryPolicy = record("retry", func(r *Retry) table {
	r.Backoff = time.Second
	attempts := count.check(func(p *parser, n *node, attempts int) {
		if attempts > maxAttempts {
			p.errorf(n, "attempts can be at most %d", maxAttempts)
		}
	})
	return table{
		required("attempts", &r.Attempts, attempts, "How often to try in all."),
		optional("backoff", &r.Backoff, duration, "The first delay, which doubles each time. The default is 1s."),
	}
})
