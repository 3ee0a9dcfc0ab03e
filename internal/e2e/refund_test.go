package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/browser"
	"github.com/fermata/fermata/internal/testkit/mailbox"
	"github.com/fermata/fermata/workflow/access"
)

const formType = "application/x-www-form-urlencoded"

var formLink = regexp.MustCompile(`/f/[a-z2-7]{56}`)

// serveRefund publishes the README's own rule set.
func serveRefund(t *testing.T, flags ...string) *binary.Server {
	readme, err := os.ReadFile(binary.InRepository("README.md"))
	noError(t, err)
	s := binary.Serve(t, binary.Options{Flags: append(flags, "--mcp")})
	s.Run("publish", saveShownRulesets(t, t.TempDir(), string(readme))[0])
	return s
}

func TestAnAgentCannotGrantTheRefundThatItAskedFor(t *testing.T) {
	t.Parallel()
	tab, box := browser.Start(t), mailbox.Start(t, mailbox.Options{})
	s := serveRefund(t, "--smtp", box.URL)
	you := binary.JSON[identity.SavedUser](s, "user", "add", "you@example.com", "--role", "admin")
	token := tokenWith(s, "--ruleset", "refund", "--logs", "read", "--elicit", "--owner", "you@example.com").Secret
	agent, withToken := goAgent(t, s.URL+"/mcp", token), &http.Client{Transport: withBearer(token)}

	var given strings.Builder // all that the agent is told
	call := func(tool string, arguments map[string]any) string {
		result, err := agent.CallTool(t.Context(), &sdk.CallToolParams{Name: tool, Arguments: arguments})
		noError(t, err)
		text, err := json.Marshal(result)
		noError(t, err)
		given.Write(text)
		return string(text)
	}
	run := runOverMCP(t, agent, "refund", map[string]any{"amount": 400})
	link, byID := run.Form.URL, map[string]any{"run_id": run.RunID}
	same(t, strings.Contains(call("get_run", byID), "Open this link and sign in"), true)
	call("read_log", byID)
	call("list_runs", nil)
	call("list_forms", nil)
	call("read_form", map[string]any{"link": link})
	resource, err := agent.ReadResource(t.Context(), &sdk.ReadResourceParams{URI: "fermata://runs/" + run.RunID})
	noError(t, err)
	given.WriteString(resource.Contents[0].Text + s.Run("runs", "show", run.RunID, "--token", token) + s.Run("form", "show", run.RunID, "--token", token))

	refusal := call("submit_form", map[string]any{"link": link, "values": map[string]any{"decision": "grant"}})
	same(t, strings.Contains(refusal, "agents_not_allowed"), true)
	api, grant := s.URL+"/api/v1/forms/"+path.Base(link), `{"values": {"decision": "grant"}}`
	for name, try := range map[string]struct {
		client               *http.Client
		url, mediaType, body string
		status               int
	}{
		"the API":                   {withToken, api, "application/json", grant, 403},
		"the API, with no token":    {http.DefaultClient, api, "application/json", grant, 401},
		"the page":                  {http.DefaultClient, link, formType, "decision=grant", 401},
		"the page, with the token":  {withToken, link, formType, "decision=grant", 401},
		"a hand-over":               {http.DefaultClient, link + "/hand-over", formType, "to=agent@example.org", 401},
		"a callback":                {withToken, s.URL + "/r/" + path.Base(link), "application/json", `{"decision": "grant"}`, 404},
		"a new link":                {withToken, api + "/revoke", "application/json", "", 403},
		"a reassignment":            {withToken, api + "/reassign", "application/json", `{"assignees": ["agent@example.org"]}`, 403},
		"the token as a password":   {http.DefaultClient, s.URL + "/sign-in", formType, "email=you@example.com&password=" + token, 401},
		"a mail to its own address": {http.DefaultClient, link + "/confirm", formType, "address=agent@example.org", 200},
	} {
		status, body := postTo(try.client, try.url, try.mediaType, try.body)
		if given.WriteString(body); status != try.status {
			t.Errorf("%s gave %d, want %d", name, status, try.status)
		}
	}
	// The owner is only told to sign in, and that is the first mail.
	postTo(http.DefaultClient, link+"/confirm", formType, "address=you@example.com")
	mail := box.Next(t)
	same(t, strings.Join(mail.To, " ")+" "+mail.Link(), "you@example.com "+link)
	for _, found := range formLink.FindAllString(given.String(), -1) {
		same(t, s.URL+found, link)
	}
	same(t, runOverMCP(t, agent, "get_run", byID).Status, runs.Paused)

	tab.Visit(you.PasswordURL)
	tab.Type("[name=password]", staffSecret)
	same(t, tab.Press("button.primary"), http.StatusOK)
	phone := browser.Start(t)
	same(t, signInAt(phone, link, you.Email), http.StatusOK)
	same(t, strings.Contains(phone.Text(), "Refund 400?"), true)
	same(t, phone.Press("button[value=grant]"), http.StatusOK)

	byID["wait_seconds"] = 30
	same(t, outputsOf(t, runOverMCP(t, agent, "get_run", byID)), `completed {"granted":true}`)
	same(t, answeredBy(s, run), "user you@example.com")
	same(t, box.Unread(), 0)
}

func TestATokensOwnerAnswersWithoutAnAccount(t *testing.T) {
	t.Parallel()
	tab, box := browser.Start(t), mailbox.Start(t, mailbox.Options{})
	s := serveRefund(t, "--smtp", box.URL)
	agent := goAgent(t, s.URL+"/mcp", tokenWith(s, "--ruleset", "refund", "--owner", "kim@example.com").Secret)
	run := runOverMCP(t, agent, "refund", map[string]any{"amount": 400})

	same(t, tab.Visit(run.Form.URL), http.StatusUnauthorized)
	tab.Click("summary")
	tab.Type("[name=address]", "kim@example.com")
	same(t, tab.Press("details button"), http.StatusOK)
	tab.Visit(box.Next(t).Link())
	same(t, tab.Press("button.primary"), http.StatusOK)
	same(t, tab.Press("button[value=refuse]"), http.StatusOK)
	same(t, answeredBy(s, run), "user kim@example.com")
}

// answeredBy is the kind and address of whoever first answered in a run.
func answeredBy(s *binary.Server, run runs.Result) string {
	type event struct {
		Type string
		By   access.Actor
	}
	for _, e := range binary.JSON[struct{ Events []event }](s, "runs", "log", run.RunID).Events {
		if e.Type == "form.submitted" {
			return string(e.By.Kind) + " " + e.By.Email
		}
	}
	return ""
}
