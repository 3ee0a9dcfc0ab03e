package mcp

import (
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/wire"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/workflow/access"
)

const (
	listTools  = `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`
	initialize = `{"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": {"protocolVersion": "2025-11-25", "capabilities": ` +
		`{}, "clientInfo": {"name": "test", "version": "1"}}}`
)

func (s *site) postInSession(secret, session, body string) (int, http.Header, string) {
	return s.post("/mcp", secret, body, "Accept", wire.JSONType+","+wire.EventStream,
		"Content-Type", wire.JSONType, wire.HeaderSession, session)
}

// initialize returns the id of a new session.
func (s *site) initialize(secret string) string {
	_, header, _ := s.postInSession(secret, "", initialize)
	return header.Get(wire.HeaderSession)
}

func TestRequestsAtTheDoor(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	good, revoked := s.token(plainGrant).Secret, s.token(plainGrant)
	must(s.Identity.RevokeToken(t.Context(), operator, revoked.ID))
	inURL := s.token(plainGrant, func(r *identity.TokenRequest) { r.InURL = true }).Secret
	_, _, unauthorized := s.post("/mcp", "", listTools)

	for _, c := range []struct {
		name, path, secret, body string
		header                   []string
		status                   int
		says                     string
	}{
		{"a script gets JSON", "/mcp", good, listTools, nil, 200, `{"jsonrpc":"2.0","id":1,"result"`},
		{"trailing slash", "/mcp/", good, listTools, nil, 200, "read_form"},
		{"byte order mark", "/mcp", good, "\uFEFF" + listTools, nil, 200, "read_form"},
		{"API key", "/mcp", "", listTools, []string{"X-API-Key", good}, 200, "read_form"},
		{"token in the URL", "/mcp/token/" + inURL, "", listTools, nil, 200, "read_form"},
		{"other token in the URL", "/mcp/token/" + good, "", listTools, nil, 401, unauthorized},
		{"wrong token", "/mcp", good + "x", listTools, nil, 401, unauthorized},
		{"revoked token", "/mcp", revoked.Secret, listTools, nil, 401, unauthorized},
		{"admin token", "/mcp", testkit.AdminToken, listTools, nil, 401, "fermata token create"},
		{"unknown path", "/mcp/sse", good, listTools, nil, 404, "/mcp/group/NAME"},
		{"unknown group", "/mcp/group/none", good, listTools, nil, 404, "not_found"},
		{"foreign origin", "/mcp", good, listTools, []string{"Origin", "https://other.example"}, 403, "other.example"},
		{"foreign host", "/mcp", good, listTools, []string{"Host", "other.example"}, 403, "--base-url"},
		{"not JSON", "/mcp", good, `{"id": 1,`, nil, 400, "not JSON"},
		{"null", "/mcp", good, `null`, nil, 400, ""},
		{"too large", "/mcp", good, strings.Repeat(" ", host.MaxRequestBytes+1), nil, 413, "4 MiB"},
	} {
		status, header, reply := s.post(c.path, c.secret, c.body, c.header...)
		if status != c.status || !strings.Contains(reply, c.says) || (status == 401) != (header.Get("WWW-Authenticate") != "") {
			t.Errorf("%s: got %d %v %.300s, want %d with %s", c.name, status, header, reply, c.status, c.says)
		}
	}
}

func TestMissingParamsAreNoInternalError(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	secret := s.token(everything).Secret
	for _, method := range []string{
		"tools/call", "resources/list", "resources/read", "resources/subscribe", "prompts/get", "completion/complete",
	} {
		for _, params := range []string{``, `, "params": null`, `, "params": {}`} {
			if status, _, reply := s.post("/mcp", secret, `{"jsonrpc": "2.0", "id": 1, "method": "`+method+`"`+params+`}`); status >= 500 ||
				strings.Contains(reply, "-32603") {
				t.Errorf("%s%s: %d %s", method, params, status, reply)
			}
		}
	}
}

