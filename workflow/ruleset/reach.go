package ruleset

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// CompareReach says what a draft can touch that its base, which may be nil, cannot.
func CompareReach(base, draft *RuleSet) (notices []string) {
	before := reachOf(base)
	for _, reach := range slices.Sorted(maps.Keys(reachOf(draft))) {
		if !before[reach] {
			notices = append(notices, draft.Name+" now "+reach)
		}
	}
	return notices
}

func reachOf(rs *RuleSet) map[string]bool {
	reach := map[string]bool{}
	if rs == nil {
		return reach
	}
	for prefix, names := range map[string][]string{
		"uses the secret ": rs.Secrets, "uses the action ": rs.Effects, "calls the rule set ": rs.Calls, "exposes ": rs.Expose,
	} {
		for _, name := range names {
			reach[prefix+name] = true
		}
	}
	for _, trigger := range rs.Triggers {
		switch {
		case trigger.Cron != nil:
			reach["starts on the schedule "+trigger.Cron.At] = true
		case trigger.Webhook != nil:
			reach["starts from a webhook signed with "+trigger.Webhook.Secret] = true
		default:
			reach["starts from the subject "+trigger.Subject] = true
		}
	}
	for _, a := range rs.inOrder {
		if step, ok := a.Step.(reachingStep); ok {
			step.addReach(reach, a)
		}
	}
	return reach
}

func spelled(t *expr.Template) string { return fmt.Sprintf("%.200s", AsWritten(t)) }

// hostOf gives the whole address as written if a value has a say in its host.
func hostOf(address *expr.Template) string {
	text := spelled(address)
	fixed, _, hasHole := strings.Cut(text, "{{")
	if u, err := url.Parse(fixed); err == nil && u.Host != "" && (!hasHole || u.Path != "" || u.RawQuery != "" || u.ForceQuery) {
		return strings.ToLower(u.Host)
	}
	return "that " + text + " gives"
}
