package settings

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/connect"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (s *Pages) servesMCP(ctx context.Context) (bool, error) {
	on, err := s.Identity.MCPEnabled(ctx)
	return on || s.MCPForced, err
}

func (s *Pages) showMCP(w http.ResponseWriter, r *http.Request, who access.Principal) {
	on, err := s.servesMCP(r.Context())
	page, unlisted := s.Identity.Tokens(r.Context(), who, console.CursorPage(r))
	slices.SortFunc(page.Tokens, func(a, b identity.Token) int { return b.CreatedAt.Compare(a.CreatedAt) })
	s.Present(w, r, cmp.Or(err, unlisted), mcpPage(on, s.MCPForced, s.BaseURL+"/mcp", page))
}

func (s *Pages) switchMCP(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	on, message := inputs.Get("on") == "true", "MCP is off."
	if on {
		message = "MCP is on."
	}
	s.Conclude(w, r, s.Identity.SetMCPEnabled(r.Context(), who, on), "/settings/mcp", message)
}

func tokenStatus(t identity.Token) string {
	switch {
	case !t.RevokedAt.IsZero():
		return "revoked"
	case !t.ExpiresAt.IsZero() && t.ExpiresAt.Before(time.Now()):
		return "expired"
	case t.Held:
		return "held"
	}
	return "active"
}

func tokenReach(t identity.Token) string {
	if t.AllRulesets {
		return "All rule sets"
	}
	return cmp.Or(strings.Join(t.Rulesets, ", "), "No rule set")
}

func (s *Pages) revokeToken(w http.ResponseWriter, r *http.Request, who access.Principal) {
	t, err := s.Identity.RevokeToken(r.Context(), who, r.PathValue("id"))
	s.Conclude(w, r, err, "/settings/mcp", "Revoked “"+t.Name+"”.")
}

const relayLinksRisk = "For a backend that sends them on, never for an agent: with such a link it can answer in a person’s place."

// linksSwitch is the question that turns a token's relaying of links on or off.
func linksSwitch(t identity.Token) console.Confirmation {
	c := console.Confirmation{
		ID: "links-" + t.ID, Path: "/settings/mcp/tokens/" + t.ID + "/links", Label: "Relay links",
		Question: "Give “" + t.Name + "” links that need no sign-in?", Consequence: relayLinksRisk,
	}
	if t.RelayLinks {
		c.Label, c.Question = "Stop relaying", "Give “"+t.Name+"” only links that ask for a sign-in?"
		c.Consequence = "The links that it already has keep working, until you revoke them."
	}
	return c
}

func (s *Pages) switchLinks(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	on, links := inputs.Get("on") == "true", "links that ask for a sign-in"
	if on {
		links = "links that need no sign-in"
	}
	t, err := s.Identity.UpdateToken(r.Context(), who, r.PathValue("id"), identity.TokenUpdate{RelayLinks: &on})
	s.Conclude(w, r, err, "/settings/mcp", "“"+t.Name+"” now gets "+links+".")
}

func (s *Pages) askToken(w http.ResponseWriter, r *http.Request, who access.Principal) {
	s.showTokenForm(w, r, who, entryForm{inputs: defaultGrant("")})
}

func (s *Pages) showTokenForm(w http.ResponseWriter, r *http.Request, who access.Principal, f entryForm) {
	published, err := s.Catalog.Rulesets(r.Context(), who, "")
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	grant := newGrantView(published, f.inputs, f.wrong)
	grant.tools = append(grant.tools, f.fill(web.Control{
		Widget: web.CheckboxWidget, Name: "in_url", Label: "Let the token stand in the URL",
		Note: "For clients that cannot send a header. Proxies may log it.",
	}), f.fill(web.Control{
		Widget: web.CheckboxWidget, Name: "relay_links", Label: "Give it links that need no sign-in", Note: relayLinksRisk,
	}))
	s.Render(w, r, f.status(), tokenFormPage(grant, s.preview(r.Context(), who, f.inputs, "")))
}

func (s *Pages) createToken(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	if inputs.Has("preview") {
		s.showTokenForm(w, r, who, entryForm{inputs: inputs})
		return
	}
	request, wrong := readGrant(inputs)
	request.InURL, request.RelayLinks = inputs.Get("in_url") == "true", inputs.Get("relay_links") == "true"
	if _, err := s.Identity.CheckToken(r.Context(), who, request); err != nil {
		maps.Copy(wrong, fault.From(err).Fields)
	}
	if len(wrong) > 0 {
		s.showTokenForm(w, r, who, entryForm{inputs, wrong})
		return
	}
	on, err := s.servesMCP(r.Context())
	var token identity.NewToken
	if err == nil {
		token, err = s.Identity.CreateToken(r.Context(), who, request)
	}
	s.Present(w, r, err, newTokenPage(token, s.previewOf(agentWith(token.Token)), connect.New(s.BaseURL, token), on))
}

func (s *Pages) listGroups(w http.ResponseWriter, r *http.Request, who access.Principal) {
	s.showGroups(w, r, who, entryForm{})
}

func (s *Pages) showGroups(w http.ResponseWriter, r *http.Request, who access.Principal, f entryForm) {
	page, err := s.Identity.Groups(r.Context(), who, console.CursorPage(r))
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	s.Render(w, r, f.status(), groupsPage(page, s.BaseURL+"/mcp/group/", f))
}

func (s *Pages) saveGroup(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	g, err := s.Identity.SaveGroup(r.Context(), who, identity.Group{
		Name: strings.TrimSpace(inputs.Get("name")), Tools: access.Selector(inputs.Get("tools")),
	})
	if f, refused := refusedEntry(inputs, err); refused {
		s.showGroups(w, r, who, f)
		return
	}
	s.Conclude(w, r, err, "/settings/groups", "Saved the group "+g.Name+".")
}

func (s *Pages) deleteGroup(w http.ResponseWriter, r *http.Request, who access.Principal) {
	name := r.PathValue("name")
	s.Conclude(w, r, s.Identity.DeleteGroup(r.Context(), who, name), "/settings/groups", "Deleted the group "+name+".")
}
