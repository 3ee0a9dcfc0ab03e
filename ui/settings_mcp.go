package ui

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
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const newTokenPath = "/settings/mcp/tokens/new"

func (s *site) servesMCP(ctx context.Context) (bool, error) {
	on, err := s.engine.Identity.MCPEnabled(ctx)
	return on || s.options.MCPForced, err
}

func (s *site) showMCP(w http.ResponseWriter, r *http.Request, who access.Principal) {
	on, err := s.servesMCP(r.Context())
	page, unlisted := s.engine.Identity.Tokens(r.Context(), who, cursorPage(r))
	slices.SortFunc(page.Tokens, func(a, b identity.Token) int { return b.CreatedAt.Compare(a.CreatedAt) })
	s.present(w, r, cmp.Or(err, unlisted), mcpPage(on, s.options.MCPForced, s.engine.BaseURL()+"/mcp", page))
}

func (s *site) switchMCP(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	on, message := inputs.Get("on") == "true", "MCP is off."
	if on {
		message = "MCP is on."
	}
	s.conclude(w, r, s.engine.Identity.SetMCPEnabled(r.Context(), who, on), "/settings/mcp", message)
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

func (s *site) revokeToken(w http.ResponseWriter, r *http.Request, who access.Principal) {
	t, err := s.engine.Identity.RevokeToken(r.Context(), who, r.PathValue("id"))
	s.conclude(w, r, err, "/settings/mcp", "Revoked “"+t.Name+"”.")
}

const relayLinksRisk = "For a backend that sends them on, never for an agent: with such a link it can answer in a person’s place."

// linksSwitch is the question that turns a token's relaying of links on or off.
func linksSwitch(t identity.Token) confirmation {
	c := confirmation{
		id: "links-" + t.ID, path: "/settings/mcp/tokens/" + t.ID + "/links", label: "Relay links",
		question: "Give “" + t.Name + "” links that need no sign-in?", consequence: relayLinksRisk,
	}
	if t.RelayLinks {
		c.label, c.question = "Stop relaying", "Give “"+t.Name+"” only links that ask for a sign-in?"
		c.consequence = "The links that it already has keep working, until you revoke them."
	}
	return c
}

func (s *site) switchLinks(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	on, links := inputs.Get("on") == "true", "links that ask for a sign-in"
	if on {
		links = "links that need no sign-in"
	}
	t, err := s.engine.Identity.UpdateToken(r.Context(), who, r.PathValue("id"), identity.TokenUpdate{RelayLinks: &on})
	s.conclude(w, r, err, "/settings/mcp", "“"+t.Name+"” now gets "+links+".")
}

func (s *site) askToken(w http.ResponseWriter, r *http.Request, who access.Principal) {
	s.showTokenForm(w, r, who, entryForm{inputs: defaultGrant("")})
}

func (s *site) showTokenForm(w http.ResponseWriter, r *http.Request, who access.Principal, f entryForm) {
	published, err := s.engine.Catalog.Rulesets(r.Context(), who, "")
	if err != nil {
		s.fail(w, r, err)
		return
	}
	grant := newGrantView(published, f.inputs, f.wrong)
	grant.tools = append(grant.tools, f.fill(control{
		widget: checkboxWidget, name: "in_url", label: "Let the token stand in the URL", note: "For clients that cannot send a header. Proxies may log it.",
	}), f.fill(control{
		widget: checkboxWidget, name: "relay_links", label: "Give it links that need no sign-in", note: relayLinksRisk,
	}))
	s.render(w, r, f.status(), tokenFormPage(grant, s.preview(r.Context(), who, f.inputs, "")))
}

func (s *site) createToken(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	if inputs.Has("preview") {
		s.showTokenForm(w, r, who, entryForm{inputs: inputs})
		return
	}
	request, wrong := readGrant(inputs)
	request.InURL, request.RelayLinks = inputs.Get("in_url") == "true", inputs.Get("relay_links") == "true"
	if _, err := s.engine.Identity.CheckToken(r.Context(), who, request); err != nil {
		maps.Copy(wrong, fault.From(err).Fields)
	}
	if len(wrong) > 0 {
		s.showTokenForm(w, r, who, entryForm{inputs, wrong})
		return
	}
	on, err := s.servesMCP(r.Context())
	var token identity.NewToken
	if err == nil {
		token, err = s.engine.Identity.CreateToken(r.Context(), who, request)
	}
	s.present(w, r, err, newTokenPage(token, s.previewOf(agentWith(token.Token)), connect.New(s.engine.BaseURL(), token), on))
}

func (s *site) listGroups(w http.ResponseWriter, r *http.Request, who access.Principal) {
	s.showGroups(w, r, who, entryForm{})
}

func (s *site) showGroups(w http.ResponseWriter, r *http.Request, who access.Principal, f entryForm) {
	page, err := s.engine.Identity.Groups(r.Context(), who, cursorPage(r))
	if err != nil {
		s.fail(w, r, err)
		return
	}
	s.render(w, r, f.status(), groupsPage(page, s.engine.BaseURL()+"/mcp/group/", f))
}

func (s *site) saveGroup(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	g, err := s.engine.Identity.SaveGroup(r.Context(), who, identity.Group{Name: strings.TrimSpace(inputs.Get("name")), Tools: access.Selector(inputs.Get("tools"))})
	if f, refused := refusedEntry(inputs, err); refused {
		s.showGroups(w, r, who, f)
		return
	}
	s.conclude(w, r, err, "/settings/groups", "Saved the group "+g.Name+".")
}

func (s *site) deleteGroup(w http.ResponseWriter, r *http.Request, who access.Principal) {
	name := r.PathValue("name")
	s.conclude(w, r, s.engine.Identity.DeleteGroup(r.Context(), who, name), "/settings/groups", "Deleted the group "+name+".")
}
