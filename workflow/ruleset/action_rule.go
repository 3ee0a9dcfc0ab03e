package ruleset

import (
	"context"
	"errors"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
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
}).then(func(p *parser, n *document.Node, c *Call) {
	p.declare(c.Into).holdsOutputsOf(c.Ruleset)
	if namePattern.MatchString(c.Ruleset) {
		p.set.Calls = append(p.set.Calls, c.Ruleset)
		p.set.callSites = append(p.set.callSites, callSite{n.Get("ruleset"), n.Get("with")})
	}
})

// checkInputs judges the inputs that a call or trigger at a place gives to callee. Given may be nil.
func checkInputs(r *reporter, at document.Place, given *document.Node, callee *RuleSet) {
	if given == nil || given.IsNull() {
		given = &document.Node{Kind: document.Map}
	}
	if given.Kind != document.Map {
		return
	}
	before, present := r.errors, map[string]bool{}
	for i, k := range given.Keys {
		present[k.Text] = true
		if f := callee.input[k.Text]; f == nil {
			r.unknown(k, k.Text, callee.Inputs.Names, "%q is not an input of %s", callee.Name)
		} else {
			checkConstant(r, given.Items[i], f)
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
func checkConstant(r *reporter, n *document.Node, f *forms.Field) {
	if !isConstant(n) || f.Type == forms.File {
		return
	}
	_, err := forms.Fields{f}.Validate(context.Background(), map[string]any{f.Name: n.Value()}, nil)
	if invalid, ok := errors.AsType[forms.Errors](err); ok {
		for path, message := range invalid {
			r.errorf(n, "%s: %s", path, strings.TrimSuffix(message, "."))
		}
	}
}

func isConstant(n *document.Node) bool {
	for _, item := range n.Items {
		if !isConstant(item) {
			return false
		}
	}
	return n.Kind != document.Refused && !hasHole(n)
}
