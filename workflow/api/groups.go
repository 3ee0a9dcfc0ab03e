package api

import (
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
)

type groupRequest struct {
	Tools access.Selector `json:"tools" jsonschema:"A selector, such as forms,get_run."`
}

func groupRoutes(e *services.All) resource {
	return resource{"groups", []route{{
		method: "GET", path: v1 + "/groups", id: "listGroups", summary: "List tool groups",
		parameters: paging(),
		endpoint: paged(func(c *call, page journal.Page) (identity.GroupPage, error) {
			return e.Identity.Groups(c.ctx, c.by, page)
		}),
	}, {
		method: "PUT", path: v1 + "/groups/{name}", id: "saveGroup", summary: "Create or replace a tool group",
		endpoint: exchanges(func(c *call, r groupRequest) (identity.Group, error) {
			return e.Identity.SaveGroup(c.ctx, c.by, identity.Group{Name: c.PathValue("name"), Tools: r.Tools})
		}),
	}, {
		method: "DELETE", path: v1 + "/groups/{name}", id: "deleteGroup", summary: "Delete a tool group",
		endpoint: does(func(c *call) error { return e.Identity.DeleteGroup(c.ctx, c.by, c.PathValue("name")) }),
	}}}
}
