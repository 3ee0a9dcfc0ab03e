package ruleset

import (
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

func init() {
	register(logStep, actionKind{
		name: "log", order: 120,
		doc: "Write a message to the run's log.",
	})
}

// Log writes a message to the run's log. Level gives one of [LogLevels].
// Attach, which may be nil, gives a file or a list of files.
type Log struct{ Level, Message, Attach *expr.Template }

// LogLevels are the levels of a log entry.
var LogLevels = []string{"debug", "info", "warn", "error"}

var logStep = record("log", func(l *Log) table {
	l.Level = expr.Constant("info")
	attach := anyTemplate.check(func(p *parser, n *document.Node, t *expr.Template) {
		if _, constant := t.Constant(); constant && n.Kind == document.Scalar {
			p.mismatch(n, `a file or a list of files, as in "{{ receipt }}"`)
		}
	})
	return table{
		optional("level", &l.Level, orHole(choice(LogLevels...)), "The default is info."),
		required("message", &l.Message, textTemplate, "Whoever may read the log sees it, exposed or not."),
		optional("attach", &l.Attach, attach, "A file, or a list of files."),
	}
})

func (l *Log) summary() Summary { return Summary{Detail: AsWritten(l.Message)} }
