package ruleset

import (
	"maps"
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// A declaration is all that is known of one context key, from every place that writes it.
type declaration struct {
	// open is set once something writes a value of unknown form. Until then the key holds a
	// map of fields, or the outputs of one of callees.
	open    bool
	fields  map[string]bool
	callees map[string]bool
}

// contextKey names a key without declaring it.
var contextKey = plainText.check(func(p *parser, n *node, name string) {
	if p.checkName(n) && slices.Contains(reservedNames, name) {
		p.errorf(n, "%q is reserved; choose another name", name)
	}
}).describedAs(func() schema { return schema{"type": "string", "pattern": "^[A-Za-z_][A-Za-z0-9_]*$"} })

// openKey declares a key that may hold anything.
var openKey = contextKey.then(func(p *parser, _ *node, name string) { p.declare(name).open = true })

func (p *parser) checkName(n *node) bool {
	ok := expr.ValidName(n.text)
	if !ok {
		p.errorf(n, "%q cannot be a name: use letters, digits and _, with no digit first and no keyword such as in or null", suggest.Shorten(n.text))
	}
	return ok
}

func (p *parser) declare(name string) *declaration {
	if name == "" {
		return &declaration{}
	}
	if p.declared[name] == nil {
		p.declared[name] = &declaration{}
	}
	return p.declared[name]
}

func (d *declaration) holds(fields []string) {
	if d.fields == nil {
		d.fields = map[string]bool{}
	}
	for _, name := range fields {
		d.fields[name] = true
	}
}

func (d *declaration) holdsOutputsOf(callee string) {
	if d.callees == nil {
		d.callees = map[string]bool{}
	}
	d.callees[callee] = true
}

func (d *declaration) fieldNames() []string { return slices.Sorted(maps.Keys(d.fields)) }

func (p *parser) checkField(at place, ref expr.Ref, d *declaration) {
	switch {
	case d.open, ref.Field == "", d.fields[ref.Field]:
	case d.callees != nil:
		p.set.resultUses = append(p.set.resultUses, resultUse{at, ref, d})
	case d.fields != nil:
		p.unknown(at, ref.Field, d.fieldNames, "unknown field %q of %s", ref.Name)
	}
}
