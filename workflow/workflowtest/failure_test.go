package workflowtest

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A recorder keeps a test's failures in place of failing it.
type recorder struct {
	testing.TB
	said string
}

func (r *recorder) Error(args ...any)                 { r.said += fmt.Sprintln(args...) }
func (r *recorder) Errorf(format string, args ...any) { r.Error(fmt.Sprintf(format, args...)) }
func (r *recorder) Fatalf(format string, args ...any) {
	r.Errorf(format, args...)
	panic(r)
}

const greet = `
name: greet
outputs: {to: {type: object}}
rules:
  - do:
      - http: {url: "https://example.com/a"}
      - set: {to: {name: Kim, age: 7}}
tests:
  - {name: wrong, effects: [{status: 200}], expect: {status: failed}}
`

func TestFailuresNameWhatDiffers(t *testing.T) {
	type values = map[string]any
	down := func(effect.Call) (any, error) { return values{"status": 503}, nil }
	for _, c := range []struct {
		want  string
		fakes map[string]Fake
		do    func(*Engine, *Run)
	}{
		{want: "greet: the status is completed, not paused", do: func(_ *Engine, r *Run) { r.Want(workflow.Paused, nil) }},
		{want: "greet: outputs.to.age is 7, not 8", do: func(_ *Engine, r *Run) {
			r.Want(workflow.Completed, values{"to": values{"name": "Kim", "age": 8}})
		}},
		{want: "the number of attempts at http is 1, not 0", do: func(e *Engine, _ *Run) { e.WantPerformed("http") }},
		{want: "attempt 1 at http: params.url is", do: func(e *Engine, _ *Run) { e.WantPerformed("http", values{"url": "b"}) }},
		{want: `"emial" is not http`, do: func(e *Engine, _ *Run) { e.WantPerformed("emial") }},
		{want: `greet.yaml:9: the test "wrong" failed`, do: func(e *Engine, _ *Run) { e.GoldenTests() }},
		{want: "greet has no form to answer: it is completed", do: func(_ *Engine, r *Run) { r.Answer("", nil) }},
		{want: "starting gret: ", do: func(e *Engine, _ *Run) { e.Start("gret", nil) }},
		{want: "publishing: bad.yaml:1", do: func(e *Engine, _ *Run) {
			e.Publish(ruleset.File{Path: "bad.yaml", Content: []byte("a: 1")})
		}},
		{want: `Options.Fakes has ["htp"]`, fakes: map[string]Fake{"htp": down}},
		{want: "succeeds with the status 503", fakes: map[string]Fake{"http": down}, do: func(*Engine, *Run) {}},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &recorder{TB: t}
			defer func() {
				if cause := recover(); cause != nil && cause != r {
					panic(cause)
				}
				if !strings.Contains(r.said, c.want) {
					t.Errorf("the failure is %q, want one with %q", r.said, c.want)
				}
			}()
			e := open(r, Options{Fakes: c.fakes})
			e.Publish(ruleset.File{Path: "greet.yaml", Content: []byte(greet)})
			c.do(e, e.Start("greet", nil))
		})
	}
}
