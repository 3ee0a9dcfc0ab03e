package workflowtest_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/workflowtest"
)

var placeOrder = effect.New("place_order", "Orders stock from the supplier.",
	forms.Fields{{Name: "item", Type: forms.String, Required: true}, {Name: "count", Type: forms.Integer, Required: true}},
	func(context.Context, effect.Call, struct{}) (string, error) {
		return "", errors.New("the supplier is closed")
	})

// In your own package this is TestRestock.
func testRestock(t *testing.T) {
	workflowtest.Test(t, workflowtest.Options{
		Actions: []effect.Action{placeOrder},
		Fakes:   map[string]workflowtest.Fake{"place_order": func(effect.Call) (any, error) { return "A-1", nil }},
		Users:   map[string][]string{"kim@example.com": {"buyer"}},
	}, func(t *testing.T, e *workflowtest.Engine) {
		e.PublishFS(os.DirFS("testdata"), ".")
		e.GoldenTests()

		pens := e.Start("restock", map[string]any{"item": "pens"})
		e.WantPerformed("email", map[string]any{"subject": "We are out of pens"})
		if pens.TryAnswer("lee@example.com", map[string]any{"count": 1}) == nil {
			t.Error("someone who is no buyer could answer")
		}
		pens.Answer("kim@example.com", map[string]any{"count": 40})
		pens.Want(workflow.Completed, map[string]any{"order": "A-1"})

		ink := e.Start("restock", map[string]any{"item": "ink"})
		e.Advance(3 * 24 * time.Hour)
		ink.Want(workflow.Expired, nil)
		e.WantPerformed("place_order", map[string]any{"item": "pens", "count": 40})
	})
}

// The fake clock needs a *testing.T, so it is "go test" that calls the function above.
func Example() { _ = testRestock }
