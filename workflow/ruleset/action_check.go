package ruleset

import (
	"slices"
	"time"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(checkStep, actionKind{
		name: "check", order: 100, guard: "check",
		doc: "Add a finding unless an assertion holds.",
	})
	register(gateStep, actionKind{
		name: "gate", order: 110, guard: "gate",
		doc: "Let the findings so far decide: go on, deny, or ask someone to accept them.",
	})
}

// A Check adds a finding unless Assert holds.
type Check struct {
	Assert *expr.Expr
	// Severity is info, warning or error.
	Severity, Field string
	Message, Fix    *expr.Template
	// Acknowledge makes a warning block until someone has seen it.
	Acknowledge bool
	// Accept is nil if nobody can accept the risk.
	Accept *Acceptance
	// Client puts the check in the manifest for clients.
	Client bool
}

// An Acceptance names who may accept a finding's risk, and for how long that holds. For 0, it holds in that run alone.
type Acceptance struct {
	By  *expr.Template
	For time.Duration
}

// A Gate lets the findings so far decide.
type Gate struct {
	ExpiresIn *expr.Template
	Notify    []*Action
}

// FinalGate stands at the end of a rule set with checks.
var FinalGate = &Gate{ExpiresIn: expr.Constant(defaultExpiry)}

var checkStep = record("check", func(c *Check) table {
	c.Severity, c.Fix = "error", expr.Constant("")
	acceptance := record("accept", func(a *Acceptance) table {
		return table{
			required("by", &a.By, assigneeList, "Who may accept: e-mail addresses, or role:NAME. The run's starter never can."),
			optional("for", &a.For, positiveDuration, "How long it holds for the same rule and values. By default, in this run alone."),
		}
	})
	return table{
		required("assert", &c.Assert, condition, "An expression. A finding is added unless it holds."),
		optional("severity", &c.Severity, choice("info", "warning", "error"), "The default is error, which blocks."),
		optional("field", &c.Field, plainText, "The input that the finding is about."),
		optional("message", &c.Message, textTemplate, "What is wrong."),
		optional("fix", &c.Fix, textTemplate, "What to do about it."),
		optional("acknowledge", &c.Acknowledge, boolean, "Makes a warning block until someone acknowledges it."),
		optional("accept", &c.Accept, acceptance, "Lets named people accept the risk."),
		optional("client", &c.Client, boolean, "Puts the check in the manifest for clients."),
	}
}).check(func(p *parser, n *document.Node, c *Check) {
	p.set.HasChecks = true
	if c.Message == nil {
		c.Message = expr.Constant("This does not hold: " + c.Assert.Source())
	}
	switch {
	case c.Acknowledge && c.Severity != "warning":
		p.errorf(n.Key("acknowledge"), "only a warning can be acknowledged; an error needs accept")
	case c.Accept != nil && !c.Blocks():
		p.errorf(n.Key("accept"), "this finding never blocks, so there is nothing to accept")
	case c.Accept != nil || c.Acknowledge:
		p.changesOrPauses(n, "a check that can pause the run")
	}
	if c.Client {
		checkFitForClients(p, n, c)
	}
})

// Blocks reports whether an open finding stops the run at a gate.
func (c *Check) Blocks() bool { return c.Severity == "error" || c.Acknowledge }

func (c *Check) summary() Summary { return Summary{Icon: look.Check, Detail: c.Assert.Source()} }

func (c *Check) conditions() []*expr.Expr { return []*expr.Expr{c.Assert} }

func (c *Check) checkChoosers(chooser chooser) {
	if c.Accept != nil {
		chooser.warn(c.Accept.By, "who may accept this risk")
	}
}

// checkFitForClients makes sure that a client, which has only the inputs, can tell when the check applies and evaluate it.
func checkFitForClients(p *parser, n *document.Node, c *Check) {
	if p.action.Parent != nil || p.action.Branch != BranchDo {
		p.errorf(n.Key("client"), "a check for clients stands directly under its rule's do")
	}
	a := p.action
	p.afterwards = append(p.afterwards, func() { // the action's own when has been read by then
		for _, e := range slices.Concat([]*expr.Expr{c.Assert, a.When, a.Rule.When}, c.Message.Holes(), c.Fix.Holes()) {
			if e == nil {
				continue
			}
			for _, ref := range e.Refs() {
				if ref.Name != "now" && p.set.input[ref.Name] == nil {
					p.errorf(n.Key("client"), "a client has only the inputs, so this check and its conditions cannot read %q", ref.Name)
				}
			}
		}
	})
}

var gateStep = record("gate", func(g *Gate) table {
	*g = *FinalGate
	return table{
		optional("expires_in", &g.ExpiresIn, orHole(positiveDuration), "How long the link to accept findings works. The default is 24h."),
		optional("notify", &g.Notify, notifyList(branchNotify),
			"Outbound actions to run once that link exists. They see link and assignees."),
	}
})

func (g *Gate) summary() Summary {
	lists := []List{{"Notify", g.Notify}}
	return Summary{Tone: look.Warning, Icon: look.Lock, Label: "Gate", Detail: "The findings so far decide", Lists: lists}
}
