package api

import (
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
)

func tokenRoutes(e *services.All) resource {
	return resource{"tokens", []route{{
		method: "POST", path: v1 + "/tokens", id: "createToken", summary: "Create a connection token; only this reply holds its secret",
		endpoint: exchanges(func(c *call, r identity.TokenRequest) (identity.NewToken, error) {
			return e.Identity.CreateToken(c.ctx, c.by, r)
		}),
	}, {
		method: "GET", path: v1 + "/tokens", id: "listTokens", summary: "List connection tokens",
		parameters: paging(),
		endpoint: paged(func(c *call, page journal.Page) (identity.TokenPage, error) {
			return e.Identity.Tokens(c.ctx, c.by, page)
		}),
	}, {
		method: "PATCH", path: v1 + "/tokens/{id}", id: "updateToken", summary: "Change whether a connection token gets bearer links",
		endpoint: exchanges(func(c *call, u identity.TokenUpdate) (identity.Token, error) {
			return e.Identity.UpdateToken(c.ctx, c.by, c.PathValue("id"), u)
		}),
	}, {
		method: "DELETE", path: v1 + "/tokens/{id}", id: "revokeToken", summary: "Revoke a connection token",
		endpoint: gives(func(c *call) (identity.Token, error) { return e.Identity.RevokeToken(c.ctx, c.by, c.PathValue("id")) }),
	}}}
}
