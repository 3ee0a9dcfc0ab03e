package runs

import (
	"maps"
	"slices"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

// hiddenCause stands for the message of an error that could quote a value.
const hiddenCause = "the cause is shown only to administrators and to the token that started the run"

// narrowed cuts the result of another's run down to what a token's events show of it.
func (r *liveRun) narrowed(p access.Principal, result Result) Result {
	if p.IsAdmin() || r.startedBy(p) {
		return result
	}
	maps.DeleteFunc(result.Outputs, func(key string, _ any) bool { return !slices.Contains(r.outermost().Expose, key) })
	for i, f := range result.Findings {
		result.Findings[i] = Finding{Ruleset: f.Ruleset, Rule: f.Rule, Severity: f.Severity, Field: f.Field, Status: f.Status}
	}
	if result.Error != nil && run.QuotesValues(result.Error.Code) {
		result.Error.Message = hiddenCause
	}
	return result
}
