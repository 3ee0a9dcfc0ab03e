package oauth_test

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/workflow/access"
)

func TestConsentGrantsWhatWasChosen(t *testing.T) {
	r := newRig(t)
	r.connect("", "logs=read&log_files=write&storage=write&storage_prefix=/invoices/&context_files=read&prompts=true&tools=Forms, runs&owner=Kim@Example.com&expires=2d&rate=7&elicit=true")
	got := r.tokens()[0]
	want := access.Grant{
		Rulesets: []string{"expense_approval"}, Logs: access.Read, LogFiles: access.Write, Storage: access.Write,
		StoragePrefix: "invoices", ContextFiles: access.Read, Prompts: true, Tools: "forms,runs",
	}
	if !reflect.DeepEqual(got.Grant, want) || got.Owner != "kim@example.com" || got.Rate != 7 || !got.Elicit ||
		got.ExpiresAt.Sub(got.CreatedAt) != 48*time.Hour || got.Client.RedirectURI != callback {
		t.Errorf("got %+v", got)
	}
}

func TestRepliesReachEveryKindOfRedirect(t *testing.T) {
	r := newRig(t)
	for _, uris := range [][2]string{
		{"https://example.com/cb?tenant=1", "https://example.com/cb?tenant=1"},
		{"cursor://editor/callback", "cursor://editor/callback"},
		{"com.example.app:/callback", "com.example.app:/callback"},
		{"http://localhost/cb", "http://localhost:50123/cb"},
		{"http://[::1]:1/cb", "http://[::1]:2/cb"},
	} {
		registered, asked := uris[0], uris[1]
		r.client = r.register(registered).want(201).field("client_id")
		address := r.address("redirect_uri=" + url.QueryEscape(asked))
		allowed, denied := r.consent(address, "").location(), r.consent(address, "decision=deny&rate=x").location()
		for _, to := range []*url.URL{allowed, denied} {
			if !strings.HasPrefix(to.String(), asked) || to.Query().Get("iss") != base || to.Query().Get("state") != "a b&c" {
				t.Errorf("%s is answered at %s", asked, to)
			}
		}
		if !allowed.Query().Has("code") || denied.Query().Has("code") || denied.Query().Get("error") != "access_denied" {
			t.Errorf("allowed %s, denied %s", allowed, denied)
		}
	}
	if to := r.consent(r.address("redirect_uri=&state=&resource="), "").location(); to.Host != "[::1]:1" || to.Query().Has("state") {
		t.Errorf("a request without its optional parts is answered at %s", to)
	}
	if n := len(r.tokens()); n != 6 {
		t.Errorf("6 consents made %d tokens", n)
	}
}

func TestABadRequestIsExplainedAndNeverRedirected(t *testing.T) {
	r := newRig(t)
	private := httptest.NewTLSServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a private address was reached") }))
	defer private.Close()
	_, signature, _ := strings.Cut(r.client, ".")
	for _, c := range []struct{ changes, text, tellsClient string }{
		{"client_id=", "does not know the client_id", ""},
		{"client_id=YQpodHRwczovL2V4YW1wbGUuY29t." + signature, "does not know the client_id", ""},
		{"client_id=" + private.URL + "/client.json", "--allow-host", ""},
		{"redirect_uri=https://example.com/callback", "not one that the client registered", ""},
		{"redirect_uri=" + callback + "/more", "not one that the client registered", ""},
		{"redirect_uri=http://127.0.0.1:7000@example.com/callback", "not one that the client registered", ""},
		{"state=a&state=b", "state is given twice", ""},
		{"state=" + strings.Repeat("a", 2049), "more than 2048 bytes", ""},
		{"response_type=token", "must be code", "unsupported_response_type"},
		{"code_challenge=", "PKCE", "invalid_request"},
		{"code_challenge_method=", "PKCE", "invalid_request"},
		{"code_challenge_method=plain", "PKCE", "invalid_request"},
		{"resource=https://example.com/mcp", "resource must be", "invalid_target"},
		{"resource=" + base + "/api/v1", "resource must be", "invalid_target"},
		{"resource=" + base + "/mcp/group/typo", `no group "typo"`, "invalid_target"},
	} {
		for _, method := range []string{http.MethodGet, http.MethodPost} {
			page := r.send(method, r.address(c.changes), "decision=deny")
			_, link, linked := strings.Cut(page.Body.String(), `<a class="button" href="`)
			if page.want(page.Code, c.text); page.Code/100 != 4 || linked != (c.tellsClient != "") || linked && !strings.HasPrefix(link, callback+"?error="+c.tellsClient) {
				t.Errorf("%s %.60s: status %d, link %.90s", method, c.changes, page.Code, link)
			}
		}
	}
}

func TestOnlyAnAdministratorWhoSawThePageConsents(t *testing.T) {
	r := newRig(t)
	address := r.address("")
	answer := "decision=allow&name=x&all_rulesets=true&_ticket=" + r.ticket(address)
	r.send(http.MethodPost, address, answer, "Sec-Fetch-Site", "cross-site").want(403)
	r.send(http.MethodPost, r.address("code_challenge="+strings.Repeat("a", 43)), answer).want(403, "not the request that was shown")
	r.who = access.User("other@example.com", access.AdminRole)
	r.send(http.MethodPost, address, answer).want(403, "not the request that was shown")
	r.who = access.User("admin@example.com")
	r.send(http.MethodPost, address, answer).want(403, "Only an administrator")
	r.who = access.LinkHolder()
	if to := r.send(http.MethodPost, address, answer).location(); to.Path != "/sign-in" || to.Query().Get("next") != address {
		t.Errorf("a stranger is sent to %s", to)
	}
	if tokens := r.tokens(); len(tokens) > 0 {
		t.Errorf("stored %+v", tokens)
	}
}

func TestProblemsStandBesideTheirFields(t *testing.T) {
	r := newRig(t)
	for name, value := range map[string]string{"tools": "fomrs", "owner": "nobody", "expires": "soon", "rate": "many", "storage_prefix": "a/../b", "name": ""} {
		r.consent(r.address(""), name+"="+value).want(422, `id="problem-grant-`+name+`"`, `value="`+value+`"`, `value="expense_approval" checked`)
	}
	r.send(http.MethodPost, r.address(""), "decision=allow&name=x").want(422, `id="problem-grant-rulesets"`)
	if tokens := r.tokens(); len(tokens) > 0 {
		t.Errorf("stored %+v", tokens)
	}
}
