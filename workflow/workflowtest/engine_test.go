package workflowtest_test

import (
	"errors"
	"os"
	"testing"
	"time"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
	"github.com/fermata/fermata/workflow/workflowtest"
)

type values = map[string]any

func TestTheExample(t *testing.T) { testRestock(t) }

func TestAFolderWithTablesIsPublished(t *testing.T) {
	workflowtest.Test(t, workflowtest.Options{}, func(_ *testing.T, e *workflowtest.Engine) {
		e.PublishFS(examples.Files, ".")
		e.GoldenTests()
	})
}

func TestRetriesStartersAndLateAnswersAreTheEngines(t *testing.T) {
	workflowtest.Test(t, workflowtest.Options{
		Actions: []effect.Action{placeOrder},
		Users:   map[string][]string{"Kim@example.com": {"buyer"}, "lee@example.com": {"buyer"}},
	}, func(t *testing.T, e *workflowtest.Engine) {
		e.PublishFS(os.DirFS("."), "testdata")
		run := e.StartAs("lee@example.com", "restock", values{"item": "pens"})
		if run.TryAnswer("lee@example.com", values{"count": 1}) == nil {
			t.Fatal("the starter could answer")
		}
		run.Answer("kim@example.com", values{"count": 2})
		e.Advance(time.Minute)
		run.Want(workflow.Failed, nil)
		e.WantPerformed("place_order", values{"count": 2}, values{"count": 2}, values{"count": 2})
		if tries := e.Performed("place_order"); !tries[1].At.After(tries[0].At) {
			t.Errorf("the second attempt is at %s, not after the first", tries[1].At)
		}

		late := e.StartAs("lee@example.com", "restock", values{"item": "ink"})
		e.Advance(30 * 24 * time.Hour)
		if refusal, ok := errors.AsType[*fault.Error](late.TryAnswer("kim@example.com", values{"count": 2})); !ok {
			t.Errorf("the refusal of a late answer is %v", refusal)
		}
	})
}

func TestACallbackAndTheClock(t *testing.T) {
	const source = `
name: ask
outputs: {score: {type: integer}, at: {type: string}}
rules:
  - do:
      - receive:
          send: [{http: {url: "https://bureau.example.com", json: {callback: "{{ link }}"}}}]
          into: report
      - wait: {for: 1h}
      - set: {score: "{{ report.score }}", at: "{{ string(now) }}"}
`
	workflowtest.Test(t, workflowtest.Options{Now: time.Date(2030, 5, 1, 9, 0, 0, 0, time.UTC)},
		func(_ *testing.T, e *workflowtest.Engine) {
			e.Publish(ruleset.File{Path: "ask.yaml", Content: []byte(source)})
			run := e.Start("ask", nil)
			e.Deliver(e.Performed("http")[0].Params["json"].(values)["callback"].(string), values{"score": 7})
			e.Advance(time.Hour - time.Second)
			run.Want(workflow.Waiting, nil)
			e.Advance(time.Second)
			run.Want(workflow.Completed, values{"score": 7, "at": "2030-05-01T10:00:00Z"})
		})
}
