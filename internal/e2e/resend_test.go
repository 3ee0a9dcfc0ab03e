package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/testkit/binary"
)

// A till is a payment service that holds each charge until the test lets it go.
type till struct {
	t       *testing.T
	token   string
	arrived chan string
	gate    atomic.Pointer[chan struct{}]
}

func newTill(t *testing.T, s *binary.Server) *till {
	shop := &till{t: t, arrived: make(chan string, 100)}
	shop.gate.Store(new(make(chan struct{})))
	service := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		gate := *shop.gate.Load()
		run, _ := io.ReadAll(r.Body)
		shop.arrived <- string(run)
		select {
		case <-gate:
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(service.Close)
	s.Publish(fmt.Sprintf(`{name: charge, inputs: {n: {type: number}}, rules: [{do: [{http: {method: POST, url: %q, body: "{{ run.id }}"}}]}]}`, service.URL))
	shop.token = tokenWith(s, "--all-rulesets").Secret
	return shop
}

// charge returns the id of the run that it was told of, or nothing.
func (shop *till) charge(ctx context.Context, s *binary.Server, arguments string) string {
	r, err := http.NewRequestWithContext(ctx, http.MethodPost, s.URL+"/mcp",
		strings.NewReader(`{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "charge", "arguments": `+arguments+`}}`))
	if err != nil {
		return ""
	}
	response, err := withBearer(shop.token).RoundTrip(r)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	var reply struct {
		Result struct {
			StructuredContent struct {
				RunID string `json:"run_id"`
			}
		}
	}
	_ = json.NewDecoder(response.Body).Decode(&reply)
	return reply.Result.StructuredContent.RunID
}

// interrupted makes a call, and interrupts it while the service holds its charge. It returns the run's id.
func (shop *till) interrupted(call func(context.Context), interrupt func(hangUp func())) string {
	for len(shop.arrived) > 0 {
		<-shop.arrived
	}
	gate, over := make(chan struct{}), make(chan struct{})
	shop.gate.Store(&gate)
	ctx, hangUp := context.WithCancel(shop.t.Context())
	defer hangUp()
	go func() {
		defer close(over)
		call(ctx)
	}()
	run := <-shop.arrived
	interrupt(hangUp)
	<-over
	return run
}

// joinedOnce sends the call again, then twice more on purpose.
func (shop *till) joinedOnce(run, arguments string, first, second *binary.Server) {
	shop.t.Helper()
	close(*shop.gate.Load())
	ctx := shop.t.Context()
	same(shop.t, shop.charge(ctx, first, arguments), run)
	runs := map[string]bool{"": true, run: true, shop.charge(ctx, second, arguments): true, shop.charge(ctx, first, arguments): true}
	same(shop.t, len(runs), 4)
}

func TestAnMCPCallThatIsSentAgainChargesOnce(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{Flags: []string{"--mcp", "--allow-host", "127.0.0.1"}})
	shop := newTill(t, s)
	hangsUp := func(hangUp func()) { hangUp() }

	run := shop.interrupted(func(ctx context.Context) { shop.charge(ctx, s, `{"n": 1}`) }, hangsUp)
	shop.joinedOnce(run, `{ "n":1 }`, s, s)

	for i, revision := range []string{"2025-11-25", "2026-07-28"} {
		transport := &sdk.StreamableClientTransport{Endpoint: s.URL + "/mcp", HTTPClient: &http.Client{Transport: withBearer(shop.token)}, MaxRetries: -1}
		session, err := sdk.NewClient(&sdk.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, &sdk.ClientSessionOptions{ProtocolVersion: revision})
		noError(t, err)
		arguments := fmt.Sprintf(`{"n": %d}`, 10+i)
		call := func(ctx context.Context) {
			params := &sdk.CallToolParams{Name: "charge", Arguments: json.RawMessage(arguments), Meta: sdk.Meta{"progressToken": "a"}}
			_, _ = session.CallTool(ctx, params)
		}
		shop.joinedOnce(shop.interrupted(call, hangsUp), arguments, s, s)
		call(t.Context())
		call(t.Context())
		noError(t, session.Close())
	}
	same(t, strings.Count(s.Run("runs", "list"), "charge"), 3+2*5)

	run = shop.interrupted(func(ctx context.Context) { shop.charge(ctx, s, `{"n": 2}`) }, func(func()) { s.Restart() })
	shop.joinedOnce(run, `{"n": 2}`, s, s)

	keyed := shop.charge(t.Context(), s, `{"n": 3, "idempotency_key": "k"}`)
	same(t, keyed != "" && shop.charge(t.Context(), s, `{"n": 3, "idempotency_key": "k"}`) == keyed, true)
}

func TestAnMCPCallThatIsSentAgainToAnotherNodeChargesOnce(t *testing.T) {
	t.Parallel()
	p := newPair(t).start(t, "", "--allow-host", "127.0.0.1")
	a, b := p.a.Server, p.b.Server
	shop := newTill(t, a)

	run := shop.interrupted(func(ctx context.Context) { shop.charge(ctx, a, `{"n": 1}`) }, func(hangUp func()) { hangUp() })
	shop.joinedOnce(run, `{"n": 1}`, b, a)

	var beside string
	run = shop.interrupted(func(ctx context.Context) { shop.charge(ctx, a, `{"n": 2}`) }, func(func()) {
		go shop.charge(t.Context(), b, `{"n": 2}`)
		beside = <-shop.arrived
		close(*shop.gate.Load())
	})
	same(t, beside == run, false)

	run = shop.interrupted(func(ctx context.Context) { shop.charge(ctx, a, `{"n": 3}`) }, func(func()) { a.Kill() })
	shop.joinedOnce(run, `{"n": 3}`, b, b)
}

func TestDisablingMCPEndsItsOpenStreams(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{Flags: []string{"--allow-host", "127.0.0.1"}})
	s.Run("mcp", "enable")
	shop, told := newTill(t, s), "nothing yet"
	run := shop.interrupted(func(ctx context.Context) { told = shop.charge(ctx, s, `{}`) }, func(func()) { s.Run("mcp", "disable") })
	same(t, told, "")
	same(t, strings.Contains(s.Run("runs", "list", "--status", "running"), run), true)
	close(*shop.gate.Load())
}
