package api

import "github.com/fermata/fermata/workflow"

func tokenRoutes(e *workflow.Engine) resource {
	return resource{"tokens", []route{{
		method: "POST", path: v1 + "/tokens", id: "createToken", summary: "Create a connection token; only this reply holds its secret",
		endpoint: exchanges(func(c *call, r workflow.TokenRequest) (workflow.NewToken, error) {
			return e.CreateToken(c.ctx, c.by, r)
		}),
	}, {
		method: "GET", path: v1 + "/tokens", id: "listTokens", summary: "List connection tokens",
		parameters: paging(),
		endpoint:   paged(func(c *call, page workflow.Page) (workflow.TokenPage, error) { return e.Tokens(c.ctx, c.by, page) }),
	}, {
		method: "PATCH", path: v1 + "/tokens/{id}", id: "updateToken", summary: "Change whether a connection token gets bearer links",
		endpoint: exchanges(func(c *call, u workflow.TokenUpdate) (workflow.Token, error) {
			return e.UpdateToken(c.ctx, c.by, c.PathValue("id"), u)
		}),
	}, {
		method: "DELETE", path: v1 + "/tokens/{id}", id: "revokeToken", summary: "Revoke a connection token",
		endpoint: gives(func(c *call) (workflow.Token, error) { return e.RevokeToken(c.ctx, c.by, c.PathValue("id")) }),
	}}}
}
