package server

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/triggers"
	"github.com/fermata/fermata/workflow/access"
)

const hookSecret, formType = "a webhook's secret", "application/x-www-form-urlencoded"

func withHook(t *testing.T, c *Config) {
	c.Secrets = map[string]string{"HOOK": hookSecret}
	must(t, os.WriteFile(filepath.Join(c.Rules, "hook.yaml"), []byte(`
name: hook
inputs: {rows: {type: list, items: {type: object}}}
triggers: [{webhook: {secret: "{{ secrets.HOOK }}", signature: github}}]
rules: [{do: [{receive: {}}]}]`), 0o600))
}

func (r *rig) deliver(body string) reply {
	mac := hmac.New(sha256.New, []byte(hookSecret))
	mac.Write([]byte(body))
	return r.call("POST", "/hooks/hook", body, "Authorization", "", "X-Hub-Signature-256", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
}

// stall sends, with no token, a request's header and of its body only sent.
func (r *rig) stall(path string, length int, sent string) *wire {
	w := r.dial()
	_, err := fmt.Fprintf(w, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n%s", path, formType, length, sent)
	must(r.t, err)
	return w
}

func TestACredentialIsCheckedBeforeTheBodyArrives(t *testing.T) {
	r := newRig(t, nil)
	link := path.Base(r.pause("").Form.URL)
	forged := link[:len(link)-8] + "AAAAAAAA"
	for path, want := range map[string]int{
		"/r/x": 404, "/r/" + forged: 404, "/f/" + forged: 404, "/f/" + forged + "/states": 404,
		startPath: 401, "/api/v1/forms/" + link: 401, "/api/v1/uploads": 401, "/mcp": 401, "/runs/x/extend": 401,
	} {
		if got := r.stall(path, 100, "").reply(); got.status != want {
			t.Errorf("%s: got %d %.200s, want %d", path, got.status, got.body, want)
		}
	}
}

func TestStalledStrangersMakeWayForEveryoneElse(t *testing.T) {
	const most = 4
	r := newRig(t, func(c *Config, l *limits) {
		withHook(t, c)
		l.calls, l.strangers = most, most
	})
	form := "/f/" + path.Base(r.pause("").Form.URL)
	slowAnswer := r.stall(form, len("reply=yes"), "reply=")
	eventually(t, "the link was admitted", func() bool { return r.lanes.web.Used() == 1 && r.lanes.strangers.count() == 0 })
	var stalled []*wire
	for i := range 3 * most {
		stalled = append(stalled, r.stall([]string{"/sign-in", "/hooks/hook", "/oauth/token"}[i%3], 100, "a"))
		if i >= most {
			wantOverload(t, stalled[i-most].reply())
		} else {
			eventually(t, "the stranger was counted", func() bool { return r.lanes.strangers.count() == int64(i+1) })
		}
	}
	wantMetrics(r, `fermata_http_requests_in_flight{lane="strangers"} 4`)

	r.pause("")
	r.want(200, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "Authorization", r.newToken())
	r.want(401, "POST", "/sign-in", "email=kim@example.com&password=not+hers", "Content-Type", formType)
	if got := r.deliver("{}"); got.status != 202 {
		t.Errorf("a webhook got %+v", got)
	}
	_, _ = io.WriteString(slowAnswer, "yes")
	if got := slowAnswer.reply(); got.status >= 400 {
		t.Errorf("the slow answer got %+v", got)
	}
}

func TestTheStrangerWhoHoldsMostMakesWay(t *testing.T) {
	const room = 100 << 10
	r := newRig(t, func(c *Config, l *limits) {
		withHook(t, c)
		l.strangerBytes = room
	})
	hog := r.stall("/hooks/hook", 1<<20, strings.Repeat(" ", freeBytes+room))
	eventually(t, "its body arrived", func() bool {
		r.lanes.strangers.mu.Lock()
		defer r.lanes.strangers.mu.Unlock()
		return r.lanes.strangers.bytes == room
	})
	if got := r.deliver(strings.Repeat(" ", freeBytes+room/4) + "{}"); got.status != 202 {
		t.Errorf("a webhook got %+v", got)
	}
	wantOverload(t, hog.reply())
}

func TestABodyOfTooManyValuesIsRefusedOnEveryRoute(t *testing.T) {
	r := newRig(t, func(c *Config, _ *limits) { withHook(t, c) })
	var started triggers.WebhookResult
	must(t, json.Unmarshal([]byte(r.deliver("{}").body), &started))
	waiting, err := r.engine.Runs.RunOutline(t.Context(), access.Operator(), started.RunID)
	must(t, err)
	dense := "[" + strings.Repeat(`{"":0},`, host.MaxRequestBytes/24) + "0]"
	for route, got := range map[string]reply{
		"callback": r.call("POST", "/r/"+path.Base(waiting.Links[0].URL), dense),
		"webhook":  r.deliver(dense),
		"API":      r.call("POST", startPath, `{"inputs":{"note":`+dense+`}}`),
		"MCP":      r.call("POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"ask","arguments":{"note":`+dense+`}}}`, "Authorization", r.newToken()),
		"form":     r.call("POST", "/f/"+path.Base(r.pause("").Form.URL), "reply="+url.QueryEscape(dense), "Content-Type", formType),
	} {
		if got.status != 413 || !strings.Contains(got.body, "too many values") {
			t.Errorf("%s: got %d %.200s", route, got.status, got.body)
		}
	}

	row := `{"a":[` + strings.Repeat(`{"":0},`, 50_000) + "0]}"
	asTexts, err := json.Marshal(map[string]any{"inputs": map[string]any{"rows": []string{row, row, row, row}}})
	must(t, err)
	if got := r.want(422, "POST", "/api/v1/rulesets/hook/runs", string(asTexts)); !strings.Contains(got.body, "too many values") {
		t.Errorf("JSON inside texts: got %.200s", got.body)
	}
}
