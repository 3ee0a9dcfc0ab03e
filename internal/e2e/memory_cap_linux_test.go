package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"golang.org/x/sys/unix"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/internal/testkit/binary"
)

// A cappedServer may not map more than so much memory for its data. Past that, it dies.
type cappedServer struct {
	*binary.Server
	t *testing.T
	// greedy and modest send the tokens of two callers.
	greedy, modest *http.Client
}

func serveCapped(t *testing.T, bytes uint64) cappedServer {
	// How many rules compute at once, and so their memory, follows the processors.
	s := binary.Serve(t, binary.Options{Flags: []string{"--mcp", "--allow-host", "127.0.0.1"}, Env: []string{"GOMAXPROCS=2"}})
	s.Publish(`{name: approval, rules: [{do: [{human: {allow_agents: true}}]}]}`)
	caller := func() *http.Client {
		return &http.Client{Transport: withBearer(tokenWith(s, "--all-rulesets", "--tools", "*", "--rate", "1000000").Secret), Timeout: 2 * time.Minute}
	}
	capped := cappedServer{s, t, caller(), caller()}
	noError(t, unix.Prlimit(s.Pid(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: bytes, Max: bytes}, nil))
	return capped
}

func (s cappedServer) post(by *http.Client, path, body string) (int, string) {
	return postTo(by, s.URL+path, "application/json", body)
}

// start takes a rule set's name, and then its query.
func (s cappedServer) start(by *http.Client, name, query, inputs string) (run runs.Result, _ error) {
	status, text := s.post(by, "/api/v1/rulesets/"+name+"/runs"+query, `{"inputs": `+inputs+`}`)
	if status/100 != 2 {
		return run, fmt.Errorf("starting %s gave %d %.300s", name, status, text)
	}
	return run, json.Unmarshal([]byte(text), &run)
}

// outcome starts a run and waits for its end.
func (s cappedServer) outcome(by *http.Client, name, inputs string) runs.Result {
	s.t.Helper()
	run, err := s.start(by, name, "", inputs)
	noError(s.t, err)
	return s.awaitEnd(run.RunID)
}

func (s cappedServer) awaitEnd(id string) (run runs.Result) {
	s.t.Helper()
	noError(s.t, json.Unmarshal([]byte(s.Try("runs", "show", id, "--wait", "2m", "--json").Stdout), &run))
	return run
}

// cycle is the second caller's: a start, an answer, and the end.
func (s cappedServer) cycle() error {
	run, err := s.start(s.modest, "approval", "", "{}")
	if err != nil {
		return err
	}
	link := run.Form.URL[strings.LastIndexByte(run.Form.URL, '/'):]
	if status, text := s.post(s.modest, "/api/v1/forms"+link, "{}"); !strings.Contains(text, `"status":"completed"`) {
		return fmt.Errorf("answering gave %d %.300s", status, text)
	}
	return nil
}

// inParallel calls f n times, from so many goroutines.
func inParallel(n, atOnce int, f func()) {
	var taken atomic.Int64
	var all sync.WaitGroup
	for range atOnce {
		all.Go(func() {
			for taken.Add(1) <= int64(n) {
				f()
			}
		})
	}
	all.Wait()
}

func denseJSON(size int) string { return "[" + strings.Repeat(`{"":0},`, size/7-20) + "0]" }

func TestTheMemoryCapEndsAServerThatPassesIt(t *testing.T) {
	testkit.Soak(t)
	s := serveCapped(t, 16<<20)
	inParallel(8, 1, func() { s.post(s.greedy, "/api/v1/rulesets/approval/runs", `{"inputs":{"a":`+denseJSON(700<<10)+`}}`) })
	s.Await("out of memory|cannot allocate memory|pthread_create failed|failed to create new OS thread")
}

