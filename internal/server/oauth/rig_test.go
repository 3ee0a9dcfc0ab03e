package oauth_test

import (
	"encoding/json"
	"html"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/server/oauth"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/mcp"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

const (
	base     = "http://127.0.0.1:8420"
	callback = "http://127.0.0.1:7000/callback"
	verifier = "a-verifier-of-at-least-forty-three-characters"
	// challenge is the verifier's SHA-256 in base64url.
	challenge = "mg3QoZgnRJxQy_jYdfW7D8wJkoziCuM8Yhos7PwVvsI"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// A rig is a server with an administrator at the browser, and one registered client.
type rig struct {
	t       *testing.T
	engine  *services.All
	handler http.Handler
	who     access.Principal
	client  string
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t}
	r.mount(testkit.Engine(t))
	return r
}

func (r *rig) mount(e *services.All) http.Handler {
	agents := mcp.NewHandler(e, mcp.Options{ResourceMetadataURL: oauth.ResourceMetadataURL(e)})
	r.t.Cleanup(agents.Close)
	mux := http.NewServeMux()
	mux.Handle("/", oauth.Handler(e))
	mux.Handle("/mcp", agents)
	mux.Handle("/mcp/", agents)
	mux.Handle("/oauth/authorize", ui.Handler(e, ui.Options{
		Principal: func(*http.Request) access.Principal { return r.who }, ReadAuthorization: oauth.NewReader(e, nil).Read,
	}))
	r.engine, r.handler, r.who = e, mux, access.User("admin@example.com", access.AdminRole)
	r.client = r.register(callback).want(http.StatusCreated).field("client_id")
	return mux
}

type reply struct {
	t *testing.T
	*httptest.ResponseRecorder
}

func (r *rig) send(method, path, body string, header ...string) reply {
	request := httptest.NewRequest(method, path, strings.NewReader(body))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response := httptest.NewRecorder()
	r.handler.ServeHTTP(response, request)
	return reply{r.t, response}
}

func (r reply) want(status int, fragments ...string) reply {
	r.t.Helper()
	text := html.UnescapeString(r.Body.String())
	if r.Code != status {
		r.t.Fatalf("status %d, want %d with %q:\n%s", r.Code, status, fragments, text)
	}
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			r.t.Errorf("%q is not in:\n%s", fragment, text)
		}
	}
	return r
}

func (r reply) field(name string) string {
	var fields map[string]any
	_ = json.Unmarshal(r.Body.Bytes(), &fields)
	text, _ := fields[name].(string)
	return text
}

func (r reply) location() *url.URL {
	r.t.Helper()
	return must(url.Parse(r.want(http.StatusSeeOther).Header().Get("Location")))
}

// with encodes values after replacing those that the query changes names.
func with(values url.Values, changes string) string {
	maps.Copy(values, must(url.ParseQuery(changes)))
	return values.Encode()
}

func (r *rig) register(uris ...string) reply {
	return r.send(http.MethodPost, "/oauth/register", string(must(json.Marshal(map[string]any{"client_name": "Editor", "redirect_uris": uris}))))
}

func (r *rig) address(changes string) string {
	return "/oauth/authorize?" + with(url.Values{
		"client_id": {r.client}, "redirect_uri": {callback}, "response_type": {"code"}, "state": {"a b&c"},
		"code_challenge": {challenge}, "code_challenge_method": {"S256"}, "resource": {base + "/mcp"},
	}, changes)
}

var ticketInput = regexp.MustCompile(`name="_ticket" value="([^"]+)"`)

func (r *rig) ticket(address string) string {
	r.t.Helper()
	return ticketInput.FindStringSubmatch(r.send(http.MethodGet, address, "").want(http.StatusOK).Body.String())[1]
}

// consent opens the page at an address and allows one rule set.
func (r *rig) consent(address, changes string) reply {
	r.t.Helper()
	inputs := url.Values{"_ticket": {r.ticket(address)}, "decision": {"allow"}, "name": {"Editor"}, "rulesets": {"expense_approval"}}
	return r.send(http.MethodPost, address, with(inputs, changes))
}

func (r *rig) code(request, grant string) string {
	r.t.Helper()
	return r.consent(r.address(request), grant).location().Query().Get("code")
}

func (r *rig) redeem(code, changes string) reply {
	return r.send(http.MethodPost, "/oauth/token", with(url.Values{
		"grant_type": {"authorization_code"}, "client_id": {r.client}, "code": {code}, "code_verifier": {verifier}, "redirect_uri": {callback},
	}, changes))
}

func (r *rig) connect(request, grant string) reply {
	r.t.Helper()
	return r.redeem(r.code(request, grant), "").want(http.StatusOK)
}

func (r *rig) refresh(earlier reply, changes string) reply {
	return r.send(http.MethodPost, "/oauth/token", with(url.Values{
		"grant_type": {"refresh_token"}, "client_id": {r.client}, "refresh_token": {earlier.field("refresh_token")},
	}, changes))
}

func (r *rig) listTools(path, token string) reply {
	return r.send(http.MethodPost, path, `{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}`, "Authorization", "Bearer "+token)
}

func (r *rig) use(credentials reply) reply {
	return r.listTools("/mcp", credentials.field("access_token"))
}

func (r *rig) tokens() []identity.Token {
	return must(r.engine.Identity.Tokens(r.t.Context(), access.Operator(), journal.Page{})).Tokens
}
