package services_test

import (
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/runs"
)

const askSource = `
name: ask
inputs:
  uses: {type: integer, default: 1}
  agents: {type: boolean, default: true}
  life: {default: 1h}
  note: {type: text}
outputs: {said: {}, note: {type: text}}
rules:
  - do:
      - human:
          title: Well?
          max_uses: "{{ uses }}"
          allow_agents: "{{ agents }}"
          expires_in: "{{ life }}"
          fields: {word: {required: true}}
          into: answer
      - set: {said: "{{ answer.word }}"}
`

var sayYes = values{"word": "yes"}

func TestACycleIsTwoCommits(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(askSource)
		before := len(r.commits())
		paused := r.start("ask", nil)
		r.same(paused.Status, runs.Paused)
		r.same(len(r.commits()), before+1)
		if !strings.HasPrefix(paused.Form.URL, "http://127.0.0.1:8420/f/") {
			t.Errorf("the link is %s", paused.Form.URL)
		}
		r.restart(0)
		done := r.answer(paused, sayYes)
		r.same(done.RunID, paused.RunID)
		r.same(done.Status, runs.Completed)
		r.same(done.Outputs["said"], "yes")
		r.restart(0)
		r.same(r.expect(done, runs.Completed), done)
		r.same(len(r.commits()), before+2)
		r.same(r.history(done), "run.started form.opened form.submitted run.completed")
	})
}