func TestOneCallerCannotStopTheOthersUnderAMemoryCap(t *testing.T) {
	testkit.Soak(t)
	s := serveCapped(t, 1<<30)
	for _, load := range []struct {
		name string
		put  func(cappedServer)
	}{
		{"dense bodies", denseBodies}, {"stalled strangers", stalledStrangers}, {"many patterns", manyPatterns},
		{"a trigger that feeds itself", feedingTrigger}, {"a loop without end", endlessLoop}, {"a growing list", growingList},
		{"a silent host", silentHost}, {"heavy dry runs", heavyDryRuns}, {"heavy starts", heavyStarts},
	} {
		t.Run(load.name, func(t *testing.T) {
			s.t = t
			loaded, stop := context.WithCancel(t.Context())
			var cycles sync.WaitGroup
			defer cycles.Wait()
			defer stop()
			cycles.Go(func() {
				for pace := time.Tick(50 * time.Millisecond); loaded.Err() == nil; <-pace {
					if err := s.cycle(); err != nil {
						t.Errorf("the second caller: %v", err)
						return
					}
				}
			})
			load.put(s)
			noError(t, s.cycle())
			status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", s.Pid()))
			noError(t, err)
			t.Logf("the most memory so far: %s", regexp.MustCompile(`VmHWM:\s*(.*)`).FindSubmatch(status)[1])
		})
	}
}

