package runs

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A projection cuts a stored event's members down to what an audience may see.
// It names what it keeps, so a member that is added later stays hidden until it is listed.
type projection func(stored, shown map[string]any)

var (
	// metadata holds no value of a run's context.
	metadata = strings.Fields(`ruleset version versions by linked_from run in depth rule fired read into
		pause expires_at max_uses allow_agents quorum vetoed remind_at escalate_at next until
		effect action attempt retry_at level size
		rows decision severity field status`)
	// contextParts are maps from context keys to values.
	contextParts = []string{"inputs", "set", "append", "outputs"}
	// storedParts are values that go under the context key that "into" names.
	storedParts = []string{"values", "result", "body"}
	// errorParts are the members of an error that quote no value.
	errorParts = []string{"code", "ruleset", "rule", "line", "status"}
	// adminParts may quote any value.
	adminParts = strings.Fields("message fix fingerprint accept_by acceptance title assignees exclude escalate_to to vars name")
)

func (p projection) of(event eventlog.Event) (map[string]any, error) {
	var stored map[string]any
	decoder := json.NewDecoder(bytes.NewReader(event.Data))
	decoder.UseNumber()
	if err := decoder.Decode(&stored); err != nil {
		return nil, err
	}
	shown := map[string]any{}
	keep(shown, stored, metadata)
	if event.Type == "log.written" {
		shown["message"] = stored["message"]
	}
	for _, name := range []string{"spent", "took"} {
		if nanoseconds := whole(stored[name]); nanoseconds > 0 {
			shown[name+"_ms"] = json.Number(strconv.FormatFloat(float64(nanoseconds)/float64(time.Millisecond), 'f', 3, 64))
		}
	}
	p(stored, shown)
	return shown, nil
}

func keep(shown, stored map[string]any, names []string) {
	for _, name := range names {
		if value, ok := stored[name]; ok {
			shown[name] = value
		}
	}
}

func whole(value any) int64 {
	number, _ := value.(json.Number)
	n, _ := number.Int64()
	return n
}

// exposing is the projection of tokens and NATS. rs is the run's outermost rule set, or nil if it exposes nothing.
func exposing(rs *ruleset.RuleSet) projection {
	return func(stored, shown map[string]any) {
		if failure, ok := stored["error"].(map[string]any); ok {
			safe := map[string]any{}
			keep(safe, failure, errorParts)
			if !run.QuotesValues(expr.Text(failure["code"])) {
				safe["message"] = failure["message"]
			}
			shown["error"] = safe
		}
		if rs != nil && stored["in"] == nil {
			showValues(rs, stored, shown, func(key string) bool { return slices.Contains(rs.Expose, key) })
		}
	}
}

// unabridged is the projection of administrators: all but secret fields and the engine's bookkeeping.
func (r *liveRun) unabridged(stored, shown map[string]any) {
	keep(shown, stored, adminParts)
	if fingerprint, ok := stored["fingerprint"].(string); ok {
		shown["fingerprint"] = r.fingerprintKeyer()(fingerprint)
	}
	if failure, ok := stored["error"].(map[string]any); ok {
		safe := map[string]any{}
		if keep(safe, failure, append(slices.Clip(errorParts), "message")); failure["body"] != nil {
			safe["body"] = recorded[*expr.Mask](failure["body_mask"]).Hide(failure["body"])
		}
		shown["error"] = safe
	}
	rs := r.outermost()
	if in, nested := stored["in"].(string); nested {
		rs = r.rulesets[in]
	}
	showValues(rs, stored, shown, func(string) bool { return true })
}

func showValues(rs *ruleset.RuleSet, stored, shown map[string]any, visible func(key string) bool) {
	for _, name := range contextParts {
		part, _ := stored[name].(map[string]any)
		maps.DeleteFunc(part, func(key string, _ any) bool { return !visible(key) })
		if len(part) > 0 {
			shown[name] = recorded[run.Secrets](stored["secrets"]).Mask(rs, part)
		}
	}
	into := expr.Text(stored["into"])
	for _, name := range storedParts {
		value, present := stored[name]
		if !present || !visible(into) {
			continue
		}
		declared := rs.MaskOf(into, value)
		if name == "values" {
			declared = rs.MaskOfAnswer(into)
		}
		shown[name] = declared.With(recorded[*expr.Mask](stored["mask"])).Hide(value)
	}
}

// recorded reads the masks among an event's members.
func recorded[T any](member any) (masks T) {
	if member != nil {
		_ = json.Unmarshal([]byte(expr.Text(member)), &masks) // it was written from a T
	}
	return masks
}
