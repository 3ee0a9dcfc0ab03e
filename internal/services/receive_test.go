package services_test

import (
	"context"
	"errors"
	"path"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

const receiveSteps = `
    - receive:
        send: [{call: {text: "{{ link }}"}}]
        into: report
        expires_in: 3d
        on_expire: [{set: {got: nothing}}, {stop: {}}]
    - set: {got: "{{ report.text }}"}`

// lastText is what the latest call carried.
func (far *remote) lastText() string {
	far.mu.Lock()
	defer far.mu.Unlock()
	return far.calls[len(far.calls)-1].Params["text"].(string)
}

func TestReceiveWaitsDaysAndResumesOnce(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		run := r.launchSteps("ask", receiveSteps)
		link := far.lastText()
		r.restart(48 * time.Hour)
		r.expect(run, runs.Waiting)
		r.refused(fault.NotFound, errOf(r.Runs.Form(r.ctx, operator, link)))
		r.check(r.Runs.Deliver(r.ctx, link, values{"text": "fine", "callback": link}))
		r.refused(fault.UsedUp, r.Runs.Deliver(r.ctx, link, values{"text": "again"}))
		r.same(r.expect(run, runs.Completed).Outputs["got"], "fine")
		r.neverStored(path.Base(link))
	})
}

func TestCallbackMayComeBeforeSendReturns(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		far.responds(func(ctx context.Context, call effect.Call) (any, error) {
			link := call.Params["text"].(string)
			return nil, errors.Join(r.Runs.Deliver(ctx, link, values{"text": "early"}), errors.New("lost the reply to "+link))
		})
		run := r.launchSteps("ask", receiveSteps)
		r.same(r.expect(run, runs.Completed).Outputs["got"], "early")
		r.neverStored(path.Base(far.lastText()))
	})
}

func TestReceiveEndsByExpiryOrAFailedSend(t *testing.T) {
	withRemote(t, func(_ *testing.T, r *rig, far *remote) {
		run := r.launchSteps("ask", receiveSteps)
		r.pass(72 * time.Hour)
		r.refused(fault.Expired, r.Runs.Deliver(r.ctx, far.lastText(), values{}))
		r.same(r.expect(run, runs.Completed).Outputs["got"], "nothing")

		far.gives(nil, errors.New("refused"))
		run = r.launchSteps("ask", receiveSteps)
		r.expect(run, runs.Failed)
		r.refused(fault.Cancelled, r.Runs.Deliver(r.ctx, far.lastText(), values{}))

		far.gives(nil, nil)
		r.check(errOf(r.Runs.Retry(r.ctx, operator, run.RunID)))
		r.pass(0)
		r.check(r.Runs.Deliver(r.ctx, far.lastText(), values{"text": "at last"}))
		_, keys := far.heard()
		r.same(keys, 3) // a new link is a new request
	})
}
