package oauth_test

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/server/oauth"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/workflow/access"
)

func TestTheGoClientConnects(t *testing.T) {
	r := &rig{t: t}
	e := testkit.Serve(t, r.mount)
	must(e.Identity.SaveGroup(t.Context(), access.Operator(), identity.Group{Name: "starts", Tools: "rulesets"}))
	authorizer := must(auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
		DynamicClientRegistrationConfig: &auth.DynamicClientRegistrationConfig{Metadata: &oauthex.ClientRegistrationMetadata{RedirectURIs: []string{callback}}},
		AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
			reply := r.consent(args.URL, "").location().Query()
			return &auth.AuthorizationResult{Code: reply.Get("code"), State: reply.Get("state"), Iss: reply.Get("iss")}, nil
		},
	}))
	transport := &sdk.StreamableClientTransport{Endpoint: e.BaseURL() + "/mcp/group/starts", OAuthHandler: authorizer}
	session := must(sdk.NewClient(&sdk.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil))
	defer session.Close()
	if tools := must(session.ListTools(t.Context(), nil)).Tools; len(tools) != 1 || tools[0].Name != "expense_approval" {
		t.Errorf("got the tools %+v", tools)
	}
}

func TestDiscoveryUnderAPath(t *testing.T) {
	const issuer = "https://example.com/tools/fermata"
	e := must(services.Open(t.Context(), services.Config{Dir: t.TempDir(), BaseURL: issuer}))
	defer e.Close()
	r := &rig{t: t, handler: oauth.Handler(e)}
	for path, want := range map[string]string{
		"oauth-authorization-server/tools/fermata":             `"issuer":"` + issuer + `"`,
		"openid-configuration":                                 `"token_endpoint":"` + issuer + `/oauth/token"`,
		"oauth-protected-resource":                             `"resource":"` + issuer + `"`,
		"oauth-protected-resource/mcp":                         `"resource":"` + issuer + `/mcp"`,
		"oauth-protected-resource/tools/fermata/mcp/group/a-1": `"resource":"` + issuer + `/mcp/group/a-1"`,
	} {
		r.send(http.MethodGet, "/.well-known/"+path, "").want(200, want)
	}
	r.send(http.MethodGet, "/.well-known/oauth-protected-resource/api", "").want(404)
}

func TestOnlyEndpointsWithoutCookiesAreOpenToOtherSites(t *testing.T) {
	r := newRig(t)
	for path, want := range map[string]string{"/oauth/token": "*", "/oauth/register": "*", "/.well-known/oauth-authorization-server": "*", r.address(""): ""} {
		for _, method := range []string{http.MethodOptions, http.MethodGet, http.MethodPost} {
			if got := r.send(method, path, "", "Origin", "https://other.example").Header().Get("Access-Control-Allow-Origin"); got != want {
				t.Errorf("%s %s allows %q", method, path, got)
			}
		}
	}
}

func TestRegistration(t *testing.T) {
	r := newRig(t)
	for _, uri := range []string{
		"", "/callback", "http://example.com/cb", "http://127.0.0.1.example.com/cb", "https:///cb", "https://a@example.com/", "https://example.com/#",
		"JavaScript://x/%0Aalert(1)", "data:text/html,x", "file:///cb", "https://exämple.com/", "https://example.com/a\nb", `https://example.com/\a`,
		"https://example.com/" + strings.Repeat("a", 1500),
	} {
		r.register(callback, uri).want(400, "invalid_redirect_uri")
	}
	r.register().want(400, "invalid_redirect_uri")
	r.register(slices.Repeat([]string{callback}, 11)...).want(400, "invalid_redirect_uri")
	for _, body := range []string{"", "[]", `{"redirect_uris": "x"}`, `{"x": "` + strings.Repeat("a", 17<<10) + `"}`} {
		r.send(http.MethodPost, "/oauth/register", body).want(400, "invalid_client_metadata")
	}
	body := "\uFEFF" + `{"client_name": "<b>A\u202e\nhttps://example.com", "token_endpoint_auth_method": "client_secret_post", "redirect_uris": ["` + callback + `"]}`
	r.client = r.send(http.MethodPost, "/oauth/register", body).want(201, `"token_endpoint_auth_method":"none"`).field("client_id")
	if page := r.send(http.MethodGet, r.address(""), "").want(200, "<b>A https://example.com"); strings.Contains(page.Body.String(), "<b>") {
		t.Error("a client's name is markup on the page")
	}
}
