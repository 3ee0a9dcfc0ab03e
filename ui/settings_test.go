package ui_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func TestTheAdministratorsJourney(t *testing.T) {
	t.Parallel()
	for name, journey := range map[string]func(console){
		"rule sets": exploresARuleset, "editor": editsARuleset, "new": writesARuleset, "proposals": reviewsProposals,
		"tokens": connectsAnAgent, "files and users": managesFilesAndUsers,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := console{serveForAdmin(t, ui.Options{}, nightly), chromium.NewTab(t)}
			c.tab.SetScreen(1280, 800, "light")
			journey(c)
		})
	}
}

func connectsAnAgent(c console) {
	t := c.t
	c.visit("/settings/")
	wantText(t, c.tab.Text(), "No client has access", "Off.")
	c.tab.Press("#mcp-switch")
	wantEqual(t, must(c.engine.Identity.MCPEnabled(t.Context())), true)

	c.tab.Press(".setting-header a.primary")
	c.tab.Type(named("name"), markup)
	wantEqual(t, c.tab.Press("#create"), 422)
	c.tab.Click(`[name=rulesets][value=expense_approval]`)
	browser.Run(c.tab, chromedp.WaitVisible(chromedp.Search(`//*[@id="tools"]//code[.="expense_approval"]`)))
	c.inspect("token-form", "choose at least one", "submit_form")
	c.tab.Press("#create")
	c.inspect("token-created", markup, "Add to Cursor", "claude mcp add")
	secret := evaluate[string](c.tab, `document.getElementById("secret").textContent`)
	agent := must(c.engine.Identity.Authenticate(t.Context(), secret))
	wantEqual(t, evaluate[string](c.tab, `[...document.querySelectorAll(".tool-list li")].map(li => li.textContent).join()`),
		strings.Join(c.engine.Catalog.Tools(agent), ","))

	request := identity.AuthorizationRequest{Client: identity.Client{Name: "Desktop client", RedirectURI: "https://client.example/back"}}
	ticket := must(c.engine.Identity.ReviewAuthorization(t.Context(), access.Operator(), request))
	must(c.engine.Identity.Authorize(t.Context(), access.Operator(), request, ticket, identity.TokenRequest{Name: request.Name}))
	c.visit("/settings/mcp")
	c.inspect("mcp", markup, "OAuth", "client.example")
	wantEqual(t, strings.Count(c.tab.Text(), "Never used"), 1)
	c.fetch("/settings/mcp").lacks(secret)
	c.agree("revoke-"+agent.ID, "")
	_, err := c.engine.Identity.Authenticate(t.Context(), secret)
	wantEqual(t, fault.Is(err, fault.Unauthorized), true)

	c.visit("/settings/groups")
	c.tab.Type(named("name"), "approvals")
	c.fill(named("tools"), markup)
	wantEqual(t, c.tab.Press("#save"), 422)
	wantEqual(t, evaluate[string](c.tab, `document.getElementById("entry-tools").value`), markup)
	c.fill(named("tools"), "Forms, runs")
	c.tab.Press("#save")
	c.inspect("groups", "/mcp/group/approvals", "forms,runs")
	c.agree("delete-approvals", "")
	wantText(t, c.tab.Text(), "No groups yet")

	c.visit("/settings/audit")
	c.inspect("audit", "Group deleted", "Token revoked", markup, "Switch set", "Rule set published", "admin@example.com")
}

func managesFilesAndUsers(c console) {
	t := c.t
	const name, content = "<img src=x onerror=alert(1)> & é.html", "<h1>Hi</h1>"
	local := filepath.Join(t.TempDir(), name)
	wantEqual(t, os.WriteFile(local, []byte(content), 0o600), nil)
	c.visit("/settings/files")
	wantText(t, c.tab.Text(), "No files yet")
	c.tab.Type("#folder", "/invoices/2025/")
	browser.Run(c.tab, chromedp.SetUploadFiles(chromedp.CSS("#file"), []string{local}))
	c.tab.Press("#upload")
	c.inspect("files", "invoices/2025/", name, "11 bytes")
	download := c.send(http.MethodGet, evaluate[string](c.tab, `document.querySelector("td a.button").href`), nil).want(200, content)
	wantText(t, download.header.Get("Content-Disposition")+download.header.Get("Content-Type"), "attachment", "application/octet-stream")
	c.agree("delete-0", "")
	wantText(t, c.tab.Text(), "No path starts with")

	must(c.engine.Identity.SaveUser(t.Context(), access.Operator(), "admin@example.com", identity.UserRequest{Roles: []string{"admin"}}))
	c.visit("/settings/users")
	c.fill("#entry-email", markup)
	wantEqual(t, c.tab.Press("#save"), 422)
	wantEqual(t, evaluate[string](c.tab, `document.getElementById("entry-email").value`), markup)
	c.fill("#entry-email", "Kim@Example.com")
	c.tab.Type("#entry-roles", "Finance, legal")
	c.tab.Press("#save")
	c.inspect("users", "Send this link to kim@example.com", "finance")
	c.send(http.MethodGet, evaluate[string](c.tab, `document.getElementById("secret").textContent`), nil).want(200, "kim@example.com")
	c.tab.Press(`button[value="kim@example.com"]`)
	wantText(t, c.tab.Text(), "Send this link to kim@example.com", "legal")
	c.fill("#entry-roles-1", "")
	c.agree("roles-1", "")
	wantEqual(t, strings.Contains(c.tab.Text(), "legal"), false)
	wantEqual(t, c.agree("remove-0", ""), 409)
	wantText(t, c.tab.Text(), "last administrator")
	c.visit("/settings/users")
	c.agree("remove-1", "")
	wantEqual(t, len(must(c.engine.Identity.Users(t.Context(), access.Operator(), journal.Page{})).Users), 1)
}

func TestSettingsSayWhenMCPIsForcedOn(t *testing.T) {
	t.Parallel()
	serveForAdmin(t, ui.Options{MCPForced: true}).fetch("/settings/mcp").want(200, "--mcp", `aria-checked="true"`, " disabled")
}
