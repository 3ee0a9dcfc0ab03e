// Package ui serves the pages for people. They work without JavaScript, load nothing from other
// hosts, and reach data only through the engine.
//
// A group of pages has a routes method in its own file, wraps each page in layout, and answers
// through render or refuse. Every stylesheet in assets joins the one that all pages load.
package ui

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/a-h/templ"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Options configure the pages. The zero value is ready to use.
type Options struct {
	// Principal says who is at the browser. If it is nil, that is whoever signed in on
	// these pages, or else [access.LinkHolder].
	Principal func(*http.Request) access.Principal
	// OIDC, if it has an issuer, is offered beside passwords.
	OIDC OIDC
	// ReadAuthorization checks the query of an OAuth authorization request. If it is nil, there is no consent page.
	ReadAuthorization func(context.Context, url.Values) (identity.AuthorizationRequest, error)
	// RelayLag counts the commits that NATS lacks. If it is nil, the overview leaves that out.
	RelayLag func(context.Context) (uint64, error)
	// DescribeMCP gives a rule set's tool and prompts as a client sees them. If it is nil, the console leaves them out.
	DescribeMCP func(*ruleset.RuleSet) (tool json.RawMessage, prompts []json.RawMessage)
	// MCPForced says that the server serves MCP whatever the stored switch says.
	MCPForced bool
}

type site struct {
	engine  *services.All
	base    *url.URL
	hasOIDC bool
	options Options
}

// Handler serves forms, sign-in and the console, and a "not found" page for every other path. It expects
// paths without the base URL's own path, and puts that path in every link that it writes.
func Handler(e *services.All, o Options) http.Handler {
	base, _ := url.Parse(e.BaseURL()) // the engine has checked it
	s := &site{engine: e, base: base, options: o}
	mux := http.NewServeMux()
	s.assetRoutes(mux)
	s.formRoutes(mux)
	s.handOverRoutes(mux)
	s.signInRoutes(mux)
	s.passwordRoutes(mux)
	s.setUpRoutes(mux)
	s.guestRoutes(mux)
	s.oidcRoutes(mux, o.OIDC)
	if s.hasOIDC || o.Principal != nil {
		e.Identity.ExpectSignOn()
	}
	s.enterRoutes(mux)
	s.overviewRoutes(mux)
	s.inboxRoutes(mux)
	s.runRoutes(mux)
	s.consentRoutes(mux)
	s.rulesetRoutes(mux)
	s.proposalRoutes(mux)
	s.settingRoutes(mux)
	s.projectRoutes(mux)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		page := outcomePage(noSuchPage)
		if s.principal(r).Kind == access.KindUser {
			page = onwardPage(noSuchPage, "/", "Go to the console")
		}
		s.render(w, r, http.StatusNotFound, page)
	})
	return s.protect(mux)
}

type basePathKey struct{}

func (s *site) render(w http.ResponseWriter, r *http.Request, status int, page templ.Component) {
	ctx := context.WithValue(r.Context(), basePathKey{}, s.base.EscapedPath())
	templ.Handler(page, templ.WithStatus(status)).ServeHTTP(w, r.WithContext(ctx))
}

// href is the address of one of the site's paths, for use inside a page.
func href(ctx context.Context, path string) string {
	base, _ := ctx.Value(basePathKey{}).(string)
	return base + path
}
