package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

const sessionRevision = "2025-11-25"

var (
	operator   = access.Operator()
	everything = access.Grant{
		AllRulesets: true, Logs: access.Write, LogFiles: access.Write, Storage: access.Write, ContextFiles: access.Write,
		Prompts: true, Tools: "*,manage,actions",
	}
)

const (
	largeExpense = `{"employee": "Kim", "amount": 900}`

	greet = `
name: greet
mcp: {read_only: true}
inputs: {who: {type: string, default: you}}
outputs: {text: {type: string}}
rules: [{name: say, do: [{set: {text: "Hello, {{ who }}"}}]}]
prompts:
  toast:
    description: Raise a glass
    arguments:
      who: {type: string, required: true}
      tone: {type: string, options: [warm, witty, brief], default: warm}
    messages: [{role: user, text: "Write a {{tone}} toast to {{who}}."}]
`
)

// A site is an engine behind the MCP handler, for clients of one revision.
type site struct {
	*services.All
	t        *testing.T
	handler  *Handler
	revision string
}

func newSite(t *testing.T, sources ...string) *site {
	s := &site{t: t, revision: wire.FirstStatelessRevision}
	s.All = testkit.Serve(t, func(e *services.All) http.Handler {
		s.handler = NewHandler(e, Options{})
		return s.handler
	}, sources...)
	t.Cleanup(s.handler.Close)
	return s
}

// onBothRevisions runs test once with sessions and once without.
func onBothRevisions(t *testing.T, test func(*testing.T, *site), sources ...string) {
	t.Parallel()
	for _, revision := range []string{sessionRevision, wire.FirstStatelessRevision} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, sources...)
			s.revision = revision
			test(t, s)
		})
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s *site) token(grant access.Grant, options ...func(*identity.TokenRequest)) identity.NewToken {
	request := identity.TokenRequest{Name: "agent", Grant: grant}
	for _, option := range options {
		option(&request)
	}
	return must(s.Identity.CreateToken(s.t.Context(), operator, request))
}

func (s *site) publish(source string) {
	must(s.Catalog.Publish(s.t.Context(), operator, ruleset.File{Path: "a.yaml", Content: []byte(source)}))
}

func (s *site) save(kind files.FileKind, path, content string) {
	must(s.Files.SaveFile(s.t.Context(), operator, kind, path, "", strings.NewReader(content)))
}

// pause starts a large expense as the operator.
func (s *site) pause() runs.Result {
	return must(s.Runs.Start(s.t.Context(), operator,
		runs.StartRequest{Ruleset: "expense_approval", Inputs: map[string]any{"employee": "Kim", "amount": 900}}))
}

func (s *site) runCount() int {
	return len(must(s.Runs.List(s.t.Context(), operator, runs.RunFilter{})).Runs)
}

type withToken string

func (token withToken) RoundTrip(r *http.Request) (*http.Response, error) {
	if r = r.Clone(r.Context()); token != "" {
		r.Header.Set("Authorization", "Bearer "+string(token))
	}
	return http.DefaultTransport.RoundTrip(r)
}

func (s *site) transport(path, secret string) sdk.Transport {
	return &sdk.StreamableClientTransport{
		Endpoint: s.BaseURL() + path, HTTPClient: &http.Client{Transport: withToken(secret)}, MaxRetries: -1,
	}
}

// agent connects with a new token.
func (s *site) agent(grant access.Grant) *agent { return s.connect("/mcp", s.token(grant).Secret, nil) }

func (s *site) connect(path, secret string, options *sdk.ClientOptions) *agent {
	return connect(s.t, s.transport(path, secret), s.revision, options)
}

// post sends a request as a script would. header holds names and values.
func (s *site) post(path, secret, body string, header ...string) (status int, _ http.Header, reply string) {
	r := must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.BaseURL()+path, strings.NewReader(body)))
	for i := 0; i < len(header); i += 2 {
		r.Header.Set(header[i], header[i+1])
	}
	r.Host = r.Header.Get("Host")
	response, err := withToken(secret).RoundTrip(r)
	if err != nil {
		s.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))
}

// An agent is the Go SDK's client.
type agent struct {
	*sdk.ClientSession
	t            *testing.T
	revision     string
	acknowledged chan struct{}
}