func denseBodies(s cappedServer) {
	for _, size := range []int{host.MaxRequestBytes, 700 << 10} { // past the limit on values, and just under it
		dense := denseJSON(size - 200)
		for _, c := range []struct {
			by         *http.Client
			path, body string
		}{
			{http.DefaultClient, "/r/x", dense},
			{http.DefaultClient, "/hooks/approval", dense},
			{s.greedy, "/api/v1/rulesets/approval/runs", `{"inputs":{"a":` + dense + `}}`},
			{s.greedy, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"approval","arguments":{"a":` + dense + `}}}`},
		} {
			inParallel(24, 24, func() {
				// A refusal may come as a reset, while the body is still being sent.
				if status, text := s.post(c.by, c.path, c.body); status/100 == 2 && !strings.Contains(text, `"isError":true`) {
					s.t.Errorf("%s gave %d %.200s", c.path, status, text)
				}
			})
		}
	}
}

func stalledStrangers(s cappedServer) {
	paths := []string{"/r/x", "/sign-in", "/hooks/approval", "/oauth/token"}
	for i := range 3000 {
		conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
		noError(s.t, err)
		s.t.Cleanup(func() { conn.Close() })
		_, err = fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/x-www-form-urlencoded\r\nContent-Length: 99\r\n\r\na", paths[i%len(paths)])
		noError(s.t, err)
	}
	status, _ := answerOnPage(binary.JSON[runs.Result](s.Server, "run", "approval").Form.URL, "")
	same(s.t, status, http.StatusOK)
}

func manyPatterns(s cappedServer) {
	source, inputs := []byte("name: patterns\ninputs:\n"), map[string]string{}
	for i := range 200 {
		source = fmt.Appendf(source, "  f%d: {pattern: '^[\\pL\\pN ]{1,%d}$'}\n", i, 255-i)
		inputs[fmt.Sprint("f", i)] = "Åsa 7"
	}
	source = append(source, "rules:\n"...)
	for i := range 100 {
		source = fmt.Appendf(source, "  - {when: '!f%d.matches(r\"^[\\pL\\pN ]{1,255}$\")', do: [{fail: no match}]}\n", i)
	}
	s.Publish(string(source))
	text, err := json.Marshal(inputs)
	noError(s.t, err)
	same(s.t, s.outcome(s.greedy, "patterns", string(text)).Status, runs.Completed)
}

func feedingTrigger(s cappedServer) {
	s.Publish(`{name: orders, triggers: [{nats: {subject: "orders.>"}}], rules: [{do: [{publish: {subject: orders.seen}}]}]}`)
	conn, err := nats.Connect(s.NATSURL, nats.Token(s.AdminToken))
	noError(s.t, err)
	defer conn.Close()
	failures, err := conn.SubscribeSync("fermata.events.orders.run.failed")
	noError(s.t, err)
	for sent := 1; ; sent++ { // until the trigger listens
		noError(s.t, conn.Publish("orders.new", nil))
		if _, err = failures.NextMsg(10 * time.Second); err == nil || sent == 6 {
			noError(s.t, err)
			runs := binary.JSON[runs.RunPage](s.Server, "runs", "list", "--ruleset", "orders", "--limit", "1000").Runs
			same(s.t, len(runs) <= 17*sent, true)
			return
		}
	}
}

func endlessLoop(s cappedServer) {
	s.Publish(`
name: endless
inputs: {text: {type: text}}
rules:
  - do:
      - set: {i: 0}
      - repeat: {max: 1000000000, until: "false", do: [{set: {i: "{{ i + 1 }}", copy: "{{ i }}{{ text }}"}}, {wait: {for: 1ms}}]}`)
	if run := s.outcome(s.greedy, "endless", `{"text": "`+strings.Repeat("x", 100<<10)+`"}`); run.Error == nil || run.Error.Code != "limit" {
		s.t.Errorf("the run is %s, with the error %+v", run.Status, run.Error)
	}
}

func growingList(s cappedServer) {
	s.Publish(`
name: gather
outputs: {count: {type: integer}}
rules:
  - do:
      - set: {acc: []}
      - each: {in: lists.range(20000), as: x, do: [{set: {acc: "{{ acc + [x] }}"}}]}
      - set: {count: "{{ size(acc) }}"}`)
	same(s.t, outputsOf(s.t, s.outcome(s.greedy, "gather", "{}")), `completed {"count":20000}`)
}

func (s cappedServer) startMany(name, inputs string, n, atOnce int) {
	inParallel(n, atOnce, func() {
		if _, err := s.start(s.greedy, name, "?wait=false", inputs); err != nil {
			s.t.Error(err)
		}
	})
}

func silentHost(s cappedServer) {
	answer := make(chan struct{})
	host := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { <-answer }))
	defer host.Close()
	defer close(answer)
	s.Publish(`
name: fetch
timeout: 1h
inputs: {remote: {type: boolean}}
rules: [{when: remote, do: [{http: {url: "` + host.URL + `"}}], else: [{save: {path: note.txt, content: hello}}]}]`)
	s.startMany("fetch", `{"remote": true}`, 4100, 32)
	same(s.t, s.outcome(s.greedy, "fetch", `{"remote": false}`).Status, runs.Completed)
}

// bulky is a condition that builds some 20 MiB, and never holds.
const bulky = `"lists.range(200000).map(a, a + 1).size() == 0"`

func heavyDryRuns(s cappedServer) {
	s.Publish(`{name: bulky, rules: [{when: ` + bulky + `, do: [{stop: {}}]}]}`)
	inParallel(48, 48, func() {
		_, text := s.post(s.greedy, "/mcp", `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"evaluate_ruleset","arguments":{"name":"bulky"}}}`)
		if !strings.Contains(text, "stopped as completed") {
			s.t.Errorf("a dry run gave %.300s", text)
		}
	})
}

// These runs last until the server is killed, so they come last.
func heavyStarts(s cappedServer) {
	const rulesets = 20
	sources := []string{`{name: timer, rules: [{do: [{wait: {for: 1s}}]}]}`}
	for i := range rulesets {
		sources = append(sources, fmt.Sprintf(`{name: heavy%d, timeout: 1h, rules: [{do: [{repeat: {max: 50000, until: %s, do: [{set: {x: 1}}]}}]}]}`, i, bulky))
	}
	s.Publish(sources...)
	var starts sync.WaitGroup
	for i := range rulesets {
		starts.Go(func() { s.startMany(fmt.Sprint("heavy", i), "{}", 15, 15) })
	}
	starts.Wait()
	same(s.t, s.outcome(s.modest, "timer", "{}").Status, runs.Completed)
	same(s.t, s.outcome(s.greedy, "timer", "{}").Status, runs.Completed)
}
