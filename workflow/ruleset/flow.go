package ruleset

import "github.com/fermata/fermata/internal/core/expr"

var eachStep = record("each", func(e *Each) table {
	return table{
		required("in", &e.In, expression, "An expression that gives a list."),
		required("as", &e.As, openKey, "The key that holds the item."),
		required("do", &e.Do, actionList(BranchDo), "The actions to run for each item."),
	}
})

var repeatStep = record("repeat", func(r *Repeat) table {
	return table{
		required("do", &r.Do, actionList(BranchDo), "The actions to run, at least once."),
		required("until", &r.Until, condition, "An expression, judged after each round."),
		required("max", &r.Max, orHole(count), "The most rounds. Needing another is an error."),
	}
})

var groupStep = convert(actionList(BranchDo), func(do []*Action) *Group { return &Group{Do: do} })

var failStep = convert(textTemplate, func(message *expr.Template) *Fail { return &Fail{Message: message} })

// bare is an action without parameters.
func bare[S any]() shape[*S] {
	describe := func() schema { return schema{"type": "object", "maxProperties": 0} }
	return shape[*S]{either(describe, typed("null")), func(p *parser, n *node) *S {
		if n.kind != refusedNode && !n.isNull() && (n.kind != mapNode || len(n.keys) > 0) {
			p.errorf(n, "%s takes no parameters; write %[1]s: {}", p.setting)
		}
		return new(S)
	}}
}
