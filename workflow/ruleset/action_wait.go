package ruleset

import (
	"cmp"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

func init() {
	register(waitStep, actionKind{
		name: "wait", order: 50, pauses: true,
		doc: "Pause for a duration, or until a time.",
	})
}

// Wait is a durable timer. Exactly one of For and Until is set.
type Wait struct{ For, Until *expr.Template }

var waitStep = record("wait", func(w *Wait) table {
	return table{
		optional("for", &w.For, orHole(duration), "A duration, such as 15m."),
		optional("until", &w.Until, orHole(instant), "A time, such as 2026-01-02T09:00:00Z."),
	}
}).check(func(p *parser, n *document.Node, w *Wait) {
	if (w.For == nil) == (w.Until == nil) {
		p.errorf(n, `wait needs either "for" or "until"`)
	}
})

func (w *Wait) summary() Summary {
	return Summary{Tone: look.Warning, Icon: look.Clock, Detail: AsWritten(cmp.Or(w.For, w.Until))}
}
