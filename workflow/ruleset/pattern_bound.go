package ruleset

import (
	"errors"

	"github.com/fermata/fermata/internal/core/expr"
)

// maxPatternParts bounds the sizes of a rule set's distinct patterns together, at some 20 MiB compiled.
const maxPatternParts = 250_000

// A patternTotal adds up the patterns of fields, of matches() and of pattern rules.
type patternTotal struct {
	seen  map[*expr.Pattern]bool
	parts int
}

// countPattern reports whether the rule set is still within its bound. Only the first pattern past it is a problem.
func (p *parser) countPattern(n *node, pattern *expr.Pattern) bool {
	total := &p.patterns
	if total.seen == nil {
		total.seen = map[*expr.Pattern]bool{}
	}
	if total.parts <= maxPatternParts && !total.seen[pattern] {
		total.seen[pattern] = true
		if total.parts += pattern.Size(); total.parts > maxPatternParts {
			p.errorf(n, "with this pattern, those of the rule set have more than %d parts, counting repetitions; to bound a length, use max or size()", maxPatternParts)
		}
	}
	return total.parts <= maxPatternParts
}

func (p *parser) countPatternsIn(u use) {
	for _, e := range u.exprs {
		for _, pattern := range e.Patterns() {
			p.countPattern(u.scalar, pattern)
		}
	}
}

// admitPattern reports whether to go on reading a constant pattern. A malformed one is left to its reader to explain.
func (p *parser) admitPattern(n *node) bool {
	if p.stored || n.kind != scalarNode {
		return true
	}
	pattern, err := expr.CheckPattern(n.text)
	if errors.Is(err, expr.ErrPatternSize) {
		p.errorf(n, "%s: %v", p.setting, err)
		return false
	}
	return err != nil || p.countPattern(n, pattern)
}

var fieldPattern = shape[*expr.Template]{textTemplate.schema, func(p *parser, n *node) *expr.Template {
	if !hasHole(n) && !p.admitPattern(n) {
		return expr.Constant("")
	}
	return textTemplate.read(p, n)
}}
