package services_test

import (
	"context"
	"encoding/json"
	"testing"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/effect"
)

// omissions gives, for each message of a commit, its type and why it lacks its values.
func (r *rig) omissions(c eventlog.Commit) (all []string) {
	r.t.Helper()
	messages, err := r.Runs.Messages(r.ctx, c)
	r.check(err)
	for _, m := range messages {
		var event struct {
			Type string
			Data struct{ Omitted string }
		}
		r.check(json.Unmarshal(m.Data, &event))
		all = append(all, event.Type+":"+event.Data.Omitted)
	}
	return all
}

func TestEventsThatCannotBeShownWholeAreMarked(t *testing.T) {
	r := newRig(t, nil, func(c *services.Config) {
		c.Actions = []effect.Action{{Perform: func(context.Context, effect.Call) (any, error) { return nil, nil }}}
		c.Actions[0].Name = "custom"
	})
	r.publish(`{name: note, expose: [text], inputs: {text: {}}, rules: [{when: "text == 'no'", do: [{custom: {}}]}]}`)
	r.start("note", values{"text": "yes"})
	commits := r.commits()
	c := commits[len(commits)-1]
	r.same(r.omissions(c), []string{"run.started:", "run.completed:"})

	r.check(r.Close())
	r.config.Actions = nil
	r.open()
	r.same(r.omissions(c), []string{"run.started:ruleset_unavailable", "run.completed:ruleset_unavailable"})
	c.Events[0].Data = []byte("{")
	r.same(r.omissions(c), []string{"run.damaged:damaged"})
}
