package services_test

import (
	"fmt"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

func TestAVetoNeverPassesForAnApproval(t *testing.T) {
	const ask = `{human: {assignees: [kim@example.com, lee@example.com], quorum: 2, veto: "!form.sign",
		fields: {sign: {type: boolean}}, into: vote%s}}`
	kim, lee := access.User("kim@example.com", "legal"), access.User("lee@example.com", "legal")
	onBothLogs(t, func(_ *testing.T, r *rig) {
		for actions, want := range map[string]string{
			fmt.Sprintf(ask, ""): "add on_veto, or test vote.vetoed",
			`{set: {x: "{{ vote.?vetoed }}"}}, ` + fmt.Sprintf(ask, ""): "add on_veto",
			fmt.Sprintf(ask, ", on_veto: [{log: {message: x}}]"):        "on_veto must end in stop, fail or continue",
			fmt.Sprintf(ask, ", on_veto: [{resume: {}}]"):               "resume stands only in on_error",
		} {
			r.unpublishable(`{name: a, rules: [{do: [`+actions+`]}]}`, want)
		}
		steps := `[` + fmt.Sprintf(ask, `, on_veto: [{set: {got: "refused by {{ submitted.by }}"}}, {stop: {}}]`) + `, {set: {got: paid}}]`
		vetoed, approved := r.runSteps("pay", steps), r.start("pay", nil)
		r.check(errOf(r.submit(kim, vetoed, values{"sign": false})))
		r.same(r.expect(vetoed, runs.Completed).Outputs["got"], "refused by kim@example.com")
		r.check(errOf(r.submit(kim, approved, values{"sign": true})))
		r.check(errOf(r.submit(lee, approved, values{"sign": true})))
		r.same(r.expect(approved, runs.Completed).Outputs["got"], "paid")
	})
	inBusyFolder(t, "a stored version that never reads it", func(_ *testing.T, f busyFolder) {
		f.check(errOf(f.answerAs(kim, "vetoed", values{"sign": false})))
		f.same(f.expect(f.run("vetoed"), runs.Failed).Error.Code, "vetoed")
		again, err := f.Runs.Retry(f.ctx, operator, f.RunIDs["vetoed"])
		f.check(err)
		f.same(again.Status, runs.Paused)
	})
}
