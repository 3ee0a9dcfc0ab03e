package ruleset

import (
	"errors"
	"strings"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

// The shapes of values that are worked out during a run.
var (
	expression = shape[*expr.Expr]{either(typed("string"), typed("boolean")), (*parser).expression}

	anyTemplate = shape[*expr.Template]{func() schema { return schema{} }, (*parser).template}

	textTemplate = shape[*expr.Template]{typed("string"), func(p *parser, n *document.Node) *expr.Template {
		if _, isText := n.Scalar.(string); isText {
			return p.template(n)
		}
		text, _ := p.text(n)
		return expr.Constant(text)
	}}

	// inputsTemplate gives a map. What it holds is checked by checkInputs.
	inputsTemplate = shape[*expr.Template]{either(typed("object"), holeSchema), func(p *parser, n *document.Node) *expr.Template {
		if !hasHole(n) && (!p.isMap(n, p.setting) || n.IsNull()) {
			return nil
		}
		return p.template(n)
	}}
)

func holeSchema() schema { return schema{"type": "string", "pattern": `\{\{`} }

func hasHole(n *document.Node) bool {
	return n.Kind == document.Scalar && strings.Contains(n.Text, "{{")
}

// orHole checks a constant now, and leaves a value with holes to the run.
func orHole[V any](s shape[V]) shape[*expr.Template] {
	return shape[*expr.Template]{either(s.schema, holeSchema), func(p *parser, n *document.Node) *expr.Template {
		if hasHole(n) {
			return p.template(n)
		}
		s.read(p, n)
		return expr.Constant(n.Value())
	}}
}

func (p *parser) expression(n *document.Node) *expr.Expr {
	defer p.unreadable()()
	if n.Kind == document.List {
		p.errorf(n, `%s takes an expression; put a list in quotes, as in "[1, 2]"`, p.setting)
		return nil
	}
	if n.Kind != document.Scalar || n.IsNull() {
		p.mismatch(n, "an expression")
		return nil
	}
	source, isText := n.Scalar.(string)
	if !isText {
		source = expr.Text(n.Scalar)
	}
	e, err := expr.Compile(source)
	switch {
	case strings.HasPrefix(strings.TrimSpace(source), "{{"), err != nil && hasHole(n):
		p.errorf(n, "%s takes a bare expression: leave out the {{ and }}", p.setting)
	case err != nil:
		p.compileError(n, err)
	default:
		p.uses = append(p.uses, use{n, []*expr.Expr{e}, p.scope})
	}
	return e
}

// template never gives nil.
func (p *parser) template(n *document.Node) *expr.Template {
	if n.Kind == document.List || n.Kind == document.Map {
		items := make([]*expr.Template, len(n.Items))
		for i, item := range n.Items {
			items[i] = p.template(item)
		}
		if n.Kind == document.List {
			return expr.List(items)
		}
		for _, k := range n.Keys {
			if hasHole(k) {
				p.errorf(k, `a key cannot hold a hole; build the whole map in one, as in "{{ {name: 1} }}"`)
			}
		}
		return expr.Map(n.Names(), items)
	}
	if !hasHole(n) {
		return expr.Constant(n.Scalar)
	}
	t, err := expr.CompileTemplate(n.Text)
	if err != nil {
		p.compileError(n, err)
		return expr.Constant(nil)
	}
	p.uses = append(p.uses, use{n, t.Holes(), p.scope})
	return t
}

func (p *parser) compileError(n *document.Node, err error) {
	defer p.unreadable()()
	var at document.Place = n
	if mistake, ok := errors.AsType[*expr.Error](err); ok {
		at = n.At(mistake.Offset)
	}
	p.errorf(at, "%v", err)
}

// identity is a template whose value tells one start from another.
var identity = textTemplate.check(func(p *parser, n *document.Node, _ *expr.Template) {
	if !hasHole(n) {
		p.warnf(n, `%s has no {{ hole }}, so every start after the first counts as a repeat`, p.setting)
	}
})
