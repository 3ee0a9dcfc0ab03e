package api_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"testing"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/api"
	"github.com/fermata/fermata/workflow/effect"
)

const (
	adminToken = "admin-token-of-the-api-tests"
	hookSecret = "secret-of-the-webhook"
)

const approval = `
name: approval
inputs:
  amount: {type: number, required: true}
  agents: {type: boolean, default: true}
  receipt: {type: file}
outputs:
  paid: {type: number}
rules:
  - name: ask
    do:
      - human:
          title: Pay?
          allow_agents: "{{ agents }}"
          fields: {amount: {type: number, value: "{{ amount }}", min: 0}}
          into: review
      - set: {paid: "{{ review.amount }}"}
`

// A client calls a real engine over HTTP, and holds every reply to the OpenAPI document.
type client struct {
	t          *testing.T
	url, token string
	document   *document
	// told receives the text of each tell action.
	told chan string
}

// serve publishes approval, and returns the operator's client.
func serve(t *testing.T) client {
	server := httptest.NewUnstartedServer(nil)
	c := client{t: t, url: "http://" + server.Listener.Addr().String(), token: adminToken, told: make(chan string, 8)}
	tell := effect.New("tell", "Tells the test.", forms.Fields{{Name: "text", Type: forms.String}},
		func(_ context.Context, _ effect.Call, p struct{ Text string }) (any, error) {
			c.told <- p.Text
			return nil, nil
		})
	e, err := services.Open(t.Context(), services.Config{
		Dir: t.TempDir(), BaseURL: c.url, AdminToken: adminToken,
		Actions: []effect.Action{tell}, Secrets: map[string]string{"HOOK": hookSecret},
	})
	if err != nil {
		t.Fatal(err)
	}
	server.Config.Handler = api.Handler(e)
	server.Start()
	t.Cleanup(func() {
		server.Close()
		if err := e.Close(); err != nil {
			t.Error(err)
		}
	})
	c.document = readDocument(t, c.url)
	c.call("PUT rulesets/approval", approval).is(200)
	return c
}

// agent returns the client of a new token. grant holds members of its request.
func (c client) agent(grant string) client {
	c.t.Helper()
	c.token = c.call("POST tokens", `{"name": "agent", `+grant+`}`).is(200).text("token")
	return c
}

func (c client) as(token string) client {
	c.token = token
	return c
}

// pause starts approval.
func (c client) pause(inputs string) (run, token string) {
	c.t.Helper()
	r := c.call("POST rulesets/approval/runs", `{"inputs": `+inputs+`}`).is(200).has("status", "paused")
	return r.text("run_id"), path.Base(r.text("form.url"))
}

// call takes "METHOD path", under /api/v1/ unless the path starts with a slash, and pairs of headers.
func (c client) call(route, body string, headers ...string) reply {
	c.t.Helper()
	return c.stream(route, strings.NewReader(body), headers...)
}

func (c client) stream(route string, body io.Reader, headers ...string) reply {
	c.t.Helper()
	method, target, _ := strings.Cut(route, " ")
	if !strings.HasPrefix(target, "/") {
		target = "/api/v1/" + target
	}
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+target, body)
	if err != nil {
		c.t.Fatal(err)
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Fatal(err)
	}
	r := reply{c.t, route, response.StatusCode, response.Header, string(data)}
	if err := c.document.admits(request, r); err != nil {
		c.t.Errorf("%s: the reply does not fit the OpenAPI document: %v\n%s", route, err, data)
	}
	return r
}

// events gives the types of a run's events, without the trace of its rules.
func (c client) events(run string) string {
	c.t.Helper()
	var types []string
	for eventType := range strings.FieldsSeq(c.call("GET runs/"+run+"/events", "").is(200).text("events.*.type")) {
		if !strings.HasPrefix(eventType, "rule.") {
			types = append(types, eventType)
		}
	}
	return strings.Join(types, " ")
}

func (c client) wrote(run, want string) {
	c.t.Helper()
	if got := c.events(run); got != want {
		c.t.Errorf("events: got %q, want %q", got, want)
	}
}

type reply struct {
	t      *testing.T
	route  string
	status int
	header http.Header
	body   string
}

func (r reply) is(status int) reply {
	r.t.Helper()
	if r.status != status {
		r.t.Fatalf("%s: got %d, want %d: %.500s", r.route, r.status, status, r.body)
	}
	return r
}

// refuses expects a problem whose detail holds each mention.
func (r reply) refuses(status int, code string, mentions ...string) reply {
	r.t.Helper()
	r.is(status).has("code", code).has("status", strconv.Itoa(status)).sends("Content-Type", "application/problem+json")
	for _, mention := range mentions {
		if !strings.Contains(r.text("detail"), mention) {
			r.t.Errorf("%s: %q does not mention %q", r.route, r.text("detail"), mention)
		}
	}
	return r
}

func (r reply) has(path, want string) reply {
	r.t.Helper()
	if got := r.text(path); got != want {
		r.t.Errorf("%s: %s is %q, want %q: %.500s", r.route, path, got, want, r.body)
	}
	return r
}

func (r reply) sends(header, want string) reply {
	r.t.Helper()
	if got := r.header.Get(header); got != want {
		r.t.Errorf("%s: %s is %q, want %q", r.route, header, got, want)
	}
	return r
}

// text gives the value at a dotted path, in which * stands for every item of a list.
func (r reply) text(path string) string {
	r.t.Helper()
	v, err := expr.ParseJSON([]byte(r.body))
	if err != nil {
		r.t.Fatalf("%s: %v: %.500s", r.route, err, r.body)
	}
	return textAt(v, path)
}

func textAt(v any, path string) string {
	if path == "" {
		return expr.Text(v)
	}
	key, rest, _ := strings.Cut(path, ".")
	list, isList := v.([]any)
	if !isList {
		members, _ := v.(map[string]any)
		return textAt(members[key], rest)
	}
	var texts []string
	for i, item := range list {
		if key == "*" || key == fmt.Sprint(i) {
			texts = append(texts, textAt(item, rest))
		}
	}
	return strings.Join(texts, " ")
}
