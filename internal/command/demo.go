package command

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/command/demo"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/internal/surface/client"
	clients "github.com/fermata/fermata/internal/surface/connect"
	"github.com/fermata/fermata/workflow/access"
)

func demoCommand(own ownActions) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Try Fermata: serve the examples, start a run and follow it",
		Long: `Serve the examples from a temporary folder, start an expense approval, print its
link and one to the console, and follow the events. Ctrl-C stops the server and
removes the folder.`,
		Example: "  fermata demo",
		Args:    argsPerUse,
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDemo(cmd, own) },
	}
	cmd.Flags().String("listen", defaultListen, "the `HOST:PORT` for HTTP; a free port if it is taken")
	cmd.Flags().String("nats-listen", defaultNATSListen, "the `HOST:PORT` for NATS; a free port if it is taken")
	return cmd
}

func runDemo(cmd *cobra.Command, own ownActions) error {
	dir, err := os.MkdirTemp("", "fermata-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	rules := filepath.Join(dir, "rules")
	if err := os.CopyFS(rules, examples.Files); err != nil {
		return err
	}
	running, err := server.Start(cmd.Context(), server.Config{
		Dir:        dir,
		Rules:      rules,
		Listen:     orFreePort(flagText(cmd, "listen")),
		NATSListen: orFreePort(flagText(cmd, "nats-listen")),
		MCP:        true,
		Actions:    own,
		Version:    version(),
		// Warnings would be about the mail and secrets that other examples want.
		Logger: slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), &slog.HandlerOptions{Level: slog.LevelError})),
	})
	if err != nil {
		return err
	}
	err = guide(cmd.Context(), output(cmd), running, dir)
	over, end := context.WithCancel(cmd.Context())
	end()
	return errors.Join(err, running.Wait(over))
}

// orFreePort returns address or, if it is taken, its host with port 0.
func orFreePort(address string) string {
	if probe, err := net.Listen("tcp", address); err == nil {
		probe.Close()
	} else if host, _, err := net.SplitHostPort(address); err == nil {
		return net.JoinHostPort(host, "0")
	}
	return address
}

// guide starts the example, says what to try, and prints events until ctx ends.
func guide(ctx context.Context, p printer, running *server.Server, dir string) error {
	console, err := demo.Fill(ctx, running.Engine())
	if err != nil {
		return err
	}
	info, filled := running.Info(), time.Now().Truncate(time.Millisecond)
	api := client.Client{URL: info.URL, Token: info.AdminToken}
	token, err := client.Call[identity.NewToken](ctx, api, client.Route(http.MethodPost, "tokens").
		With(identity.TokenRequest{Name: "demo", Grant: access.Grant{AllRulesets: true, Logs: access.Read, Prompts: true}}))
	if err != nil {
		return err
	}
	run, err := client.Call[runs.Result](ctx, api, startRequest("expense_approval", map[string]any{"employee": "Kim", "amount": 900}))
	if err != nil {
		return err
	}
	if run.Form == nil {
		return fmt.Errorf("the example did not pause: it is %s", run.Status)
	}
	p.text("", fmt.Sprintf(`A run of expense_approval has stopped to ask: %s

Answer it in a browser:
  %s

Or let an agent answer it, over MCP:
  %s

Explore the console, signed in, with more runs of the examples:
  %s

The data folder, removed when you press Ctrl-C, is
  %s
Edit the rule sets in its rules folder, or start another run:
  fermata run expense_approval employee=Lee amount=1200 --data %s

Live events:`, run.Form.Title, run.Form.URL, clients.New(info.BaseURL, token).ClaudeCode(), console, dir, clients.ShellWord(dir)))
	nc, err := nats.Connect(info.NATSURL, nats.Token(info.AdminToken))
	if err != nil {
		return err
	}
	defer nc.Close()
	return follow(ctx, nc, "", "start", nil, func(cursor string, data []byte) error {
		var event struct{ Time time.Time }
		if json.Unmarshal(data, &event) == nil && event.Time.Before(filled) {
			return nil
		}
		return p.event(cursor, data)
	})
}