func TestTheRateCountsEachCallOfABatch(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	secret := s.token(plainGrant, func(r *identity.TokenRequest) { r.Rate = new(3) }).Secret
	status, _, _ := s.post("/mcp", secret,
		`[`+listTools+`, {"jsonrpc": "2.0", "id": 2, "method": "ping"}, {"jsonrpc": "2.0", "id": 3, "method": "ping"}]`)
	same(t, status, http.StatusOK)

	status, header, reply := s.post("/mcp", secret, listTools)
	same(t, status, http.StatusTooManyRequests)
	parse(t, []byte(reply)).has("id", "1", "error.data.code", "rate_limited")
	if seconds, _ := strconv.Atoi(header.Get("Retry-After")); seconds < 1 || seconds > 60 {
		t.Errorf("Retry-After: %q", header.Get("Retry-After"))
	}
	status, _, _ = s.post("/mcp", s.token(plainGrant).Secret, listTools)
	same(t, status, http.StatusOK)
}

func TestGroupsOnlyNarrow(t *testing.T) {
	onBothRevisions(t, func(t *testing.T, s *site) {
		group := func(tools string) {
			must(s.Identity.SaveGroup(t.Context(), operator, identity.Group{Name: "desk", Tools: access.Selector(tools)}))
		}
		group("read_form,run_ruleset,manage,-expense_approval")
		token := s.token(plainGrant, func(r *identity.TokenRequest) { r.InURL = true })
		a := s.connect("/mcp/group/desk", token.Secret, nil)
		same(t, a.toolNames(), "[read_form run_ruleset]")
		for _, tool := range []string{"delete_ruleset", "list_runs", "expense_approval"} {
			_, err := a.try(tool, `{}`)
			wantError(t, err, "unknown tool")
		}
		if !a.call("run_ruleset", `{"name": "expense_approval", "inputs": %s}`, largeExpense).isError || s.runCount() > 0 {
			t.Error("run_ruleset went around the exclusion")
		}
		group("get_run")
		same(t, a.toolNames(), "[get_run]")
		same(t, s.connect("/mcp/token/"+token.Secret+"/group/desk", "", nil).toolNames(), "[get_run]")
	})
}

func TestSessionsBelongToTheirTokenAndAreBounded(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handler.servers.sessions.limitPerServer = 2
	mine, other := s.token(plainGrant).Secret, s.token(plainGrant).Secret
	status := func(secret, session string) int {
		status, _, _ := s.postInSession(secret, session, listTools)
		return status
	}
	theirs, first := s.initialize(other), s.initialize(mine)
	same(t, status(mine, first), 200)
	same(t, status(mine, theirs), 404)
	second, third := s.initialize(mine), s.initialize(mine)
	same(t, status(mine, first), 404)
	same(t, status(mine, second), 200)
	same(t, status(mine, third), 200)
	same(t, status(other, theirs), 200)
}

func TestADroppedServerIsBuiltAgain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.handler.servers.limit = 1
	first, second := s.agent(plainGrant), s.agent(plainGrant)
	onlyServer := func() *kept {
		t.Helper()
		all := s.handler.servers
		all.mu.Lock()
		defer all.mu.Unlock()
		if len(all.kept) != 1 {
			t.Fatalf("%d servers are kept, want 1", len(all.kept))
		}
		return slices.Collect(maps.Values(all.kept))[0]
	}
	id := first.call("expense_approval", largeExpense).get("run_id")
	dropped := onlyServer()
	second.call("list_runs", `{}`).has("runs.#", "0")
	other := onlyServer()
	if other == dropped || dropped.ctx.Err() == nil {
		t.Fatal("the first token's server was not dropped")
	}
	first.call("list_runs", `{}`).has("runs.0.run_id", id)
	if rebuilt := onlyServer(); rebuilt == dropped || rebuilt == other {
		t.Error("the first token's server was not built again")
	}
}
