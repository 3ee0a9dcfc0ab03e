package review

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/workflow/ruleset"
)

// noticesOf tells a reviewer what a draft changes in who may start or answer, what it newly reaches, and what it sends.
func noticesOf(c *catalog.Snapshot, d draft) (notices []string) {
	const most = 200
	before, after := c.Sets(), c.Sets()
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
		notices = append(
			notices,
			fmt.Sprintf("%.200s can change who is asked, or whether anyone is, in a calling rule set", strings.Join(drafted, ", ")),
		)
	}
	for _, rs := range d.sets {
		notices = append(notices, ruleset.CompareReach(before[rs.Name], rs)...)
	}
	for _, name := range drafted {
		told := notices[:min(len(notices), most)] // a value may both decide and be sent
		notices = append(
			notices,
			slices.DeleteFunc(ruleset.CompareOutbound(name, before, after), func(n string) bool { return slices.Contains(told, n) })...)
	}
	if len(notices) > most {
		return append(notices[:most], fmt.Sprintf("%d more notices are left out; read the diff", len(notices)-most))
	}
	return notices
}
