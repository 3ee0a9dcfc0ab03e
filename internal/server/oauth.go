package server

import (
	"context"
	"net/http"
	"net/url"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/server/oauth"
	"github.com/fermata/fermata/mcp"
)

func (s *Server) newMCP() *mcp.Handler {
	options := mcp.Options{Version: s.config.Version, ResourceMetadataURL: oauth.ResourceMetadataURL(s.engine)}
	if s.config.Cluster {
		options.ClusterKey = s.sharedSecret("mcp state")
	}
	return mcp.NewHandler(s.engine, options)
}

func (s *Server) mountOAuth(mux *http.ServeMux) {
	endpoints := s.ifMCPIsOn(oauth.Handler(s.engine))
	mux.Handle("/.well-known/", endpoints)
	mux.Handle("/oauth/", endpoints)
	// The consent page is one of the pages at the root, and shares their sign-in.
	pages, _ := mux.Handler(&http.Request{URL: &url.URL{Path: "/"}})
	mux.Handle("/oauth/authorize", s.ifMCPIsOn(pages))
}

func (s *Server) readAuthorization(ctx context.Context, query url.Values) (identity.AuthorizationRequest, error) {
	return oauth.NewReader(s.engine, s.config.AllowHosts).Read(ctx, query)
}
