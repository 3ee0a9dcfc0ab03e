// Package ui serves the pages for people. They work without JavaScript, load nothing from other
// hosts, and reach data only through the engine's services.
//
// It only puts together the packages under ui/internal. Each of those has a Pages, which names the
// services that it needs and adds its routes.
package ui

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/ui/internal/console/rulesets"
	"github.com/fermata/fermata/ui/internal/console/settings"
	"github.com/fermata/fermata/ui/internal/formpage"
	"github.com/fermata/fermata/ui/internal/signin"
	"github.com/fermata/fermata/ui/internal/web"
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

// OIDC names an OpenID Connect provider that people may sign in through.
// Its redirect URI is the base URL and /sign-in/oidc/callback.
type OIDC struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
}

// Handler serves forms, sign-in and the console, and a "not found" page for every other path. It expects
// paths without the base URL's own path, and puts that path in every link that it writes.
func Handler(e *services.All, o Options) http.Handler {
	if o.OIDC.Issuer != "" || o.Principal != nil {
		e.Identity.ExpectSignOn()
	}
	base := web.New(e.BaseURL(), e.Logger())
	signIn := &signin.Pages{Site: base, Identity: e.Identity, External: o.Principal, OIDC: signin.OIDC(o.OIDC)}
	framed := &console.Site{Site: base, SignIn: signIn}
	mux := http.NewServeMux()
	base.AssetRoutes(mux)
	for _, pages := range []interface{ Routes(*http.ServeMux) }{
		signIn,
		&formpage.Pages{Site: base, SignIn: signIn, Runs: e.Runs, Identity: e.Identity},
		&console.Pages{Site: framed, Runs: e.Runs, Catalog: e.Catalog, Projects: e.Projects, Console: e.Console, RelayLag: o.RelayLag},
		&rulesets.Pages{Site: framed, Runs: e.Runs, Catalog: e.Catalog, Files: e.Files, Review: e.Review, DescribeMCP: o.DescribeMCP},
		&settings.Pages{
			Site: framed, Identity: e.Identity, Catalog: e.Catalog, Files: e.Files, Console: e.Console,
			ReadAuthorization: o.ReadAuthorization, MCPForced: o.MCPForced,
		},
	} {
		pages.Routes(mux)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		page := web.OutcomePage(web.NoSuchPage)
		if signIn.Principal(r).Kind == access.KindUser {
			page = web.OnwardPage(web.NoSuchPage, "/", "Go to the console")
		}
		base.Render(w, r, http.StatusNotFound, page)
	})
	return base.Protect(mux)
}
