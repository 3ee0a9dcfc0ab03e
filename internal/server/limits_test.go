package server

import (
	"encoding/json"
	"io"
	"path"
	"strings"
	"testing"
	"time"
)

const blink = 200 * time.Millisecond

func impatient(_ *Config, l *limits) { l.header, l.stall = blink, blink }

func wantOverload(t *testing.T, got reply) {
	t.Helper()
	if got.status != 503 || got.header.Get("Retry-After") == "" || !strings.Contains(got.body, `"code":"unavailable"`) {
		t.Fatalf("got %+v, want a 503 with Retry-After", got)
	}
}

// newToken returns an Authorization header.
func (r *rig) newToken() string {
	var created struct{ Token string }
	must(r.t, json.Unmarshal([]byte(r.want(200, "POST", "/api/v1/tokens", `{"name":"a","all_rulesets":true}`).body), &created))
	return "Bearer " + created.Token
}

func TestACallerPastItsShareOfALaneIsRefusedAtOnceAndAlone(t *testing.T) {
	r := newRig(t, func(_ *Config, l *limits) { l.calls = 4 })
	other := r.newToken()
	held := []*wire{r.begin("POST", startPath, 2, "{"), r.begin("POST", startPath, 2, "{")}
	eventually(t, "the lane filled", func() bool { return r.lanes.web.Used() == 2 })

	wantOverload(t, r.begin("POST", startPath, 100, "").reply()) // it does not wait for the body
	r.want(200, "GET", "/healthz", "")
	r.want(200, "GET", "/readyz", "")
	r.want(401, "POST", "/mcp", "{}")
	r.pause("", "Authorization", other)
	wantMetrics(r, `fermata_http_requests_in_flight{lane="web"} 2`, `fermata_http_requests_total{code="503",method="POST",route="/api/v1/rulesets/{name}/runs"} 1`)

	for _, w := range held {
		_, _ = io.WriteString(w, "}")
		if got := w.reply(); got.status != 200 {
			t.Fatalf("an admitted call got %+v", got)
		}
	}
	r.pause("")
}

func TestMCPStreamsHaveALaneOfTheirOwn(t *testing.T) {
	r := newRig(t, func(_ *Config, l *limits) { l.streams = 0 })
	token := r.newToken()
	wantOverload(t, r.call("GET", "/mcp", "", "Authorization", token))
	wantOverload(t, r.call("POST", "/mcp", "{}", "Authorization", token, "Mcp-Method", "subscriptions/listen"))
	r.want(200, "POST", "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/list"}`, "Authorization", token)
}

func TestLargeBodiesShareABudgetThatSmallOnesDoNotNeed(t *testing.T) {
	const size = 100 << 10
	r := newRig(t, func(_ *Config, l *limits) { l.bodyBytes = 6 * size }) // a caller gets half, which decodes one such body
	other, large := r.newToken(), strings.Repeat(" ", size-2)+"{}"
	first := r.begin("POST", startPath, len(large), large[:len(large)-1])
	eventually(t, "the first body arrived", func() bool { return r.lanes.bodies.Used() == size-1-freeBytes })

	wantOverload(t, r.call("POST", startPath, large))
	r.pause("small")
	r.want(200, "POST", startPath, large[size/10:], "Authorization", other)

	_, _ = io.WriteString(first, "}")
	if got := first.reply(); got.status != 200 {
		t.Fatalf("the first body got %+v", got)
	}
	eventually(t, "its memory was given back", func() bool { return r.lanes.bodies.Used() == 0 })
	r.want(200, "POST", startPath, large)
}

func TestASlowHeaderIsDropped(t *testing.T) {
	w := newRig(t, impatient).dial()
	_, _ = io.WriteString(w, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n")
	if answer, err := io.ReadAll(w); err != nil || strings.Contains(string(answer), "200") {
		t.Fatalf("got %q, %v; want the connection closed", answer, err)
	}
}

func TestAStalledBodyIsRefusedAndStoresNothing(t *testing.T) {
	r := newRig(t, impatient)
	for _, sent := range []string{"", "{}", "{}" + strings.Repeat(" ", 1<<20)} {
		if got := r.begin("POST", startPath, 2<<20, sent).reply(); got.status != 400 {
			t.Errorf("after %d bytes: got %+v", len(sent), got)
		}
	}
	wantMetrics(r, `fermata_runs{status="paused"} 0`)
}

// drip sends a body in 10 parts over more than the stall time.
func drip(r *rig, part int) reply {
	w := r.begin("POST", startPath, 10*part+2, "{}")
	tick := time.Tick(r.limits.stall / 5)
	for range 10 {
		<-tick
		_, _ = io.WriteString(w, strings.Repeat(" ", part))
	}
	return w.reply()
}

func TestABodyEarnsTimeByItsPace(t *testing.T) {
	r := newRig(t, func(_ *Config, l *limits) { l.stall = 3 * blink })
	if got := drip(r, 4<<10); got.status != 200 {
		t.Errorf("a steady upload got %+v", got)
	}
	if got := drip(r, 1); got.status != 400 {
		t.Errorf("a trickle got %+v", got)
	}
}

func TestAClientThatDoesNotReadIsDropped(t *testing.T) {
	const file = "/api/v1/files/storage/large"
	r := newRig(t, func(_ *Config, l *limits) { l.stall = 3 * blink })
	content := strings.Repeat("x", 16<<20) // more than the kernel's buffers hold
	r.want(200, "PUT", file, content)
	w := r.begin("GET", file, 0, "")
	_, err := w.reader.Peek(1)
	must(t, err)
	eventually(t, "the reader was dropped", func() bool { return r.lanes.web.Used() == 0 })
	if n, _ := io.Copy(io.Discard, w.reader); n >= int64(len(content)) {
		t.Errorf("all %d bytes were sent", n)
	}
}

func TestALongPollOutlastsTheTimeOuts(t *testing.T) {
	r := newRig(t, impatient)
	run := r.pause("")
	poll := r.begin("GET", "/api/v1/runs/"+run.RunID+"?wait=30", 0, "")
	r.begin("POST", startPath, 1, "").reply() // it takes a time-out
	r.begin("POST", startPath, 1, "").reply()
	r.want(200, "POST", "/api/v1/forms/"+path.Base(run.Form.URL), "{}")
	if got := poll.reply(); !strings.Contains(got.body, `"status":"completed"`) {
		t.Errorf("got %+v", got)
	}
}
