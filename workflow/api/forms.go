package api

import "github.com/fermata/fermata/workflow"

type (
	extendRequest struct {
		Until string `json:"until" jsonschema:"A duration to add, such as 48h, or a date."`
	}
	handOverRequest struct {
		To string `json:"to" jsonschema:"The new assignee's e-mail address."`
	}
	reassignRequest struct {
		Assignees []string `json:"assignees" jsonschema:"Who is to answer from now on: e-mail addresses, or role:NAME."`
	}
)

func formRoutes(e *workflow.Engine) resource {
	const one = v1 + "/forms/{token}"
	return resource{"forms", []route{{
		method: "GET", path: v1 + "/forms", id: "listForms", summary: "List open forms, soonest deadline first",
		parameters: paging(),
		endpoint:   paged(func(c *call, page workflow.Page) (workflow.FormPage, error) { return e.Forms(c.ctx, c.by, page) }),
	}, {
		method: "GET", path: one, id: "readForm", summary: "Read a form; this changes nothing",
		endpoint: gives(func(c *call) (*workflow.Form, error) { return e.Form(c.ctx, c.by, c.PathValue("token")) }),
	}, {
		method: "POST", path: one, id: "submitForm", summary: "Answer a form and wait for the run to pause or end",
		endpoint: exchanges(func(c *call, s workflow.Submission) (workflow.Result, error) {
			return e.Submit(c.ctx, c.by, c.PathValue("token"), s)
		}),
	}, {
		method: "POST", path: one + "/extend", id: "extendForm", summary: "Move a form's deadline; a run id may stand for the token",
		endpoint: exchanges(func(c *call, r extendRequest) (workflow.OpenForm, error) {
			return e.Extend(c.ctx, c.by, c.PathValue("token"), r.Until)
		}),
	}, {
		method: "POST", path: one + "/revoke", id: "revokeLink", summary: "Replace a form's link; a run id may stand for the token",
		endpoint: gives(func(c *call) (workflow.OpenForm, error) { return e.RevokeLink(c.ctx, c.by, c.PathValue("token")) }),
	}, {
		method: "POST", path: one + "/hand-over", id: "handOverForm", summary: "Hand a form to another person",
		endpoint: takes(func(c *call, r handOverRequest) error { return e.HandOver(c.ctx, c.by, c.PathValue("token"), r.To) }),
	}, {
		method: "POST", path: one + "/take-back", id: "takeBackForm", summary: "Take back a form that you handed over",
		endpoint: does(func(c *call) error { return e.TakeBack(c.ctx, c.by, c.PathValue("token")) }),
	}, {
		method: "POST", path: one + "/reassign", id: "reassignForm", summary: "Replace a form's assignees; a run id may stand for the token",
		endpoint: exchanges(func(c *call, r reassignRequest) (workflow.ReassignedForm, error) {
			return e.Reassign(c.ctx, c.by, c.PathValue("token"), r.Assignees)
		}),
	}}}
}
