package runs

import (
	"encoding/json"
	"slices"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/redact"
)

// A redactor takes the server's secrets and a run's links out of what comes from outside, since
// those are never stored. The run's own secrets are stored, and the core masks them.
type redactor struct{ redact.Redactor }

// redactor covers the texts that were used, the server's secrets and the run's open links.
func (r *liveRun) redactor(used ...string) redactor {
	var texts []string
	for _, secret := range r.service.Secrets {
		texts = append(append(texts, secret), redact.Parts(secret)...)
	}
	texts = slices.DeleteFunc(texts, func(text string) bool { return len(text) < redact.DistinctiveBytes })
	for _, text := range used {
		texts = append(append(texts, text), redact.Parts(text)...)
	}
	for _, f := range r.state.OpenForms() {
		texts = append(texts, r.token(f))
	}
	return redactor{redact.New(texts, nil)}
}

func (h redactor) text(text string) string { return h.Text(text) }

func (h redactor) value(value any) any {
	return mapLeaves(value, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			return h.Text(text)
		}
		if number, ok := leaf.(json.Number); ok && h.Text(string(number)) == expr.Hidden {
			return expr.Hidden
		}
		return leaf
	})
}
