package ruleset

import (
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(groupStep, actionKind{
		name: "do", order: 80,
		doc: "Run a list of actions under one when or on_error.",
	})
	register(bare[Stop](), actionKind{
		name: "stop", order: 130, jumps: true,
		doc: "End this rule set well.",
	})
	register(failStep, actionKind{
		name: "fail", order: 140, fails: true, guard: "fail",
		doc: "End this rule set in error, with a message.",
	})
	register(continueStep, actionKind{
		name: "continue", order: 150, jumps: true,
		doc: "Go to the next rule. It cannot stand in a loop.",
	})
	register(resumeStep, actionKind{
		name: "resume", order: 180, jumps: true,
		doc: "In on_error, go on after the action that failed.",
	})
}

// Group is the do action: a list under one when or on_error.
type Group struct{ Do []*Action }

func (g *Group) summary() Summary { return Summary{Label: "Group", Lists: []List{{"Do", g.Do}}} }

// Fail ends the rule set in error.
type Fail struct{ Message *expr.Template }

func (f *Fail) summary() Summary {
	return Summary{Tone: look.Danger, Icon: look.Cross, Detail: AsWritten(f.Message)}
}

// Stop ends the rule set well.
type Stop struct{}

func (*Stop) summary() Summary { return Summary{Tone: look.Success, Icon: look.Check} }

// Continue goes to the next rule.
type Continue struct{}

func (*Continue) summary() Summary { return Summary{} }

// Resume goes on after the action whose on_error it stands in.
type Resume struct{}

func (*Resume) summary() Summary { return Summary{} }

var groupStep = convert(actionList(BranchDo), func(do []*Action) *Group { return &Group{Do: do} })

var failStep = convert(textTemplate, func(message *expr.Template) *Fail { return &Fail{Message: message} })

// bare is an action without parameters.
func bare[S any]() shape[*S] {
	describe := func() schema { return schema{"type": "object", "maxProperties": 0} }
	return shape[*S]{either(describe, typed("null")), func(p *parser, n *document.Node) *S {
		if n.Kind != document.Refused && !n.IsNull() && (n.Kind != document.Map || len(n.Keys) > 0) {
			p.errorf(n, "%s takes no parameters; write %[1]s: {}", p.setting)
		}
		return new(S)
	}}
}

// Handled returns the action whose on_error is the innermost handler around this one, or nil.
func (a *Action) Handled() *Action {
	for a.Parent != nil && a.Branch == BranchDo {
		a = a.Parent
	}
	if a.Branch != BranchOnError {
		return nil
	}
	return a.Parent
}

var continueStep = bare[Continue]().then(func(p *parser, n *document.Node, _ *Continue) {
	if loop := p.action.Loop(); loop != nil {
		p.errorf(n, "continue goes to the next rule, and would drop the rest of this %s; "+
			"use next for its next round, break to leave it, or resume to go on after a failed action", loop.Name)
	}
})

var resumeStep = bare[Resume]().then(func(p *parser, n *document.Node, _ *Resume) {
	if failed := p.action.Handled(); failed != nil {
		failed.Resumes = true
	} else {
		p.errorf(n, "resume stands only in on_error: after an expiry or a veto the run would go on as if approved")
	}
})

// handler is a list that cannot fall through to the action after the one that it handles.
func handler(branch Branch) shape[[]*Action] {
	return actionList(branch).then(func(p *parser, n *document.Node, list []*Action) {
		endings := []string{"stop", "fail", "continue"}
		if p.action.Loop() != nil {
			endings = []string{"stop", "fail", "next", "break"}
		}
		if branch == BranchOnError {
			endings = append(endings, "resume")
		}
		const ending = "%s must end in %s"
		if len(list) == 0 {
			if n.Kind == document.List || n.IsNull() {
				p.errorf(n, ending, branch, oneOf(endings))
			}
			return
		}
		last, item := list[len(list)-1], n.Items[len(list)-1]
		switch {
		case last.Step == nil: // already reported
		case last.kind.jumps, last.kind.fails:
			if when := item.Key("when"); when != nil {
				p.errorf(when, ending+" without a when", branch, oneOf(endings))
			}
			if last.Resumes {
				p.errorf(item.Key("on_error"), "nothing follows the last action of %s, so it cannot be resumed", branch)
			}
		default:
			p.errorf(item, ending, branch, oneOf(endings))
		}
	})
}
