package workflow

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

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
		notices = append(notices, ruleset.CompareReach(before[rs.Name], rs)...)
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
