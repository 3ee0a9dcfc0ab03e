package review

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const maxReplayListed = 10_000

// A ReplayReport counts the runs that were replayed, and lists those that are not the same, up to 10,000.
type ReplayReport struct {
	Replayed int `json:"replayed"`
	Same     int `json:"same"`
	Changed  int `json:"changed"`
	Unknown  int `json:"unknown"`
	// Skipped counts the runs that a proposal's report had no time for.
	Skipped     int           `json:"skipped,omitempty"`
	Runs        []ReplayedRun `json:"runs"`
	UnknownRuns []ReplayedRun `json:"unknown_runs"`
}

// A ReplayedRun is a run that a draft changes, or may change.
type ReplayedRun struct {
	RunID   string `json:"run_id"`
	Ruleset string `json:"ruleset"`
	// Rule is the first that differs. RuleIn is its rule set, if that is a nested one.
	Rule   string         `json:"rule,omitempty"`
	RuleIn string         `json:"rule_in,omitempty"`
	Before dryrun.Verdict `json:"before"`
	// After is missing if the outcome is unknown, and then Reason says why.
	After  *dryrun.Verdict `json:"after,omitempty"`
	Reason string          `json:"reason,omitempty"`
	// ChangedOutputs names the outputs that differ, shown or not.
	ChangedOutputs []string `json:"changed_outputs,omitempty"`
}

// String says in one line where the paths part, and what comes of each.
func (r ReplayedRun) String() string {
	text := "unknown, since " + r.Reason
	if r.After != nil {
		text = fmt.Sprintf("was %s; would be %s", r.Before, r.After)
		shown := func(key string) bool { return !expr.Equal(r.Before.Outputs[key], r.After.Outputs[key]) }
		if unseen := slices.DeleteFunc(slices.Clone(r.ChangedOutputs), shown); len(unseen) > 0 && r.Before.Status == r.After.Status {
			text += ", with a change to " + strings.Join(unseen, "+")
		}
	}
	if r.Rule == "" {
		return text
	}
	return fmt.Sprintf("%s (from rule %s on)", text, strings.TrimPrefix(r.RuleIn+"/"+r.Rule, "/"))
}

// A replayPart is the report on one rule set's runs. Parts are kept apart so that each reader gets those in its scope.
type replayPart struct {
	Ruleset string `json:"ruleset"`
	ReplayReport
}

type replayParts []replayPart

// count reports whether the run is one to list.
func (r *ReplayReport) count(c dryrun.Comparison) bool {
	switch r.Replayed++; {
	case c.Unknown != "":
		r.Unknown++
	case c.Changed:
		r.Changed++
	default:
		r.Same++
	}
	return c.Unknown != "" || c.Changed
}

func (part *replayPart) list(id uuid.UUID, c dryrun.Comparison, old *ruleset.RuleSet, unabridged bool) {
	listed := ReplayedRun{RunID: id.String(), Ruleset: part.Ruleset, Rule: c.Rule, Before: c.Before, Reason: c.Unknown}
	if c.Ruleset != part.Ruleset {
		listed.RuleIn = c.Ruleset
	}
	before, after := maps.Clone(c.Before.Outputs), maps.Clone(c.After.Outputs)
	if !unabridged {
		abridge(old, before, after)
		for _, names := range []*[]string{
			&c.After.Findings, &c.After.Asked, &c.After.Performed,
			&listed.Before.Findings, &listed.Before.Asked, &listed.Before.Performed,
		} {
			*names = slices.Compact(slices.Sorted(slices.Values(*names))) // a draft could spell a value with their order
		}
	}
	if listed.Before.Outputs = before; c.Unknown != "" {
		part.UnknownRuns = append(part.UnknownRuns, listed)
		return
	}
	listed.After, listed.ChangedOutputs = &c.After, c.ChangedOutputs
	listed.After.Outputs = after
	part.Runs = append(part.Runs, listed)
}

// abridge keeps what the run's own version exposes. A draft could copy any value into an
// exposed key, so of its outputs only yes, no, the old field's options and what the run already showed are kept.
func abridge(old *ruleset.RuleSet, before, after map[string]any) {
	hidden := func(key string, _ any) bool { return !slices.Contains(old.Expose, key) }
	maps.DeleteFunc(before, hidden)
	maps.DeleteFunc(after, hidden)
	for key, value := range after {
		harmless := []any{nil, true, false, before[key]}
		if field := old.Outputs.Get(key); field != nil {
			harmless = append(harmless, field.Options...)
		}
		if !slices.ContainsFunc(harmless, func(other any) bool { return expr.Equal(value, other) }) {
			after[key] = forms.Masked
		}
	}
}

// shownTo sums the parts in p's scope. Without logs access a token gets no values.
func (parts replayParts) shownTo(p access.Principal) ReplayReport {
	report := ReplayReport{Runs: []ReplayedRun{}, UnknownRuns: []ReplayedRun{}}
	for _, part := range parts {
		if p.Reaches(part.Ruleset) {
			report.Replayed, report.Same = report.Replayed+part.Replayed, report.Same+part.Same
			report.Changed, report.Unknown = report.Changed+part.Changed, report.Unknown+part.Unknown
			report.Skipped += part.Skipped
			report.Runs, report.UnknownRuns = append(report.Runs, part.Runs...), append(report.UnknownRuns, part.UnknownRuns...)
		}
	}
	if !p.Has(p.Grant.Logs, access.Read) {
		for _, r := range report.listed() {
			r.dropOutputs()
		}
	}
	return report
}

func (r *ReplayReport) listed() (all []*ReplayedRun) {
	for _, runs := range [][]ReplayedRun{r.Runs, r.UnknownRuns} {
		for i := range runs {
			all = append(all, &runs[i])
		}
	}
	return all
}

func (r *ReplayedRun) dropOutputs() {
	if r.Before.Outputs = nil; r.After != nil {
		r.After.Outputs = nil
	}
}

// setRunValues sets each listed output that is the run's own, as against one that the draft changed.
func (r *ReplayedRun) setRunValues(outputs map[string]any) {
	for key := range r.Before.Outputs {
		r.Before.Outputs[key] = outputs[key]
		if r.After != nil && r.After.Outputs != nil && !slices.Contains(r.ChangedOutputs, key) {
			r.After.Outputs[key] = outputs[key]
		}
	}
}

// blankValues makes parts fit to store: a run's values stay with the run alone, and are erased with it.
func (parts replayParts) blankValues() {
	for _, part := range parts {
		for _, r := range part.listed() {
			r.setRunValues(nil)
		}
	}
}

// fillValues undoes blankValues for the runs that still exist.
func (svc *Service) fillValues(ctx context.Context, report *ReplayReport) error {
	for _, r := range report.listed() {
		if len(r.Before.Outputs) == 0 && (r.After == nil || len(r.After.Outputs) == 0) {
			continue
		}
		switch result, err := svc.runs.Run(ctx, access.Operator(), r.RunID, 0); {
		case fault.Is(err, fault.NotFound):
			r.dropOutputs()
		case err != nil:
			return err
		default:
			r.setRunValues(result.Outputs)
		}
	}
	return nil
}
