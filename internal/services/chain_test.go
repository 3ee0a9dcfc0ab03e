package services_test

import (
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/triggers"
	"github.com/fermata/fermata/workflow/effect"
)

func TestAChainsCountSurvivesPausesRestartsAndLinkedRuns(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		r.publish(`
name: link
triggers: [{nats: {subject: next}}]
rules: [{do: [{human: {fields: {note: {}}, into: answer, max_uses: 2}}, {call: {}}]}]`)
		message := &nats.Msg{Subject: "next", Header: nats.Header{effect.HopsHeader: {"7"}}}
		r.check(r.Triggers.Consume(r.ctx, triggers.Subscription{Ruleset: "link"}, message, "1"))
		r.restart(time.Hour)
		page, err := r.Runs.List(r.ctx, operator, runs.RunFilter{})
		r.check(err)
		paused := r.expect(runs.Result{RunID: page.Runs[0].RunID}, runs.Paused)
		r.answer(paused, values{"note": "first"})
		r.answer(paused, values{"note": "second"})
		r.same(far.calls[0].Hops, 8)
		r.same(far.calls[1].Hops, 8)
		r.same(far.calls[0].RunID == far.calls[1].RunID, false)
	})
}
