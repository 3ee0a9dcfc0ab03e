package api

import (
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
)

func userRoutes(e *services.All) resource {
	return resource{"users", []route{{
		method: "GET", path: v1 + "/users", id: "listUsers", summary: "List users",
		parameters: paging(),
		endpoint: paged(func(c *call, page journal.Page) (identity.UserPage, error) {
			return e.Identity.Users(c.ctx, c.by, page)
		}),
	}, {
		method: "PUT", path: v1 + "/users/{email}", id: "saveUser",
		summary: "Create or change a user; without a password, the reply has a link that sets one",
		endpoint: exchanges(func(c *call, r identity.UserRequest) (identity.SavedUser, error) {
			return e.Identity.SaveUser(c.ctx, c.by, c.PathValue("email"), r)
		}),
	}, {
		method: "DELETE", path: v1 + "/users/{email}", id: "removeUser", summary: "Remove a user, and end their sessions",
		endpoint: does(func(c *call) error { return e.Identity.RemoveUser(c.ctx, c.by, c.PathValue("email")) }),
	}}}
}
