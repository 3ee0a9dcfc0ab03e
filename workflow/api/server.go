package api

import (
	"net/http"
	"slices"
	"sync"

	"github.com/fermata/fermata/internal/services"
)

// serverRoutes serves the OpenAPI document, and describes in it what the
// server's other handlers serve.
func serverRoutes(e *services.All, others []resource) resource {
	var server resource
	document := sync.OnceValue(func() object { return openAPI(e.BaseURL(), append(slices.Clip(others), server)) })
	probe := endpoint{status: http.StatusOK, reply: content{"text/plain": nil}}
	page := endpoint{status: http.StatusOK, reply: content{"text/html": nil}}
	mcp := endpoint{
		status: http.StatusOK, otherStatus: http.StatusAccepted,
		request: content{jsonType: nil}, reply: content{jsonType: nil, "text/event-stream": nil},
	}
	server = resource{"server", []route{{
		method: "GET", path: v1 + "/openapi.json", id: "getOpenAPI", summary: "Read this document", public: true,
		endpoint: gives(func(*call) (object, error) { return document(), nil }),
	}, {
		method: "GET", path: "/healthz", id: "checkHealth", summary: "See whether the process answers", public: true,
		endpoint: probe,
	}, {
		method: "GET", path: "/readyz", id: "checkReadiness", summary: "See whether the server takes work", public: true,
		endpoint: probe,
	}, {
		method: "GET", path: "/metrics", id: "readMetrics", public: true,
		summary:  "Read the metrics in Prometheus's format; with --metrics-token, send that as the bearer token",
		endpoint: probe,
	}, {
		method: "GET", path: "/f/{token}", id: "openFormPage", summary: "Open a form's page for people", public: true,
		endpoint: page,
	}, {
		method: "POST", path: "/f/{token}", id: "submitFormPage",
		summary: "Answer a form from its page; inputs are named after the fields", public: true,
		endpoint: page.taking(content{"application/x-www-form-urlencoded": nil, multipartType: nil}).orAnswering(http.StatusSeeOther),
	}, {
		method: "POST", path: "/mcp", id: "callMCP", summary: "Speak MCP over streamable HTTP, with a connection token",
		endpoint: mcp,
	}, {
		method: "POST", path: "/mcp/group/{name}", id: "callMCPGroup", summary: "Speak MCP, narrowed to a tool group",
		endpoint: mcp,
	}}}
	return server
}
