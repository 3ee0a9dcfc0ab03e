package api

import (
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
)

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

func formRoutes(e *services.All) resource {
	const one = v1 + "/forms/{token}"
	return resource{"forms", []route{{
		method: "GET", path: v1 + "/forms", id: "listForms", summary: "List open forms, soonest deadline first",
		parameters: paging(),
		endpoint:   paged(func(c *call, page journal.Page) (runs.FormPage, error) { return e.Runs.Forms(c.ctx, c.by, page) }),
	}, {
		method: "GET", path: one, id: "readForm", summary: "Read a form; this changes nothing",
		endpoint: gives(func(c *call) (*runs.Form, error) { return e.Runs.Form(c.ctx, c.by, c.PathValue("token")) }),
	}, {
		method: "POST", path: one, id: "submitForm", summary: "Answer a form and wait for the run to pause or end",
		endpoint: exchanges(func(c *call, s runs.Submission) (runs.Result, error) {
			return e.Runs.Submit(c.ctx, c.by, c.PathValue("token"), s)
		}),
	}, {
		method: "POST", path: one + "/extend", id: "extendForm", summary: "Move a form's deadline; a run id may stand for the token",
		endpoint: exchanges(func(c *call, r extendRequest) (runs.OpenForm, error) {
			return e.Runs.Extend(c.ctx, c.by, c.PathValue("token"), r.Until)
		}),
	}, {
		method: "POST", path: one + "/revoke", id: "revokeLink", summary: "Replace a form's link; a run id may stand for the token",
		endpoint: gives(func(c *call) (runs.OpenForm, error) { return e.Runs.RevokeLink(c.ctx, c.by, c.PathValue("token")) }),
	}, {
		method: "POST", path: one + "/hand-over", id: "handOverForm", summary: "Hand a form to another person",
		endpoint: takes(func(c *call, r handOverRequest) error {
			return e.Runs.HandOver(c.ctx, c.by, c.PathValue("token"), r.To)
		}),
	}, {
		method: "POST", path: one + "/take-back", id: "takeBackForm", summary: "Take back a form that you handed over",
		endpoint: does(func(c *call) error { return e.Runs.TakeBack(c.ctx, c.by, c.PathValue("token")) }),
	}, {
		method: "POST", path: one + "/reassign", id: "reassignForm",
		summary: "Replace a form's assignees; a run id may stand for the token",
		endpoint: exchanges(func(c *call, r reassignRequest) (runs.ReassignedForm, error) {
			return e.Runs.Reassign(c.ctx, c.by, c.PathValue("token"), r.Assignees)
		}),
	}}}
}
