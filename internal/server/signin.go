package server

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/mcp"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

// SignIn configures how people sign in.
type SignIn struct {
	OIDC ui.OIDC
	// Terminal, if set, is shown the set-up link. It must not be a log.
	Terminal io.Writer
}

// Check says what is wrong with the flags.
func (c SignIn) Check() error {
	if c.OIDC == (ui.OIDC{}) {
		return nil
	}
	if c.OIDC.Issuer == "" || c.OIDC.ClientID == "" {
		return errors.New("OpenID Connect needs both --oidc-issuer and --oidc-client-id")
	}
	if issuer, err := url.Parse(c.OIDC.Issuer); err == nil && issuer.Host != "" {
		address, _ := netip.ParseAddr(issuer.Hostname())
		if issuer.Scheme == "https" || issuer.Scheme == "http" && (address.IsLoopback() || issuer.Hostname() == "localhost") {
			return nil
		}
	}
	return errors.New("--oidc-issuer must read like https://login.example.com; http is for loopback only")
}

// Engine is for a command that runs the server in its own process.
func (s *Server) Engine() *services.All { return s.engine }

func (s *Server) pages() http.Handler {
	return ui.Handler(s.engine, ui.Options{
		OIDC: s.config.SignIn.OIDC, ReadAuthorization: s.readAuthorization, RelayLag: s.relay.Lag,
		DescribeMCP: mcp.Describe, MCPForced: s.config.MCP,
	})
}

// offerSetUp tells the operator how to get in: after a restore, or while there is no administrator.
func (s *Server) offerSetUp(ctx context.Context) error {
	held, err := s.engine.Upkeep.Held(ctx, access.Operator(), journal.Page{Limit: 1})
	if err != nil {
		return err
	}
	if len(held.Held) > 0 {
		s.logger.Warn("users, tokens or links are on hold since a restore; run: fermata held list, then fermata held release --all")
	}
	if s.info.SetUpURL, err = s.engine.Identity.SetUpLink(ctx); s.info.SetUpURL == "" {
		return err
	}
	if terminal := s.config.SignIn.Terminal; terminal != nil {
		_, err = fmt.Fprintf(terminal, "\nTo create the first administrator, open this link within an hour:\n%s\n\n", s.info.SetUpURL)
		return err
	}
	s.logger.Info(
		"there is no administrator yet; within an hour open set_up_url from server.json, or run: fermata user add EMAIL --role admin",
	)
	return nil
}
