package workflowtest_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
	"github.com/fermata/fermata/workflow/workflowtest"
)

func TestAnActionMayKeepAConnectionOpenAndReadAFile(t *testing.T) {
	echo := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }))
	defer echo.Close()
	upload := effect.New("upload", "", forms.Fields{{Name: "file", Type: forms.Any}},
		func(ctx context.Context, call effect.Call, p struct{ File any }) (string, error) {
			content, err := call.Open(p.File)
			if err != nil {
				return "", err
			}
			defer content.Close()
			request, err := http.NewRequestWithContext(ctx, http.MethodPost, echo.URL, content)
			if err != nil {
				return "", err
			}
			response, err := echo.Client().Do(request)
			if err != nil {
				return "", err
			}
			defer response.Body.Close()
			reply, err := io.ReadAll(response.Body)
			return string(reply), err
		})
	crash := effect.New("crash", "", nil, func(context.Context, effect.Call, struct{}) (int, error) { panic("broken") })

	workflowtest.Test(t, workflowtest.Options{Actions: []effect.Action{upload, crash}}, func(_ *testing.T, e *workflowtest.Engine) {
		e.Publish(ruleset.File{Path: "send.yaml", Content: []byte(`
name: send
outputs: {reply: {}}
rules:
  - do:
      - save: {path: note.txt, content: hello, into: note}
      - upload: {file: "{{ note }}", into: reply}
      - wait: {for: 1h}
`)}, ruleset.File{Path: "broken.yaml", Content: []byte(`{name: broken, rules: [{do: [{crash: {}}]}]}`)})
		run := e.Start("send", nil)
		e.Advance(time.Hour)
		run.Want(workflow.Completed, values{"reply": "hello"})
		e.Start("broken", nil).Want(workflow.Failed, nil)
	})
}
