package server

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
)

const askRuleset = `
name: ask
inputs: {note: {}}
rules:
  - do:
      - human: {fields: {reply: {}}, into: answer, allow_agents: true}
      - publish: {subject: notes, data: "{{ note }}"}
`

// A rig is a running server with the rule set ask.
type rig struct {
	*Server
	t    *testing.T
	log  *lockedBuffer
	stop func()
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newRig(t *testing.T, adjust func(*Config, *limits)) *rig {
	t.Helper()
	log, limits := &lockedBuffer{}, defaultLimits
	config := Config{
		Dir: t.TempDir(), Rules: t.TempDir(), Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0", MCP: true,
		Logger: slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: slog.LevelDebug})),
	}
	must(t, os.WriteFile(filepath.Join(config.Rules, "ask.yaml"), []byte(askRuleset), 0o600))
	if adjust != nil {
		adjust(&config, &limits)
	}
	s, err := start(t.Context(), config, limits)
	must(t, err)
	stop := sync.OnceFunc(func() {
		over, end := context.WithCancel(t.Context())
		end()
		if err := s.Wait(over); err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return &rig{s, t, log, stop}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func replyOf(t *testing.T, response *http.Response, err error) reply {
	t.Helper()
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return reply{response.StatusCode, response.Header, string(body)}
}

// call sends the admin token, unless the headers, given as name and value, replace it.
func (r *rig) call(method, path, body string, headers ...string) reply {
	r.t.Helper()
	request, err := http.NewRequestWithContext(r.t.Context(), method, r.info.URL+path, strings.NewReader(body))
	must(r.t, err)
	request.Header.Set("Authorization", "Bearer "+r.info.AdminToken)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	return replyOf(r.t, response, err)
}

func (r *rig) want(status int, method, path, body string, headers ...string) reply {
	r.t.Helper()
	got := r.call(method, path, body, headers...)
	if got.status != status {
		r.t.Fatalf("%s %s: got %d %.300s, want %d", method, path, got.status, got.body, status)
	}
	return got
}

const startPath = "/api/v1/rulesets/ask/runs"

func (r *rig) pause(note string, headers ...string) (run runs.Result) {
	r.t.Helper()
	must(r.t, json.Unmarshal([]byte(r.want(200, "POST", startPath, `{"inputs":{"note":"`+note+`"}}`, headers...).body), &run))
	return run
}

// A wire is a connection on which the test writes HTTP itself.
type wire struct {
	net.Conn
	t      *testing.T
	reader *bufio.Reader
}

func (r *rig) dial() *wire {
	conn, err := net.Dial("tcp", strings.TrimPrefix(r.info.URL, "http://"))
	must(r.t, err)
	must(r.t, conn.SetDeadline(time.Now().Add(20*time.Second)))
	r.t.Cleanup(func() { conn.Close() })
	return &wire{conn, r.t, bufio.NewReader(conn)}
}

// begin sends a request's header, and of its body only sent.
func (r *rig) begin(method, path string, length int, sent string) *wire {
	w := r.dial()
	_, err := fmt.Fprintf(w, "%s %s HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s",
		method, path, r.info.AdminToken, length, sent)
	must(r.t, err)
	return w
}

func (w *wire) reply() reply {
	w.t.Helper()
	response, err := http.ReadResponse(w.reader, nil)
	return replyOf(w.t, response, err)
}

// eventually is for state that the server sends no signal about.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for tick, timeUp := time.Tick(time.Millisecond), time.After(20*time.Second); !holds(); {
		select {
		case <-tick:
		case <-timeUp:
			t.Fatalf("it never happened that %s", what)
		}
	}
}
