package mcp

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/wire"
)

func listen(notifications string) string {
	return fmt.Sprintf(`{"jsonrpc": "2.0", "id": 1, "method": %q, "params": {"notifications": %s,
		"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28",
			"io.modelcontextprotocol/clientCapabilities": {}}}}`, wire.MethodListen, notifications)
}

func TestListsChangeLive(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) { checkListsChange(t, s, s.transport("/mcp", s.token(everything).Secret)) })
}

func checkListsChange(t *testing.T, s *site, transport sdk.Transport) {
	onTools, tools := signal[*sdk.ToolListChangedRequest]()
	onPrompts, prompts := signal[*sdk.PromptListChangedRequest]()
	onResources, resources := signal[*sdk.ResourceListChangedRequest]()
	a := connect(t, transport, s.revision, &sdk.ClientOptions{
		ToolListChangedHandler: onTools, PromptListChangedHandler: onPrompts, ResourceListChangedHandler: onResources,
	})
	a.awaitListening()

	s.save(files.Storage, "a.txt", "a")
	await(t, "news of resources", resources)
	// A notice may be left over from an earlier change, so each step waits until the list is right.
	awaitGreet := func(listed bool) {
		t.Helper()
		for await(t, "news of tools", tools); slices.Contains(a.toolNames(), "greet") != listed; {
			await(t, "news of tools", tools)
		}
	}
	s.publish(greet)
	awaitGreet(true)
	await(t, "news of prompts", prompts)
	must(s.Catalog.SetEnabled(t.Context(), operator, "greet", false))
	awaitGreet(false)
	must(s.Catalog.SetEnabled(t.Context(), operator, "greet", true))
	awaitGreet(true)
	s.publish(strings.Replace(greet, "default: you", "default: all", 1))
	a.call("greet", `{}`).has("outputs.text", "Hello, all")
	same(t, s.Catalog.DeleteRuleset(t.Context(), operator, "greet"), nil)
	awaitGreet(false)
}

func TestSubscribingToARun(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) { checkSubscription(t, s, s.transport("/mcp", s.token(everything).Secret)) })
}

func checkSubscription(t *testing.T, s *site, transport sdk.Transport) {
	handler, updates := signal[*sdk.ResourceUpdatedNotificationRequest]()
	a, run := connect(t, transport, s.revision, &sdk.ClientOptions{ResourceUpdatedHandler: handler}), s.pause()
	uri := "fermata://runs/" + run.RunID
	same(t, a.Subscribe(t.Context(), &sdk.SubscribeParams{URI: uri}), nil)
	a.awaitListening()
	s.approve(run)
	same(t, await(t, "news of the run", updates).Params.URI, uri)
	a.readJSON(uri).has("status", "completed")
	same(t, a.Unsubscribe(t.Context(), &sdk.UnsubscribeParams{URI: uri}), nil)
}

func TestOnlyAReadableRunCanBeSubscribedTo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.revision = sessionRevision // on the other, the client drops the refusal
	run := &sdk.SubscribeParams{URI: "fermata://runs/" + s.pause().RunID}
	wantError(t, s.agent(plainGrant).Subscribe(t.Context(), run), "not_found")
	wantError(t, s.agent(kindsOfGrant()["elsewhere"]).Subscribe(t.Context(), run), "not_found")
	wantError(t, s.agent(everything).Subscribe(t.Context(), &sdk.SubscribeParams{URI: "fermata://runs"}), "only a run")

	_, _, body := s.post("/mcp", s.token(kindsOfGrant()["elsewhere"]).Secret, listen(fmt.Sprintf(`{"resourceSubscriptions": [%q]}`,
		run.URI)), wire.HeaderVersion, wire.FirstStatelessRevision, "Mcp-Method", wire.MethodListen)
	parse(t, []byte(body)).has("error.data.code", "not_found")
}

// openStream returns a channel that is closed when the server ends the token's stream of notifications.
func (s *site) openStream(secret string) <-chan struct{} {
	r := must(http.NewRequestWithContext(s.t.Context(), http.MethodPost, s.BaseURL()+"/mcp",
		strings.NewReader(listen(`{"toolsListChanged": true}`))))
	r.Header = http.Header{
		"Accept": {wire.JSONType + "," + wire.EventStream}, "Content-Type": {wire.JSONType},
		wire.HeaderVersion: {s.revision}, "Mcp-Method": {wire.MethodListen},
	}
	if s.revision == sessionRevision {
		r.Method, r.Body, r.ContentLength = http.MethodGet, nil, 0
		r.Header.Set(wire.HeaderSession, s.initialize(secret))
	}
	response := must(withToken(secret).RoundTrip(r)) //nolint:bodyclose // the goroutine does
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("%s: %s", response.Status, must(io.ReadAll(response.Body)))
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		defer response.Body.Close()
		_, _ = io.Copy(io.Discard, response.Body)
	}()
	return ended
}

func TestStreamsEndWithTheirToken(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		revoked, kept := s.token(everything), s.token(everything)
		expiring := s.token(everything, func(r *identity.TokenRequest) { r.Expires = "2s" })
		expiringStream, revokedStream, keptStream := s.openStream(expiring.Secret), s.openStream(revoked.Secret), s.openStream(kept.Secret)
		a := s.connect("/mcp", revoked.Secret, nil)

		must(s.Identity.RevokeToken(t.Context(), operator, revoked.ID))
		await(t, "the revoked token's stream to end", revokedStream)
		if _, err := a.try("list_runs", `{}`); err == nil {
			t.Error("a revoked token made a call")
		}
		await(t, "the expired token's stream to end", expiringStream)
		select {
		case <-keptStream:
			t.Fatal("another token's stream ended")
		default:
		}
		s.handler.Close()
		await(t, "the last stream to end", keptStream)
		status, _, _ := s.post("/mcp", kept.Secret, listTools)
		same(t, status, http.StatusServiceUnavailable)
	})
}
