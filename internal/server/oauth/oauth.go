// Package oauth is the OAuth 2.1 authorization server through which an MCP client gets a connection token.
//
// It keeps nothing: a registration lives in its signed client id, and an authorization is a token
// in the engine. Every client is public, and proves itself with PKCE. The authorization endpoint,
// /oauth/authorize, is a page of package ui, which asks [Reader.Read] what a request means.
package oauth

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/fermata/fermata/internal/services"
)

const maxBodyBytes = 16 << 10

type server struct{ engine *services.All }

// Handler serves discovery under /.well-known/, and /oauth/register, /oauth/token and /oauth/revoke.
// It expects paths without the base URL's own path in front.
func Handler(e *services.All) http.Handler {
	s := server{e}
	mux := http.NewServeMux()
	s.discoveryRoutes(mux)
	mux.HandleFunc("POST /oauth/register", s.register)
	mux.HandleFunc("POST /oauth/token", s.token)
	mux.HandleFunc("POST /oauth/revoke", s.revoke)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// No endpoint here reads a cookie, so any page may call them.
		w.Header().Set("Access-Control-Allow-Origin", "*")
		w.Header().Set("Cache-Control", "no-store")
		if r.Method == http.MethodOptions {
			w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
			w.Header().Set("Access-Control-Allow-Headers", "Authorization, Content-Type, Mcp-Protocol-Version")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBodyBytes)
		mux.ServeHTTP(w, r)
	})
}

type object = map[string]any

func answer(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}

func refuse(w http.ResponseWriter, code, description string) {
	answer(w, http.StatusBadRequest, object{"error": code, "error_description": description})
}

// repeated names a parameter that is given twice, which OAuth forbids.
func repeated(params url.Values) string {
	for name, values := range params {
		if len(values) > 1 {
			return strings.ToValidUTF8(name[:min(len(name), 40)], "")
		}
	}
	return ""
}
