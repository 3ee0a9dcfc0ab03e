package ruleset

import (
	"context"
	"errors"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(callStep, actionKind{
		name: "rule", order: 20,
		doc: "Run another rule set now, wait for it, and store its outputs.",
	})
}

// Call runs another rule set. With, which may be nil, gives a map of its
// inputs; Into may be empty.
type Call struct {
	Ruleset string
	With    *expr.Template
	Into    string
}

func (c *Call) resultKey() string { return c.Into }

func (c *Call) summary() Summary {
	return Summary{Tone: look.Info, Icon: look.Branch, Label: "Call", Calls: c.Ruleset}
}

var callStep = record("rule", func(c *Call) table {
	return table{
		required("ruleset", &c.Ruleset, publicName, "The name of the rule set to run."),
		optional("with", &c.With, inputsTemplate, "Its inputs."),
		optional("into", &c.Into, contextKey, "The key for its outputs."),
	}
}).then(func(p *parser, n *node, c *Call) {
	p.declare(c.Into).holdsOutputsOf(c.Ruleset)
	if namePattern.MatchString(c.Ruleset) {
		p.set.Calls = append(p.set.Calls, c.Ruleset)
		p.set.callSites = append(p.set.callSites, callSite{n.get("ruleset"), n.get("with")})
	}
})

// checkInputs judges the inputs that a call or trigger at a place gives to callee. Given may be nil.
func checkInputs(r *reporter, at place, given *node, callee *RuleSet) {
	if given == nil || given.isNull() {
		given = &node{kind: mapNode}
	}
	if given.kind != mapNode {
		return
	}
	before, present := r.errors, map[string]bool{}
	for i, k := range given.keys {
		present[k.text] = true
		if f := callee.input[k.text]; f == nil {
			r.unknown(k, k.text, callee.Inputs.Names, "%q is not an input of %s", callee.Name)
		} else {
			checkConstant(r, given.items[i], f)
		}
	}
	if r.errors > before { // a missing input may be one of those, misspelt
		return
	}
	for _, name := range callee.neededInputs {
		if !present[name] && !r.full() {
			r.errorf(at, "%s needs the input %q", callee.Name, name)
		}
	}
}

// checkConstant validates a value now, unless part of it comes only with the run.
func checkConstant(r *reporter, n *node, f *forms.Field) {
	if !isConstant(n) || f.Type == forms.File {
		return
	}
	_, err := forms.Fields{f}.Validate(context.Background(), map[string]any{f.Name: n.value()}, nil)
	if invalid, ok := errors.AsType[forms.Errors](err); ok {
		for path, message := range invalid {
			r.errorf(n, "%s: %s", path, strings.TrimSuffix(message, "."))
		}
	}
}

func isConstant(n *node) bool {
	for _, item := range n.items {
		if !isConstant(item) {
			return false
		}
	}
	return n.kind != refusedNode && !hasHole(n)
}
