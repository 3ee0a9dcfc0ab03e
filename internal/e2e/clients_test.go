package e2e

import (
	"encoding/json"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
)

func largeExpense(s *binary.Server) runs.Result {
	return binary.JSON[runs.Result](s, "run", "expense_approval", "employee=Kim", "amount=900")
}

func tokenWith(s *binary.Server, flags ...string) identity.NewToken {
	return binary.JSON[identity.NewToken](s, append([]string{"token", "create", "agent"}, flags...)...)
}

func outputsOf(t *testing.T, run runs.Result) string {
	t.Helper()
	text, err := json.Marshal(run.Outputs)
	noError(t, err)
	return string(run.Status) + " " + string(text)
}

func same[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// withBearer sends a token with each request.
type withBearer string

func (token withBearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func goAgent(t *testing.T, url, token string) *sdk.ClientSession {
	t.Helper()
	transport := &sdk.StreamableClientTransport{Endpoint: url, HTTPClient: &http.Client{Transport: withBearer(token)}}
	session, err := sdk.NewClient(&sdk.Implementation{Name: "e2e", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	noError(t, err)
	t.Cleanup(func() { _ = session.Close() })
	return session
}

func runOverMCP(t *testing.T, agent *sdk.ClientSession, tool string, arguments map[string]any) (run runs.Result) {
	t.Helper()
	result, err := agent.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
	noError(t, err)
	text, err := json.Marshal(result.StructuredContent)
	noError(t, err)
	if result.IsError {
		t.Fatalf("%s: %s", tool, text)
	}
	noError(t, json.Unmarshal(text, &run))
	return run
}

// postTo returns the status and body of the answer, or 0 and the error.
func postTo(client *http.Client, url, mediaType, body string) (int, string) {
	response, err := client.Post(url, mediaType, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(text)
}

func answerOnPage(link, values string) (int, string) {
	return postTo(http.DefaultClient, link, "application/x-www-form-urlencoded", values)
}

func answerOverAPI(s *binary.Server, token, link, values string) (int, string) {
	return postTo(&http.Client{Transport: withBearer(token)}, s.URL+"/api/v1/forms/"+path.Base(link), "application/json", `{"values": `+values+`}`)
}

// An eventFeed is a plain NATS subscription that drops repeats, as the docs tell a client to.
type eventFeed struct {
	t            *testing.T
	subscription *nats.Subscription
	ids          []string
	typesByRun   map[string][]string
	bodies       strings.Builder
}

func subscribeToEvents(t *testing.T, url string, options ...nats.Option) *eventFeed {
	t.Helper()
	feed := &eventFeed{t: t, typesByRun: map[string][]string{}}
	feed.connect(url, options...)
	return feed
}

func (f *eventFeed) connect(url string, options ...nats.Option) {
	f.t.Helper()
	conn, err := nats.Connect(url, append(options, nats.NoReconnect())...)
	noError(f.t, err)
	f.t.Cleanup(conn.Close)
	f.subscription, err = conn.SubscribeSync("fermata.events.>")
	noError(f.t, err)
	noError(f.t, conn.Flush())
}

// until returns the types of a run's events, once one has the last type.
func (f *eventFeed) until(run, last string) string {
	f.t.Helper()
	for !slices.Contains(f.typesByRun[run], last) {
		message, err := f.subscription.NextMsg(time.Minute)
		noError(f.t, err)
		var event struct{ ID, Type, Subject string }
		noError(f.t, json.Unmarshal(message.Data, &event))
		if !slices.Contains(f.ids, event.ID) {
			f.ids, f.typesByRun[event.Subject] = append(f.ids, event.ID), append(f.typesByRun[event.Subject], event.Type)
			f.bodies.Write(message.Data)
		}
	}
	return strings.Join(f.typesByRun[run], " ")
}
