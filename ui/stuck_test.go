package ui_test

import (
	"context"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
)

// serveStuck has one run, whose action was under way when the server last stopped, and is gone now.
func serveStuck(t *testing.T) site {
	server := httptest.NewUnstartedServer(nil)
	config := services.Config{Dir: t.TempDir(), BaseURL: "http://" + server.Listener.Addr().String(), Logger: slog.New(slog.DiscardHandler)}
	config.Actions = []effect.Action{effect.New("open_ticket", "", nil, func(ctx context.Context, _ effect.Call, _ struct{}) (int, error) {
		<-ctx.Done()
		return 0, ctx.Err()
	})}
	s := site{t: t, engine: must(services.Open(t.Context(), config))}.with(`{name: support, rules: [{do: [{open_ticket: {}}]}]}`)
	must(s.engine.Runs.Start(t.Context(), access.Operator(), runs.StartRequest{Ruleset: "support", NoWait: true}))
	must(0, s.engine.Close())

	config.Actions = nil
	s.engine = must(services.Open(t.Context(), config))
	t.Cleanup(func() { must(0, s.engine.Close()) })
	admin := func(*http.Request) access.Principal { return access.User("admin@example.com", access.AdminRole) }
	server.Config.Handler = ui.Handler(s.engine, ui.Options{Principal: admin})
	server.Start()
	t.Cleanup(server.Close)
	// Being stuck is no event, so there is no signal to wait for.
	for tick, began := time.Tick(time.Millisecond), time.Now(); must(s.engine.Console.Census(t.Context())).Stuck == 0; <-tick {
		if time.Since(began) > time.Minute {
			t.Fatal("the run never got stuck")
		}
	}
	return s
}

func TestTheConsoleLeadsToAStuckRunAndCancelsIt(t *testing.T) {
	t.Parallel()
	c := console{serveStuck(t), chromium.NewTab(t)}
	c.visit("/")
	c.inspect("overview-stuck", "The server cannot go on with 1 run")
	c.tab.Press(".notice a")
	c.inspect("runs-stuck", "support", "Stuck")
	c.tab.Press(".row-link")
	c.inspect("run-stuck", "The server cannot go on with this run", "open_ticket")
	c.agree("cancel", "")
	wantText(t, c.tab.Text(), "The run is cancelled.")
}
