package ruleset

import (
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(eachStep, actionKind{
		name: "each", order: 60, loops: true,
		doc: "Run actions once for each item of a list.",
	})
	register(repeatStep, actionKind{
		name: "repeat", order: 70, loops: true,
		doc: "Run actions again until a condition holds.",
	})
	register(inLoop[Next](), actionKind{
		name: "next", order: 160, jumps: true,
		doc: "Go on with the next item or round of the loop.",
	})
	register(inLoop[Break](), actionKind{
		name: "break", order: 170, jumps: true,
		doc: "Leave the loop.",
	})
}

// Each runs Do once for each item of a list, with the item in the key As.
type Each struct {
	In *expr.Expr
	As string
	Do []*Action
}

var eachStep = record("each", func(e *Each) table {
	return table{
		required("in", &e.In, expression, "An expression that gives a list."),
		required("as", &e.As, openKey, "The key that holds the item."),
		required("do", &e.Do, actionList(BranchDo), "The actions to run for each item."),
	}
})

func (e *Each) summary() Summary {
	return Summary{Icon: look.Loop, Label: "For each", Detail: e.As + " in " + e.In.Source(), Lists: []List{{"Do", e.Do}}}
}

func (e *Each) writes() []write { return []write{{e.As, e.In}} }

// ItemKey is the key in which the action holds the item that its list is run for, or empty.
func (a *Action) ItemKey() string {
	if each, ok := a.Step.(*Each); ok {
		return each.As
	}
	return ""
}

// Repeat runs Do, then again unless Until holds, at most Max times.
type Repeat struct {
	Do    []*Action
	Until *expr.Expr
	Max   *expr.Template
}

var repeatStep = record("repeat", func(r *Repeat) table {
	return table{
		required("do", &r.Do, actionList(BranchDo), "The actions to run, at least once."),
		required("until", &r.Until, condition, "An expression, judged after each round."),
		required("max", &r.Max, orHole(count), "The most rounds. Needing another is an error."),
	}
})

func (r *Repeat) summary() Summary {
	return Summary{Icon: look.Loop, Detail: "at most " + AsWritten(r.Max) + " times", Lists: []List{{"Do", r.Do}}}
}

// Next goes on with the next item or round of the innermost loop.
type Next struct{}

func (*Next) summary() Summary { return Summary{} }

// Break leaves the innermost loop.
type Break struct{}

func (*Break) summary() Summary { return Summary{} }

// Loop returns the innermost each or repeat whose do holds the action, or nil.
func (a *Action) Loop() *Action {
	for ; a.Parent != nil; a = a.Parent {
		if a.Branch == BranchDo && a.Parent.kind.loops {
			return a.Parent
		}
	}
	return nil
}

func inLoop[S any]() shape[*S] {
	return bare[S]().then(func(p *parser, n *document.Node, _ *S) {
		if p.action.Loop() == nil {
			p.errorf(n, "%s stands only inside each or repeat", p.setting)
		}
	})
}
