package workflow

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

// diffOf compares the files of two versions, ignoring line endings. base is nil for a new rule set.
func diffOf(base, draft *ruleset.RuleSet) string {
	texts := func(rs *ruleset.RuleSet) map[string][]byte {
		byPath := map[string][]byte{}
		if rs != nil {
			for _, f := range rs.Files() {
				byPath[f.Path] = []byte(strings.TrimSuffix(strings.ReplaceAll(f.Text(), "\r\n", "\n"), "\n") + "\n")
			}
		}
		return byPath
	}
	before, after := texts(base), texts(draft)
	var all []byte
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))) {
		all = append(all, diff.Diff("a/"+path, before[path], "b/"+path, after[path])...)
	}
	return string(all)
}

// noticesOf tells a reviewer what a draft changes in who may start or answer, what it newly reaches, and what it sends.
func (c *catalog) noticesOf(d draft) (notices []string) {
	const most = 200
	before, after := c.sets(), c.sets()
	for _, rs := range d.sets {
		after[rs.Name] = rs
	}
	controls := ruleset.CompareControls(before, after)
	var drafted []string
	for _, rs := range d.sets {
		notices, drafted = append(notices, controls[rs.Name]...), append(drafted, rs.Name)
		delete(controls, rs.Name)
	}
	if len(controls) > 0 { // unnamed, since they may lie outside a reader's scope
		notices = append(notices, fmt.Sprintf("%.200s can change who is asked, or whether anyone is, in a calling rule set", strings.Join(drafted, ", ")))
	}
	for _, rs := range d.sets {
		notices = append(notices, newReach(before[rs.Name], rs)...)
	}
	for _, name := range drafted {
		told := notices[:min(len(notices), most)] // a value may both decide and be sent
		notices = append(notices, slices.DeleteFunc(ruleset.CompareOutbound(name, before, after), func(n string) bool { return slices.Contains(told, n) })...)
	}
	if len(notices) > most {
		return append(notices[:most], fmt.Sprintf("%d more notices are left out; read the diff", len(notices)-most))
	}
	return notices
}

// newReach says what a draft can touch that its base, which may be nil, cannot.
func newReach(base, draft *ruleset.RuleSet) (notices []string) {
	before := reachOf(base)
	for _, reach := range slices.Sorted(maps.Keys(reachOf(draft))) {
		if !before[reach] {
			notices = append(notices, draft.Name+" now "+reach)
		}
	}
	return notices
}

func reachOf(rs *ruleset.RuleSet) map[string]bool {
	reach := map[string]bool{}
	if rs == nil {
		return reach
	}
	for prefix, names := range map[string][]string{"uses the secret ": rs.Secrets, "uses the action ": rs.Effects, "calls the rule set ": rs.Calls, "exposes ": rs.Expose} {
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
	for _, rule := range rs.Rules {
		for a := range rs.Walk(rule) {
			switch step := a.Step.(type) {
			case *ruleset.Effect:
				addDestination(reach, a.Name, step)
			case *ruleset.Human:
				if allowed, constant := step.AllowAgents.Constant(); !constant || allowed == true {
					reach["may let agents answer in the rule "+rule.Name] = true
				}
			}
		}
	}
	return reach
}

func addDestination(reach map[string]bool, action string, step *ruleset.Effect) {
	destination := "the action " + action
	if address := step.Params["url"]; address != nil {
		destination = "the host " + hostOf(address)
		reach["contacts "+destination] = true
	}
	if to := step.Params["to"]; to != nil {
		destination = spelled(expr.List(slices.DeleteFunc([]*expr.Template{to, step.Params["cc"], step.Params["bcc"]}, func(t *expr.Template) bool { return t == nil })))
		reach["writes to "+destination] = true
	}
	for _, param := range step.Params {
		for _, hole := range param.Holes() {
			if ref, late := ruleset.LateRef(hole); late && ref.Name == "secrets" {
				reach["sends the secret "+ref.Field+" to "+destination] = true
			}
		}
	}
}

func spelled(t *expr.Template) string { return fmt.Sprintf("%.200s", ruleset.AsWritten(t)) }

// hostOf gives the whole address as written if a value has a say in its host.
func hostOf(address *expr.Template) string {
	text := spelled(address)
	fixed, _, hasHole := strings.Cut(text, "{{")
	if u, err := url.Parse(fixed); err == nil && u.Host != "" && (!hasHole || u.Path != "" || u.RawQuery != "" || u.ForceQuery) {
		return strings.ToLower(u.Host)
	}
	return "that " + text + " gives"
}
