package ui_test

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/internal/testkit/mailbox"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

const password = "correct horse"

func openAt(t *testing.T, baseURL string, actions ...effect.Action) site {
	e := must(services.Open(t.Context(), services.Config{
		Dir: t.TempDir(), BaseURL: baseURL, Actions: actions, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}))
	t.Cleanup(func() { e.Close() })
	must(e.Catalog.Publish(t.Context(), access.Operator(), must(ruleset.ReadFiles("testdata/release.yaml"))...))
	return site{t: t, engine: e}
}

// serveWithSignIn serves on loopback under a path, with real cookies and a mail server.
func serveWithSignIn(t *testing.T, host string, options ui.Options) (site, *mailbox.Mailbox) {
	server, mail := httptest.NewUnstartedServer(nil), mailbox.Start(t, mailbox.Options{})
	base := "http://" + strings.Replace(server.Listener.Addr().String(), "127.0.0.1", host, 1) + "/flows"
	s := openAt(t, base, effect.Email(must(effect.NewMailer(mail.URL, "fermata@example.com"))))
	server.Config.Handler = http.StripPrefix("/flows", ui.Handler(s.engine, options))
	server.Start()
	t.Cleanup(server.Close)
	return s, mail
}

func (s site) addUser(email string, request identity.UserRequest) identity.SavedUser {
	return must(s.engine.Identity.SaveUser(s.t.Context(), access.Operator(), email, request))
}

func enter(tab *browser.Tab, email, password string) int {
	tab.Type(named("email"), email)
	tab.Type(named("password"), password)
	return tab.Press(submit)
}

func TestSignInStaysOnTheSite(t *testing.T) {
	t.Parallel()
	s := openAt(t, "https://example.com/flows")
	s.addUser("kim@example.com", identity.UserRequest{Password: password})
	handler := ui.Handler(s.engine, ui.Options{})
	signIn := func(next, password string, cookies ...*http.Cookie) *httptest.ResponseRecorder {
		w, body := httptest.NewRecorder(), url.Values{"email": {"kim@example.com"}, "password": {password}}.Encode()
		r := httptest.NewRequest(http.MethodPost, "/sign-in?next="+url.QueryEscape(next), strings.NewReader(body))
		for _, cookie := range cookies {
			r.AddCookie(cookie)
		}
		handler.ServeHTTP(w, r)
		return w
	}
	for next, want := range map[string]string{
		"": "/", "/f/a?b=https://c//d": "/f/a?b=https://c//d", "/flows/f/a": "/f/a", "https://example.org/a": "/", "//example.org": "/",
		"///example.org": "/", `/\example.org`: "/", "/\t/example.org": "/", "/../a": "/", "/%2e%2e/a": "/", "/flows//example.org": "/",
	} {
		wantEqual(t, signIn(next, password).Header().Get("Location"), "/flows"+want)
	}
	wantText(t, signIn("", password).Header().Get("Set-Cookie"), "Path=/flows/;", "HttpOnly", "Secure", "SameSite=Lax")

	known := signIn("", password).Result().Cookies()[1]
	wantEqual(t, known.Path, "/flows/sign-in")
	for range 10 {
		wantEqual(t, signIn("", "wrong").Code, 401)
	}
	limited := signIn("", password)
	wantEqual(t, limited.Code, 429)
	if limited.Header().Get("Retry-After") == "" {
		t.Error("the refusal has no Retry-After")
	}
	wantEqual(t, limited.Header().Get("Set-Cookie"), "")
	wantText(t, limited.Body.String(), "password link")
	wantEqual(t, signIn("", password, known).Code, 303)
}

// Here a browser sends no Sec-Fetch-Site, as on any site without TLS.
func TestSigningInOverPlainHTTP(t *testing.T) {
	t.Parallel()
	s, mail := serveWithSignIn(t, browser.PlainHost, ui.Options{})
	tab := chromium.NewTab(t)
	r := s.start("release", nil)
	s.start("release", nil)

	setUp := must(s.engine.Identity.SetUpLink(t.Context()))
	tab.Visit(setUp)
	wantEqual(t, evaluate[bool](tab, "isSecureContext"), false)
	wantEqual(t, enter(tab, "root@example.com", "short"), 422)
	look(t, tab, "set-up")
	wantEqual(t, enter(tab, "", password), 200)
	wantText(t, tab.Text(), "root@example.com", "Overview")
	wantEqual(t, tab.Visit(setUp), 410)
	look(t, tab, "link-used")
	wantEqual(t, tab.Visit(r.link), 403)
	look(t, tab, "someone-else")

	tab.Visit(s.addUser("kim@example.com", identity.UserRequest{}).PasswordURL)
	look(t, tab, "password")
	tab.Type(named("password"), password)
	tab.Press(submit)
	wantText(t, tab.Text(), "kim@example.com", "Release 4.2")
	tab.Press(".inbox a")
	wantEqual(t, tab.Press(".account button"), 401)
	wantEqual(t, enter(tab, "Kim@example.com", "wrong"), 401)
	look(t, tab, "wrong-password")
	wantEqual(t, enter(tab, "", password), 200)
	wantEqual(t, evaluate[string](tab, "location.href"), r.link)

	// Another port is the same site to a cookie, and this page hides its origin.
	neighbour := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Referrer-Policy", "no-referrer")
		must(w.Write([]byte(`<html><form method=post action="` + r.link + `"><button name=decision value=approve>`)))
	}))
	defer neighbour.Close()
	tab.Visit(strings.Replace(neighbour.URL, "127.0.0.1", browser.PlainHost, 1))
	wantEqual(t, tab.Press("button"), 403)
	tab.Visit(r.link)
	wantEqual(t, tab.Press("[value=approve]"), 200)
	look(t, tab, "thanks-signed-in")
	tab.Press("a.button")
	wantEqual(t, evaluate[int](tab, `document.querySelectorAll(".inbox a").length`), 1)
	tab.Press(".whoami button")
	wantText(t, tab.Text(), "Sign in")

	asGuest := func() {
		wantEqual(t, tab.Visit(r.link), 401)
		tab.Click("summary")
		tab.Type(named("address"), "Lee@example.com")
		look(t, tab, "guest")
		wantEqual(t, tab.Press("details button"), 200)
		look(t, tab, "check-mail")
		message := mail.Next(t)
		wantText(t, message.HTML, `href="`+message.Link()+`"`)
		tab.Visit(message.Link()) // as a mail scanner does
		tab.Visit(message.Link())
		look(t, tab, "confirm")
		wantEqual(t, tab.Press(submit), 200)
		wantText(t, tab.Text(), "lee@example.com", "1 of 2 answers")
		wantEqual(t, tab.Visit(message.Link()), 410)
		tab.Press("a.button")
	}
	asGuest()
	tab.Press(".account button")
	asGuest()
	wantEqual(t, tab.Press("[value=approve]"), 200)
	wantEqual(t, r.result().Status, runs.Completed)
	wantEqual(t, tab.Visit(s.start("release", nil).link), 401)
}

func TestAskingForALinkRevealsNoAssignee(t *testing.T) {
	t.Parallel()
	s, mail := serveWithSignIn(t, "127.0.0.1", ui.Options{})
	r := s.start("release", nil)
	stranger, assignee := r.postTo("/confirm", "address=eve@example.com"), r.postTo("/confirm", "address=lee@example.com")
	wantEqual(t, strings.ReplaceAll(stranger.want(200).body, "eve@", "lee@"), assignee.want(200).body)
	wantEqual(t, mail.Next(t).To[0], "lee@example.com")
	r.postTo("/confirm", "address=lee").want(422, "must be an e-mail address")
}
