package ui_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

type claims = map[string]any

// startProvider signs everyone in as Kim. changes replace claims; "state" and "userinfo" change those replies.
func startProvider(t *testing.T, key *rsa.PrivateKey, changes claims) ui.OIDC {
	mux := http.NewServeMux()
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	reply := func(w http.ResponseWriter, body any) {
		w.Header().Set("Content-Type", "application/json")
		must(w.Write(must(json.Marshal(body))))
	}
	mux.Handle("/keys", &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "a", Algorithm: oidc.RS256}}})
	mux.HandleFunc("/.well-known/openid-configuration", func(w http.ResponseWriter, _ *http.Request) {
		at := server.URL
		reply(w, claims{
			"issuer": at, "authorization_endpoint": at + "/auth", "token_endpoint": at + "/token", "jwks_uri": at + "/keys",
			"userinfo_endpoint": at + "/me",
		})
	})
	mux.HandleFunc("/me", func(w http.ResponseWriter, _ *http.Request) { reply(w, changes["userinfo"]) })
	mux.HandleFunc("/auth", func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.RawQuery, "%2Ff%2F") {
			t.Error("the provider was shown the form's link")
		}
		state, _ := changes["state"].(string)
		back := url.Values{"code": {r.URL.RawQuery}, "state": {r.FormValue("state") + state}}
		http.Redirect(w, r, r.FormValue("redirect_uri")+"?"+back.Encode(), http.StatusFound)
	})
	mux.HandleFunc("/token", func(w http.ResponseWriter, r *http.Request) {
		asked := must(url.ParseQuery(r.FormValue("code")))
		if _, secret, _ := r.BasicAuth(); secret != "hush" ||
			oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != asked.Get("code_challenge") {
			http.Error(w, "refused", http.StatusBadRequest)
			return
		}
		identity := claims{
			"iss": server.URL, "aud": "fermata", "sub": "1", "exp": time.Now().Add(time.Hour).Unix(),
			"nonce": asked.Get("nonce"), "email": "Kim@example.com", "email_verified": true,
		}
		maps.Copy(identity, changes)
		reply(w, claims{
			"access_token": "a", "token_type": "Bearer",
			"id_token": oidctest.SignIDToken(key, "a", oidc.RS256, string(must(json.Marshal(identity)))),
		})
	})
	return ui.OIDC{Issuer: server.URL, ClientID: "fermata", ClientSecret: "hush"}
}

func TestOpenIDConnect(t *testing.T) {
	t.Parallel()
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	thin := func(subject string) claims {
		return claims{
			"email": nil, "email_verified": nil,
			"userinfo": claims{"sub": subject, "email": "kim@example.com", "email_verified": true},
		}
	}
	for name, c := range map[string]struct {
		changes claims
		status  int
	}{
		"verified":            {nil, 200},
		"verified, in quotes": {claims{"email_verified": "true"}, 200},
		"only in user info":   {thin("1"), 200},
		"another's user info": {thin("2"), 403},
		"unverified":          {claims{"email_verified": false}, 403},
		"another state":       {claims{"state": "x"}, 400},
		"another nonce":       {claims{"nonce": "x"}, 502},
		"another audience":    {claims{"aud": "x"}, 502},
		"expired":             {claims{"exp": 1}, 502},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, _ := serveWithSignIn(t, "127.0.0.1", ui.Options{OIDC: startProvider(t, key, c.changes)})
			r, client := s.start("release", nil), http.Client{Jar: must(cookiejar.New(nil))}
			get := func(address string) (status int, showsForm bool) {
				response, err := client.Get(address)
				wantEqual(t, err, nil)
				defer response.Body.Close()
				return response.StatusCode, strings.Contains(string(must(io.ReadAll(response.Body))), "Release 4.2")
			}
			status, atOnce := get(s.engine.BaseURL() + "/sign-in/oidc?next=" + must(url.Parse(r.link)).Path)
			wantEqual(t, status, c.status)
			wantEqual(t, atOnce, c.status == http.StatusOK)
			_, later := get(r.link)
			wantEqual(t, later, atOnce)
		})
	}

	t.Run("in Chromium, until the account is removed", func(t *testing.T) {
		t.Parallel()
		s, _ := serveWithSignIn(t, browser.PlainHost, ui.Options{OIDC: startProvider(t, key, nil)})
		s.addUser("kim@example.com", identity.UserRequest{})
		tab, r := chromium.NewTab(t), s.start("release", nil)
		tab.Visit(r.link)
		look(t, tab, "single-sign-on")
		wantEqual(t, tab.Press("a.button"), 200)
		wantText(t, tab.Text(), "kim@example.com", "Release 4.2")
		wantEqual(t, s.engine.Identity.RemoveUser(t.Context(), access.Operator(), "kim@example.com"), nil)
		wantEqual(t, tab.Visit(r.link), 401)
	})
}
