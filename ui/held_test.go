package ui_test

import (
	"log/slog"
	"net/http/httptest"
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

func TestPagesSayWhatIsOnHold(t *testing.T) {
	t.Parallel()
	server, operator := httptest.NewUnstartedServer(nil), access.Operator()
	base := "http://" + server.Listener.Addr().String()
	s := openAt(t, base)
	for _, email := range []string{"root@example.com", "kim@example.com"} {
		s.addUser(email, identity.UserRequest{Roles: []string{access.AdminRole}, Password: password})
	}
	must(s.engine.Identity.CreateToken(t.Context(), operator, identity.TokenRequest{Name: "agent"}))
	r, session := s.start("release", nil), must(s.engine.Identity.SignIn(t.Context(), "kim@example.com", password))

	backup, dir := must(s.engine.Upkeep.Backup(t.Context(), operator)), t.TempDir()
	defer backup.Close()
	must(upkeep.Restore(t.Context(), dir, backup, upkeep.RestoreOptions{}))
	s.engine = must(services.Open(t.Context(), services.Config{
		Dir: dir, BaseURL: base, Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	}))
	defer s.engine.Close()
	server.Config.Handler = ui.Handler(s.engine, ui.Options{})
	server.Start()
	defer server.Close()
	s.fetch("/inbox", "Cookie", "fermata_session="+session.Secret).want(503, "This account is on hold")

	c := console{s, chromium.NewTab(t)}
	wantEqual(t, c.tab.Visit(r.link), 503)
	c.inspect("held-link", "This link is on hold", "restored from a backup")
	c.visit("/sign-in")
	wantEqual(t, enter(c.tab, "root@example.com", password), 503)
	c.inspect("held-account", "This account is on hold")
	must(s.engine.Upkeep.Release(t.Context(), operator, upkeep.ReleaseRequest{IDs: []string{"root@example.com"}}))
	wantEqual(t, enter(c.tab, "", password), 200)
	for _, path := range []string{"/settings/users", "/settings/mcp", "/inbox/all"} {
		c.visit(path)
		wantText(t, c.tab.Text(), "Held")
	}
	c.visit("/runs/" + r.id)
	c.inspect("held-run", "fermata held release "+r.id, "put on hold")
}
