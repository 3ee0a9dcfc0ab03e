package api

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/fault"
)

const linesType = "application/x-ndjson"

type (
	proposalRequest struct {
		Files      []catalog.SourceFile `json:"files"`
		Rationale  string               `json:"rationale"`
		SourceRefs []string             `json:"source_refs"`
	}
	rejection struct {
		Reason string `json:"reason" jsonschema:"Shown to the proposal's author."`
	}
	savedTest struct {
		Test string `json:"test" jsonschema:"One item of the rule set's tests, in YAML."`
	}
)

func proposalRoutes(e *services.All) resource {
	const all, one = v1 + "/proposals", v1 + "/proposals/{id}"
	return resource{"proposals", []route{{
		method: "POST", path: all, id: "propose", summary: "Store a draft with its checks, diff and replay report",
		endpoint: exchanges(func(c *call, r proposalRequest) (review.Proposal, error) {
			return e.Review.Propose(c.ctx, c.by,
				review.ProposalRequest{Files: filesOf(r.Files), Rationale: r.Rationale, SourceRefs: r.SourceRefs})
		}),
	}, {
		method: "GET", path: all, id: "listProposals", summary: "List proposals, newest first",
		parameters: paging(query("status", "string", "pending, invalid, accepted or rejected.")),
		endpoint: paged(func(c *call, page journal.Page) (review.ProposalPage, error) {
			return e.Review.Proposals(c.ctx, c.by, catalog.ProposalStatus(strings.ToLower(c.query("status"))), page)
		}),
	}, {
		method: "GET", path: one, id: "getProposal", summary: "Read a proposal",
		endpoint: gives(func(c *call) (review.Proposal, error) { return e.Review.Proposal(c.ctx, c.by, c.PathValue("id")) }),
	}, {
		method: "POST", path: one + "/accept", id: "acceptProposal", summary: "Publish a pending proposal",
		endpoint: gives(func(c *call) (review.ProposalSummary, error) {
			return e.Review.AcceptProposal(c.ctx, c.by, c.PathValue("id"))
		}),
	}, {
		method: "POST", path: one + "/reject", id: "rejectProposal", summary: "Close a proposal",
		endpoint: exchanges(func(c *call, r rejection) (review.ProposalSummary, error) {
			return e.Review.RejectProposal(c.ctx, c.by, c.PathValue("id"), r.Reason)
		}),
	}, {
		method: "POST", path: v1 + "/replay", id: "replay", summary: "Re-evaluate stored runs against a draft; as NDJSON, with progress",
		endpoint: endpoint{
			status: http.StatusOK, request: sourcesContent,
			reply: content{jsonType: reflect.TypeFor[review.ReplayReport](), linesType: nil},
			serve: func(c *call) error { return c.replay(e) },
		},
	}, {
		method: "GET", path: v1 + "/runs/{id}/test", id: "getRunAsTest", summary: "Write a run as a golden test",
		parameters: []parameter{query("name", "string", "The test's name.")},
		endpoint: gives(func(c *call) (savedTest, error) {
			test, err := e.Runs.RunAsTest(c.ctx, c.by, c.PathValue("id"), c.query("name"))
			return savedTest{test}, err
		}),
	}}}
}

// replay gives a caller that accepts NDJSON lines of progress, and then one with the report or the error.
func (c *call) replay(e *services.All) error {
	files, err := c.readSources()
	if err != nil {
		return err
	}
	if !strings.Contains(c.Header.Get("Accept"), linesType) {
		report, err := e.Review.Replay(c.ctx, c.by, files, nil)
		if err == nil {
			writeJSON(c.w, c.status, jsonType, report)
		}
		return err
	}
	begun := false
	send := func(line object) {
		begun = true
		c.w.Header().Set("Content-Type", linesType)
		_ = json.NewEncoder(c.w).Encode(line) // both fail only if the caller has left
		_ = http.NewResponseController(c.w).Flush()
	}
	due := rate.Sometimes{Interval: 100 * time.Millisecond}
	report, err := e.Review.Replay(c.ctx, c.by, files, func(_ string, done, total int64) {
		due.Do(func() { send(object{"done": done, "total": total}) })
	})
	switch {
	case err == nil:
		send(object{"report": report})
	case begun:
		send(object{"error": fault.From(err)})
	default:
		return err
	}
	return nil
}
