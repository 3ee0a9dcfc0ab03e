package ui_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/server/oauth"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

func TestConsentInABrowser(t *testing.T) {
	t.Parallel()
	e := testkit.Serve(t, func(e *services.All) http.Handler {
		admin := func(*http.Request) access.Principal { return access.User("admin@example.com", access.AdminRole) }
		return ui.Handler(e, ui.Options{Principal: admin, ReadAuthorization: oauth.NewReader(e, nil).Read})
	})
	// Like a hosted client, this one sends the browser on to another origin.
	home := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, "told ", r.URL.Query().Get("error"))
	}))
	defer home.Close()
	client := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, home.URL+"?"+r.URL.RawQuery, http.StatusFound)
	}))
	defer client.Close()
	registered := httptest.NewRecorder()
	oauth.Handler(e).ServeHTTP(registered, httptest.NewRequest(http.MethodPost, "/oauth/register",
		strings.NewReader(`{"client_name": "Code Editor", "redirect_uris": ["`+client.URL+`/callback"]}`)))
	address := e.BaseURL() + "/oauth/authorize?" + url.Values{
		"client_id": {strings.Split(registered.Body.String(), `"`)[3]}, "response_type": {"code"},
		"code_challenge_method": {"S256"}, "code_challenge": {strings.Repeat("a", 43)},
	}.Encode()

	tab := chromium.NewTab(t)
	tab.Visit(address)
	wantText(t, tab.Text(), "It reaches no rule set and no data")
	tab.Click("[name=rulesets][value=expense_approval]")
	browser.Run(tab, chromedp.WaitVisible(chromedp.CSS(".abilities")))
	wantText(t, tab.Text(), "Start expense_approval", "Answer the forms that allow agents, in anyone’s runs of expense_approval",
		"list_forms", "submit_form")
	look(t, tab, "consent")
	tab.Click("[name=rulesets][value=expense_approval]")
	tab.Type(named("owner"), "nobody")
	tab.Press("[value=allow]")
	wantText(t, tab.Text(), "Rule sets: choose at least one", "Owner: must be an e-mail address")
	look(t, tab, "consent-errors")
	tab.Press("[value=deny]")
	wantText(t, tab.Text(), "told access_denied")

	// With no script the list follows a button. A group narrows it.
	must(e.Identity.SaveGroup(t.Context(), access.Operator(), identity.Group{Name: "starts", Tools: "rulesets"}))
	inputs := strings.NewReader("preview=&rulesets=expense_approval&tools=*")
	narrowed := site{t: t, engine: e}.send(http.MethodPost, address+"&resource="+e.BaseURL()+"/mcp/group/starts", inputs,
		"Content-Type", "application/x-www-form-urlencoded")
	narrowed.want(200, "Start expense_approval", "It gets 1 tool").lacks("Answer the forms", "submit_form")

	tab.Visit(address + "&resource=" + e.BaseURL() + "/mcp/group/typo")
	look(t, tab, "consent-refused")
	tab.Press("a.button")
	wantText(t, tab.Text(), "told invalid_target")
}