func connect(t *testing.T, transport sdk.Transport, revision string, options *sdk.ClientOptions) *agent {
	t.Helper()
	client := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, options)
	acknowledged := make(chan struct{}, 10)
	client.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
			if method == "notifications/subscriptions/acknowledged" {
				acknowledged <- struct{}{}
			}
			return next(ctx, method, req)
		}
	})
	session, err := client.Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	if got := session.InitializeResult().ProtocolVersion; got != revision {
		t.Fatalf("agreed on revision %s, want %s", got, revision)
	}
	return &agent{session, t, revision, acknowledged}
}

// awaitListening is needed because without a session the client does not wait for its subscription to begin.
func (a *agent) awaitListening() {
	if a.revision == wire.FirstStatelessRevision {
		await(a.t, "the subscription to begin", a.acknowledged)
	}
}

// try calls a tool. The arguments are JSON, in which %q takes values.
func (a *agent) try(tool, arguments string, values ...any) (*sdk.CallToolResult, error) {
	return a.CallTool(a.t.Context(), &sdk.CallToolParams{Name: tool, Arguments: json.RawMessage(fmt.Sprintf(arguments, values...))})
}

func (a *agent) call(tool, arguments string, values ...any) reply {
	a.t.Helper()
	result, err := a.try(tool, arguments, values...)
	if err != nil {
		a.t.Fatalf("%s: %v", tool, err)
	}
	r := parse(a.t, wire.Encode(result.StructuredContent))
	r.isError = result.IsError
	for _, content := range result.Content {
		r.text += content.(*sdk.TextContent).Text + "\n"
	}
	return r
}

func (a *agent) toolNames() (names []string) {
	for _, tool := range must(a.ListTools(a.t.Context(), nil)).Tools {
		names = append(names, tool.Name)
	}
	return names
}

func (a *agent) read(uri string) (*sdk.ResourceContents, error) {
	result, err := a.ReadResource(a.t.Context(), &sdk.ReadResourceParams{URI: uri})
	if err != nil {
		return nil, err
	}
	return result.Contents[0], nil
}

func (a *agent) readJSON(uri string) reply { return parse(a.t, []byte(must(a.read(uri)).Text)) }

type reply struct {
	t       *testing.T
	data    any
	text    string
	isError bool
}

func parse(t *testing.T, data []byte) reply {
	t.Helper()
	r := reply{t: t}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&r.data); err != nil {
		t.Fatalf("%v in %s", err, data)
	}
	return r
}

// get follows a path such as fields.0.name, where # is a list's length. What is absent is "".
func (r reply) get(path string) string {
	value := r.data
	for step := range strings.SplitSeq(path, ".") {
		list, _ := value.([]any)
		object, _ := value.(map[string]any)
		if value = object[step]; step == "#" {
			value = len(list)
		} else if i, err := strconv.Atoi(step); err == nil && i < len(list) {
			value = list[i]
		}
	}
	if value == nil {
		return ""
	}
	return fmt.Sprint(value)
}

// has takes paths and the values wanted there.
func (r reply) has(pairs ...string) reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.get(pairs[i]); got != pairs[i+1] {
			r.t.Fatalf("%s is %.200q, want %.200q, in %.2000s", pairs[i], got, pairs[i+1], wire.Encode(r.data))
		}
	}
	return r
}

func (r reply) says(text string) reply {
	r.t.Helper()
	if !strings.Contains(r.text, text) {
		r.t.Fatalf("want %q in: %.2000s", text, r.text)
	}
	return r
}

func (r reply) refuses(code string) reply {
	r.t.Helper()
	if !r.isError {
		r.t.Fatalf("want isError with: %s", r.text)
	}
	return r.has("error.code", code).says(code)
}

// signal returns a client's handler, and the channel that hears of its calls.
func signal[T any]() (func(context.Context, T), <-chan T) {
	heard := make(chan T, 100)
	return func(_ context.Context, notice T) { heard <- notice }, heard
}

func await[T any](t *testing.T, what string, c <-chan T) T {
	t.Helper()
	select {
	case value := <-c:
		return value
	case <-time.After(30 * time.Second):
		t.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

func (s *site) approve(run runs.Result) {
	must(s.Runs.Submit(s.t.Context(), access.LinkHolder(), run.Form.URL, runs.Submission{Values: map[string]any{"decision": "approve"}}))
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func same(t *testing.T, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got  %v\nwant %v", got, want)
	}
}
