package e2e

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/testkit/binary"
)

func TestAccountsFromFirstRunToRemoval(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	jar, err := cookiejar.New(nil)
	noError(t, err)
	client := http.Client{Jar: jar}
	page := func(response *http.Response, err error) string {
		t.Helper()
		noError(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		noError(t, err)
		return string(body)
	}
	signedInAs := func(email string) bool {
		return strings.Contains(page(client.Get(s.URL)), ">"+email+"<") //nolint:bodyclose,noctx // page closes it
	}
	enter := func(address, email string) {
		t.Helper()
		body := page(client.PostForm(address, url.Values{"email": {email}, "password": {" two words "}})) //nolint:bodyclose,noctx // page closes it
		if !signedInAs(email) {
			t.Fatalf("%s is not signed in:\n%s", email, body)
		}
	}

	enter(s.SetUpURL, "root@example.com")
	enter(binary.JSON[identity.SavedUser](s, "user", "add", "lee@example.com", "--role", "ops").PasswordURL, "lee@example.com")
	add := s.Command("user", "add", "Kim@Example.com", "--role", "Finance", "--password-stdin")
	add.Stdin = strings.NewReader("\ufeff two words \r\n")
	if result := binary.Run(t, add); result.Stdout != "Saved kim@example.com (roles: finance).\n" {
		t.Fatalf("%+v", result)
	}
	enter(s.URL+"/sign-in", "kim@example.com")
	if log := s.Log(); strings.Contains(log, "/set-up/") || strings.Contains(log, "/password/") {
		t.Errorf("a link is in the log:\n%s", log)
	}

	s.Restart()
	if s.SetUpURL != "" || !signedInAs("kim@example.com") {
		t.Error("a restart must keep the session, and offer no second set-up")
	}
	s.Run("user", "remove", "kim@example.com")
	if signedInAs("kim@example.com") {
		t.Error("a removed user is still signed in")
	}
	s.Run("user", "add", "lee@example.com", "--role", "")
	users := binary.JSON[identity.UserPage](s, "user", "list").Users
	if len(users) != 2 || len(users[0].Roles) != 0 || !users[0].HasPassword || users[1].Roles[0] != "admin" {
		t.Errorf("the users are %+v", users)
	}

	for says, args := range map[string][]string{
		"standard input":    {"user", "add", "kim@example.com", "--password-stdin"},
		"an e-mail address": {"user", "add", "kim"},
		"no user":           {"user", "remove", "kim@example.com"},
		"--oidc-client-id":  {"serve", "--oidc-issuer", "https://127.0.0.1"},
		"must read like":    {"serve", "--oidc-issuer", "127.0.0.1", "--oidc-client-id", "a"},
	} {
		if result := s.Try(args...); result.Code == 0 || !strings.Contains(result.Stderr, says) {
			t.Errorf("%q: %+v", args, result)
		}
	}
}
