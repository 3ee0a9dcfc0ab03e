package services_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

func TestAKeyWhoseHolesAreAllEmptyIsRefused(t *testing.T) {
	r := newRig(t, nil)
	r.publish(`{name: order, key: "order-{{ ref }}{{ part }}", inputs: {ref: {type: string}, part: {type: string}}}`)
	for _, inputs := range []values{nil, {"ref": ""}, {"ref": " ", "part": nil}} {
		r.refused(fault.InvalidValues, errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "order", Inputs: inputs})))
	}
	r.same(r.start("order", values{"part": "7"}).RunID, r.start("order", values{"part": "7"}).RunID)
}

func TestATriggersIDWithoutAValueGivesWayToTheSources(t *testing.T) {
	r := newRig(t, nil)
	r.publish(`{name: order, triggers: [{nats: {subject: in, id: "order-{{ body.order.id }}"}}]}`)
	for body, want := range map[string]int{`{}`: 2, `{"order": null}`: 2, `{"order": {"id": null}}`: 2, `{"order": {"id": ""}}`: 2, `{"order": {"id": 7}}`: 1} {
		started := map[string]bool{}
		before := r.commits()
		for _, position := range []string{"1", "2", "2"} {
			r.check(r.Triggers.Consume(r.ctx, r.Triggers.Subscriptions()[0], &nats.Msg{Subject: "in", Data: []byte(body)}, body+position))
		}
		for _, commit := range r.commits()[len(before):] {
			started[commit.Stream] = true
		}
		r.same(values{body: len(started)}, values{body: want})
	}
}

func TestADroppedMessageIsLoggedWithItsIDAndCause(t *testing.T) {
	var log bytes.Buffer
	r := newRig(t, nil, func(c *services.Config) { c.Logger = slog.New(slog.NewTextHandler(&log, nil)) })
	r.publish(`{name: order, inputs: {n: {type: integer}}, triggers: [{nats: {subject: in.*, inputs: {n: "{{ body.n }}"}}}]}`)
	for body, cause := range map[string]string{`{"private": 1}`: "has no field", `{"private"`: "neither JSON nor text", `{"n": "private"}`: "invalid_inputs=[n]"} {
		log.Reset()
		r.check(r.Triggers.Consume(r.ctx, r.Triggers.Subscriptions()[0], &nats.Msg{Subject: "in.private", Header: nats.Header{nats.MsgIdHdr: {"m7"}}, Data: []byte(body)}, "1"))
		if got := log.String(); !strings.Contains(got, cause) || !strings.Contains(got, "message_id=m7") || strings.Contains(got, "private") {
			t.Errorf("%s: the log has %q; want the id, %q and no content", body, got, cause)
		}
	}
}

func TestAnEmptyHoleInAStoragePathIsAnError(t *testing.T) {
	r := newRig(t, nil)
	for _, action := range []string{"save", "load"} {
		r.publish(`{name: keep, inputs: {c: {type: string}}, rules: [{do: [{` + action + `: {path: "cust/{{ c }}.txt"}}]}]}`)
		for _, inputs := range []values{nil, {"c": ""}} {
			r.same(r.expect(r.start("keep", inputs), runs.Failed).Error.Code, "invalid_parameters")
		}
		r.expect(r.start("keep", values{"c": "kim"}), runs.Completed)
	}
}

func TestAfterARestoreOnlyTheSameActionHasTheSameKey(t *testing.T) {
	config := services.Config{Dir: t.TempDir(), Actions: []effect.Action{effect.New("send", "Gives its key.", nil,
		func(_ context.Context, call effect.Call, _ struct{}) (string, error) { return call.IdempotencyKey, nil })}}
	r := &rig{t: t, ctx: t.Context()}
	var err error
	r.All, err = services.Open(r.ctx, config)
	r.check(err)
	r.publish(`
name: pay
outputs: {sent: {type: string}}
rules:
  - do:
      - human: {fields: {way: {type: string}}, into: a, allow_agents: true}
      - {send: {into: sent}, when: a.way == "refuse"}
      - each: {in: "['kim', 'lee']", as: who, do: [{send: {into: sent}, when: a.way == who}]}`)
	paused := r.start("pay", nil)
	backup, err := r.Upkeep.Backup(r.ctx, operator)
	r.check(err)
	saved, err := io.ReadAll(backup)
	r.check(err)
	r.check(backup.Close())
	first := r.answer(paused, values{"way": "kim"}).Outputs["sent"]
	r.check(r.Close())

	for way, same := range map[string]bool{"kim": true, "lee": false, "refuse": false} {
		config.Dir = t.TempDir()
		r.check(errOf(upkeep.Restore(r.ctx, config.Dir, bytes.NewReader(saved), upkeep.RestoreOptions{})))
		r.All, err = services.Open(r.ctx, config)
		r.check(err)
		r.releaseAll()
		if key := r.answer(paused, values{"way": way}).Outputs["sent"]; key == nil || (key == first) != same {
			t.Errorf("%s has the key %v after the restore, and kim had %v before", way, key, first)
		}
		r.check(r.Close())
	}
}
