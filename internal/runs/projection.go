package runs

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A projection cuts a stored event's members down to what an audience may see.
// It keeps only what the event's type names, so a member that is added later stays hidden until it has a [run.Visibility].
type projection func(eventType string, stored, shown map[string]any)

// errorParts are the members of an error that quote no value.
var errorParts = []string{"code", "ruleset", "rule", "line", "status"}

func (p projection) of(event eventlog.Event) (map[string]any, error) {
	var stored map[string]any
	decoder := json.NewDecoder(bytes.NewReader(event.Data))
	decoder.UseNumber()
	if err := decoder.Decode(&stored); err != nil {
		return nil, err
	}
	shown := map[string]any{}
	keep(shown, stored, run.Members(event.Type, run.ShowAll))
	keep(shown, stored, run.Members(event.Type, run.ShowText))
	for _, name := range run.Members(event.Type, run.ShowDuration) {
		if nanoseconds := whole(stored[name]); nanoseconds > 0 {
			shown[name+"_ms"] = json.Number(strconv.FormatFloat(float64(nanoseconds)/float64(time.Millisecond), 'f', 3, 64))
		}
	}
	p(event.Type, stored, shown)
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

func failuresIn(eventType string, stored map[string]any) map[string]map[string]any {
	failures := map[string]map[string]any{}
	for _, name := range run.Members(eventType, run.ShowFailure) {
		if failure, ok := stored[name].(map[string]any); ok {
			failures[name] = failure
		}
	}
	return failures
}

// exposing is the projection of tokens and NATS. rs is the run's outermost rule set, or nil if it exposes nothing.
func exposing(rs *ruleset.RuleSet) projection {
	return func(eventType string, stored, shown map[string]any) {
		for name, failure := range failuresIn(eventType, stored) {
			safe := map[string]any{}
			keep(safe, failure, errorParts)
			if !run.QuotesValues(expr.Text(failure["code"])) {
				safe["message"] = failure["message"]
			}
			shown[name] = safe
		}
		if rs != nil && stored["in"] == nil {
			showValues(rs, eventType, stored, shown, func(key string) bool { return slices.Contains(rs.Expose, key) })
		}
	}
}

// unabridged is the projection of administrators: all but secret fields and the engine's bookkeeping.
func (r *liveRun) unabridged(eventType string, stored, shown map[string]any) {
	keep(shown, stored, run.Members(eventType, run.ShowAdmin))
	if fingerprint, ok := shown["fingerprint"].(string); ok {
		shown["fingerprint"] = r.fingerprintKeyer()(fingerprint)
	}
	for name, failure := range failuresIn(eventType, stored) {
		safe := map[string]any{}
		if keep(safe, failure, append(slices.Clip(errorParts), "message")); failure["body"] != nil {
			safe["body"] = recorded[*expr.Mask](failure["body_mask"]).Hide(failure["body"])
		}
		shown[name] = safe
	}
	rs := r.outermost()
	if in, nested := stored["in"].(string); nested {
		rs = r.rulesets[in]
	}
	showValues(rs, eventType, stored, shown, func(string) bool { return true })
}

func showValues(rs *ruleset.RuleSet, eventType string, stored, shown map[string]any, visible func(key string) bool) {
	for _, name := range run.Members(eventType, run.ShowContext) {
		part, _ := stored[name].(map[string]any)
		maps.DeleteFunc(part, func(key string, _ any) bool { return !visible(key) })
		if len(part) > 0 {
			shown[name] = recorded[run.Secrets](stored["secrets"]).Mask(rs, part)
		}
	}
	into := expr.Text(stored["into"])
	answers := run.Members(eventType, run.ShowAnswer)
	for _, name := range slices.Concat(answers, run.Members(eventType, run.ShowResult)) {
		value, present := stored[name]
		if !present || !visible(into) {
			continue
		}
		declared := rs.MaskOf(into, value)
		if slices.Contains(answers, name) {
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
