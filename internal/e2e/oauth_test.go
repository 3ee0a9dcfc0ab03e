package e2e

import (
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/internal/testkit/node"
)

// signInToConsent opens a client's address as a stranger, who then signs in as an administrator.
func signInToConsent(t *testing.T, s *binary.Server, address string) *browser.Tab {
	t.Helper()
	add := s.Command("user", "add", "admin@example.com", "--role", "admin", "--password-stdin")
	add.Stdin = strings.NewReader("a long password\n")
	if result := binary.Run(t, add); result.Code != 0 {
		t.Fatal(result.Stderr)
	}
	tab := browser.Start(t)
	tab.Visit(address)
	tab.Type("[name=email]", "admin@example.com")
	tab.Type("[name=password]", "a long password")
	tab.Press("button.primary")
	return tab
}

func connectThroughOAuth(t *testing.T, s *binary.Server, client node.Package, endpoint string) identity.Token {
	t.Helper()
	process := binary.Start(t, node.Command(t, "oauth.mjs", string(client), endpoint))
	tab := signInToConsent(t, s, process.Await(`open (\S+)\n`)[1])
	tab.Click("[value=expense_approval]")
	tab.Press("[value=allow]")
	if got := process.Await(`run (.*)\n`)[1]; got != "completed, paid 750, refreshed true" {
		t.Errorf("the client's run: %s", got)
	}
	if leak := regexp.MustCompile(`fm[trc]_\w+`).FindString(s.Log()); leak != "" {
		t.Errorf("the server logged %s", leak)
	}
	tokens := binary.JSON[identity.TokenPage](s, "token", "list").Tokens
	if len(tokens) != 1 || tokens[0].Client == nil || !strings.Contains(s.Run("token", "list"), tokens[0].Client.RedirectURI) {
		t.Fatalf("the list does not show the one authorization: %+v", tokens)
	}
	return tokens[0]
}

func TestOAuthClientFinishesAPausedRun(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	if token := connectThroughOAuth(t, s, node.Client, s.URL+"/mcp"); token.Name != "TypeScript client" {
		t.Errorf("the authorization is named %q", token.Name)
	}
}

func TestOAuthForAGroupBehindAProxyThatForwardsOnlyItsPath(t *testing.T) {
	t.Parallel()
	mux := http.NewServeMux()
	proxy := httptest.NewServer(mux)
	t.Cleanup(proxy.Close)
	s := binary.Examples(t, "--base-url", proxy.URL+"/tools/fermata")
	target, _ := url.Parse(s.URL)
	mux.Handle("/tools/fermata/", httputil.NewSingleHostReverseProxy(target))
	s.Run("group", "save", "approvals", "rulesets,forms")
	if token := connectThroughOAuth(t, s, node.SDK, proxy.URL+"/tools/fermata/mcp/group/approvals"); token.Client.Group != "approvals" {
		t.Errorf("the authorization is for %+v", token.Client)
	}
}

func TestOAuthReadsAMetadataDocumentFromAnAllowedHost(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("skipped: only on Linux does SSL_CERT_FILE make the server trust the test's site")
	}
	site := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"client_id": "https://%s/client.json", "client_name": "Editor", "redirect_uris": ["cursor://editor/callback"]}`, r.Host)
	}))
	t.Cleanup(site.Close)
	roots := filepath.Join(t.TempDir(), "roots.pem")
	noError(t, os.WriteFile(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: site.Certificate().Raw}), 0o600))
	s := binary.Serve(t, binary.Options{Flags: []string{"--mcp", "--allow-host", site.Listener.Addr().String()}, Env: []string{"SSL_CERT_FILE=" + roots}})
	query := url.Values{"client_id": {site.URL + "/client.json"}, "response_type": {"code"}, "code_challenge_method": {"S256"}, "code_challenge": {strings.Repeat("a", 43)}}
	text := signInToConsent(t, s, s.URL+"/oauth/authorize?"+query.Encode()).Text()
	if !strings.Contains(text, "“Editor”") || !strings.Contains(text, site.URL+"/client.json") {
		t.Errorf("the page does not name the client:\n%s", text)
	}
}

func TestOAuthIsServedOnlyWhileMCPIsOn(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	expect := func(served bool) {
		t.Helper()
		for _, path := range []string{"/.well-known/oauth-protected-resource/mcp", "/.well-known/oauth-authorization-server", "/oauth/authorize", "/oauth/token"} {
			response, err := http.Get(s.URL + path)
			noError(t, err)
			response.Body.Close()
			if served == (response.StatusCode == http.StatusNotFound) {
				t.Errorf("with MCP on: %t, %s answers %d", served, path, response.StatusCode)
			}
		}
	}
	expect(false)
	s.Run("mcp", "enable")
	expect(true)
}
