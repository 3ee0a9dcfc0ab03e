// Package api serves an engine as JSON over HTTP.
//
// One table of routes both serves the API and generates its OpenAPI document.
// To add a resource, write a file of routes and list it in [Handler]. A route
// only translates: the engine checks every grant.
package api

import (
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/fault"
)

// Handler serves /api/v1/..., /r/{token} and /hooks/{ruleset}. It expects paths
// without the base URL's own path.
func Handler(e *services.All) http.Handler {
	resources := []resource{
		rulesetRoutes(e),
		ruleRoutes(e),
		proposalRoutes(e),
		runRoutes(e),
		formRoutes(e),
		fileRoutes(e),
		projectRoutes(e),
		tokenRoutes(e),
		groupRoutes(e),
		userRoutes(e),
		settingRoutes(e),
		upkeepRoutes(e),
		callbackRoutes(e),
	}
	return serve(e, append(resources, serverRoutes(e, resources)))
}

func serve(e *services.All, resources []resource) http.Handler {
	paths := map[string]methods{}
	for _, resource := range resources {
		for _, route := range resource.routes {
			if route.serve == nil {
				continue
			}
			if paths[route.path] == nil {
				paths[route.path] = methods{}
			}
			paths[route.path][route.method] = &route
		}
	}
	mux := http.NewServeMux()
	for path, methods := range paths {
		mux.Handle(path, methods.handler(e))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, fault.New(fault.NotFound, "there is no such route").WithHint("GET "+v1+"/openapi.json lists the routes."))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// The mux would redirect, and so turn a write to one file into a write to another.
		if p := r.URL.EscapedPath(); p != "/" && path.Clean(p) != strings.TrimSuffix(p, "/") {
			writeProblem(w, fault.New(fault.Malformed, `the path holds ".", ".." or an empty part`))
			return
		}
		mux.ServeHTTP(w, r)
	})
}

// methods holds the routes of one path.
type methods map[string]*route

func (m methods) handler(e *services.All) http.HandlerFunc {
	if get := m[http.MethodGet]; get != nil {
		m[http.MethodHead] = get
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	return func(w http.ResponseWriter, r *http.Request) {
		route := m[r.Method]
		if route == nil {
			w.Header().Set("Allow", allowed)
			writeProblem(w, fault.New(methodNotAllowed, "this route does not take %s", r.Method).WithHint("Use one of "+allowed+"."))
			return
		}
		c := &call{Request: r, w: w, ctx: r.Context(), status: route.status}
		var err error
		if !route.public {
			err = c.admit(e)
		}
		if err == nil {
			err = route.serve(c)
		}
		if err == nil {
			return
		}
		refusal := fault.From(err)
		if refusal.Status() >= http.StatusInternalServerError && refusal.Code != fault.Held && c.ctx.Err() == nil {
			// The route, never the URL: that may hold a link.
			e.Logger().Error("API request failed", "route", route.id, "error", refusal.Message, "cause", refusal.Unwrap())
		}
		writeProblem(w, refusal)
	}
}
