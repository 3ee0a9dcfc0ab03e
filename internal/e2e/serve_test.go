package e2e

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
)

func isGone(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func TestStoppingKeepsRunsAndReleasesTheFolder(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	tail, token := binary.Start(t, s.Command("tail")), tokenWith(s, "--all-rulesets")
	tail.Await("Following")
	goAgent(t, s.URL+"/mcp", token.Secret)
	second := s.Try("serve", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0")
	same(t, second.Code, 1)
	run := largeExpense(s)

	same(t, s.Stop(), 0)
	same(t, regexp.MustCompile(`level=(WARN|ERROR)[^\n]*`).FindString(s.Await(`(?s)shutting down.*`)[0]), "")
	same(t, isGone(filepath.Join(s.Dir, "server.json")), true)
	tail.Await(run.RunID + ".* form.opened")

	s.Restart()
	status, _ := answerOverAPI(s, token.Secret, run.Form.URL, `{"decision": "approve"}`)
	same(t, status, http.StatusOK)
}

func TestTheRulesFolderIsFollowed(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "answer.yaml")
	save := func(value string) {
		source := fmt.Sprintf("name: answer\noutputs: {n: {type: number}}\nrules: [{name: give, do: [{set: {n: %q}}]}]\n", "{{ "+value+" }}")
		noError(t, os.WriteFile(file, []byte(source), 0o600))
	}
	save("1")
	s := binary.Serve(t, binary.Options{Flags: []string{"--rules", filepath.Dir(file)}})
	answer := func() string { return outputsOf(t, binary.JSON[runs.Result](s, "run", "answer")) }
	same(t, answer(), `completed {"n":1}`)

	save("2")
	s.Await(`(?s)msg=ready.*msg=published`)
	same(t, answer(), `completed {"n":2}`)

	save("2 +")
	s.Await(`was not published.*answer.yaml:3:`)
	same(t, answer(), `completed {"n":2}`)

	save("2")
	s.Run("rulesets", "rollback", "answer")
	s.Restart()
	same(t, answer(), `completed {"n":1}`)

	noError(t, os.Remove(file))
	s.Await(`msg=disabled.* ruleset=answer`)
	same(t, s.Try("run", "answer").Code, 1)
	save("2")
	s.Await(`msg=enabled.* ruleset=answer`)
	same(t, answer(), `completed {"n":1}`)
}

func TestTheDemoDoesWhatItPrints(t *testing.T) {
	t.Parallel()
	demo := binary.Start(t, binary.Command(t, "demo", "--listen", "127.0.0.1:0", "--nats-listen", "127.0.0.1:0"))
	link, dir := demo.Await(`http://\S+/f/\w+`)[0], demo.Await(`--data (\S+)\n`)[1]
	connect := demo.Await(`claude mcp add --transport http fermata (\S+) --header "Authorization: Bearer (\S+)"`)
	demo.Await(`(?s)Live events:.*run.started.*form.opened`)

	run := runOverMCP(t, goAgent(t, connect[1], connect[2]), "submit_form", map[string]any{"link": link, "values": map[string]any{"decision": "approve"}})
	demo.Await(run.RunID + `.* run.completed`)
	same(t, binary.Run(t, binary.Command(t, strings.Fields(demo.Await(`fermata (run .*)`)[1])...)).Code, 0)
	demo.Await(`"amount":1200`)

	same(t, demo.Stop(), 0)
	same(t, isGone(dir), true)
}
