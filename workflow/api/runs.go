package api

import (
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
)

type (
	startRequest struct {
		Inputs map[string]any `json:"inputs"`
	}
	logEntry struct {
		Level   string `json:"level" jsonschema:"debug, info (the default), warn or error."`
		Message string `json:"message"`
	}
)

func runRoutes(e *services.All) resource {
	const one = v1 + "/runs/{id}"
	return resource{"runs", []route{{
		method: "POST", path: v1 + "/rulesets/{name}/runs", id: "startRun", summary: "Start a run and wait for it to pause or end",
		parameters: []parameter{
			query("wait", "boolean", "With false, answer 202 at once."),
			{"header", "Idempotency-Key", "string", "A repeat with the same key returns the first run."},
		},
		endpoint: exchanges(func(c *call, r startRequest) (runs.Result, error) {
			start := runs.StartRequest{Ruleset: c.PathValue("name"), Inputs: r.Inputs, IdempotencyKey: c.Header.Get("Idempotency-Key")}
			switch strings.ToLower(c.query("wait")) {
			case "", "true", "1":
			case "false", "0":
				start.NoWait, c.status = true, http.StatusAccepted
			default:
				return runs.Result{}, badParameter("wait", "true or false")
			}
			return e.Runs.Start(c.ctx, c.by, start)
		}).orAnswering(http.StatusAccepted),
	}, {
		method: "GET", path: v1 + "/runs", id: "listRuns", summary: "List runs, newest first",
		parameters: paging(query("ruleset", "string", "Only runs of this rule set."),
			query("status", "string", "Only runs with this status.")),
		endpoint: paged(func(c *call, page journal.Page) (runs.RunPage, error) {
			status := runs.Status(strings.ToLower(c.query("status")))
			return e.Runs.List(c.ctx, c.by, runs.RunFilter{Ruleset: c.query("ruleset"), Status: status, Page: page})
		}),
	}, {
		method: "GET", path: one, id: "getRun", summary: "Read a run's result",
		parameters: []parameter{query("wait", "number", "Seconds, up to 50, to wait for the run to end or reach a new pause.")},
		endpoint: gives(func(c *call) (runs.Result, error) {
			wait, err := c.waitTime()
			if err != nil {
				return runs.Result{}, err
			}
			return e.Runs.Run(c.ctx, c.by, c.PathValue("id"), wait)
		}),
	}, {
		method: "GET", path: one + "/detail", id: "getRunDetail", summary: "Read a run with its starter, context and files",
		endpoint: gives(func(c *call) (runs.RunDetail, error) { return e.Runs.RunDetail(c.ctx, c.by, c.PathValue("id")) }),
	}, {
		method: "GET", path: one + "/events", id: "listEvents", summary: "List a run's events, oldest first",
		parameters: paging(),
		endpoint: paged(func(c *call, page journal.Page) (runs.EventPage, error) {
			return e.Runs.Events(c.ctx, c.by, c.PathValue("id"), page)
		}),
	}, {
		method: "POST", path: one + "/cancel", id: "cancelRun", summary: "Cancel a run",
		endpoint: gives(func(c *call) (runs.Result, error) { return e.Runs.Cancel(c.ctx, c.by, c.PathValue("id")) }),
	}, {
		method: "POST", path: one + "/retry", id: "retryRun", summary: "Resume a failed run at the action that failed",
		endpoint: gives(func(c *call) (runs.Result, error) { return e.Runs.Retry(c.ctx, c.by, c.PathValue("id")) }),
	}, {
		method: "POST", path: one + "/log", id: "addLogEntry", summary: "Write to a run's log",
		endpoint: takes(func(c *call, entry logEntry) error {
			return e.Runs.AddLogEntry(c.ctx, c.by, c.PathValue("id"), entry.Level, entry.Message)
		}),
	}}}
}

func (c *call) waitTime() (time.Duration, error) {
	text := c.query("wait")
	if text == "" {
		return 0, nil
	}
	if seconds, err := strconv.ParseFloat(strings.TrimSuffix(text, "s"), 64); err == nil && seconds >= 0 {
		// The engine shortens a long wait; this bound only keeps it from overflowing.
		return time.Duration(min(seconds, time.Hour.Seconds()) * float64(time.Second)), nil
	}
	return 0, badParameter("wait", "a number of seconds")
}
