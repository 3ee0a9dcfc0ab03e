package command

import (
	"cmp"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/client"
	clients "github.com/fermata/fermata/internal/surface/connect"
	"github.com/fermata/fermata/workflow/access"
)

func tokenCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "token",
		Aliases: []string{"tokens"},
		Short:   "Create, list, change and revoke the tokens that agents connect with",
		Example: "  fermata token create assistant --ruleset expense_approval",
	}, tokenCreate(), tokenList(), tokenUpdate(), tokenRevoke())
}

func tokenCreate() *cobra.Command {
	request := identity.TokenRequest{Rate: new(int)}
	cmd := remote(&cobra.Command{
		Use:     "create NAME",
		Short:   "Create a token, and show how to connect with it",
		Long:    "Create a connection token for MCP, the API and NATS. It is shown only once.\n\n" + selectorHelp,
		Example: "  fermata token create assistant --ruleset expense_approval --logs read --expires 90d",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request.Name = args[0]
		if len(request.Projects) > 0 && !cmd.Flags().Changed("tools") {
			request.Tools += ",scan"
		}
		return createToken(cmd, api, request)
	})
	flags := cmd.Flags()
	level := func(level *access.Level, name, what string) {
		flags.StringVar((*string)(level), name, string(access.None), "the `level` of access to "+what+": none, read or write")
	}
	flags.StringSliceVar(&request.Rulesets, "ruleset", nil, "allow the rule set with this `name`; repeatable")
	flags.BoolVar(&request.AllRulesets, "all-rulesets", false, "allow every rule set, later ones too")
	level(&request.Logs, "logs", "runs and their events")
	level(&request.LogFiles, "log-files", "files attached to runs")
	level(&request.Storage, "storage", "storage files")
	level(&request.ContextFiles, "context-files", "its rule sets' context files")
	flags.StringVar(&request.StoragePrefix, "storage-prefix", "", "keep storage access inside this `folder`")
	flags.BoolVar(&request.Prompts, "prompts", false, "offer its rule sets' prompts")
	flags.StringSliceVar(&request.Projects, "project", nil,
		"allow the project with this `name`, and add scan to the default tools; repeatable")
	flags.StringVar((*string)(&request.Tools), "tools", string(access.DefaultSelector), "the `selector` of its tools")
	flags.StringVar(&request.Expires, "expires", "", "a `duration` or a date (default: never)")
	flags.IntVar(request.Rate, "rate", 6000, "calls a minute; 0 is no limit")
	flags.StringVar(&request.Owner, "owner", "", "the e-mail `address` of the person that it acts for")
	flags.BoolVar(&request.RelayLinks, "relay-links", false, relayLinksHelp)
	flags.BoolVar(&request.InURL, "in-url", false, "let it work in the MCP URL, for clients that cannot send a header")
	flags.BoolVar(&request.Elicit, "elicit", false, "put a form that allows agents to the client's user, within the call")
	return cmd
}

func createToken(cmd *cobra.Command, api client.Client, request identity.TokenRequest) error {
	info, err := locate(cmd)
	if err != nil {
		return err
	}
	token, err := client.Call[identity.NewToken](cmd.Context(), api, client.Route(http.MethodPost, "tokens").With(request))
	if err != nil {
		return err
	}
	// The token cannot be shown again, so a failure from here on must not hide it.
	if on, err := (client.Client{URL: api.URL, Token: token.Secret}).ServesMCP(cmd.Context()); err == nil && !on {
		token.Warnings = append(token.Warnings, `MCP is off on this server; run "fermata mcp enable", or start it with --mcp`)
	}
	err = show(cmd, token, func(p printer, token identity.NewToken) {
		var d details
		d.add("token", token.Secret)
		d.add("id", token.ID)
		d.add("rule sets", scope(token.Token))
		d.add("tools", cmp.Or(strings.Join(token.ToolNames, ", "), "none"))
		if token.RelayLinks {
			d.add("links", "bearer links, with which it could answer for a person")
		}
		d.add("expires", cmp.Or(formatTime(token.ExpiresAt), "never"))
		p.table(d)
		p.line("")
		p.line("Keep the token now: it is not shown again.")
		p.setUp(clients.New(info.BaseURL, token))
	})
	for _, warning := range token.Warnings {
		errorOutput(cmd).line("warning: %s", warning)
	}
	return err
}

func scope(token identity.Token) string {
	if token.AllRulesets {
		return "all"
	}
	return cmp.Or(strings.Join(token.Rulesets, ", "), "none")
}

func tokenState(token identity.Token) string {
	switch {
	case !token.RevokedAt.IsZero():
		return "revoked"
	case !token.ExpiresAt.IsZero() && token.ExpiresAt.Before(time.Now()):
		return "expired"
	case token.Held:
		return "held"
	case token.ExpiresAt.IsZero():
		return "valid"
	}
	return "valid until " + formatTime(token.ExpiresAt)
}

// oauthClient names a client by an address, since it chose its own name.
func oauthClient(token identity.Token) string {
	if token.Client == nil {
		return "-"
	}
	return cmp.Or(token.Client.URL, token.Client.RedirectURI)
}

func tokenList() *cobra.Command {
	return paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List tokens and OAuth authorizations",
		Example: "  fermata token list",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "tokens").Where(pageQuery(cmd)), func(p printer, list identity.TokenPage) {
			page(p, "tokens", "ID,NAME,STATE,RULE SETS,TOOLS,LINKS,OAUTH CLIENT", list.Tokens,
				list.NextCursor, func(token identity.Token) []string {
					return []string{
						token.ID, token.Name, tokenState(token), scope(token), string(token.Tools), linksOf(token), oauthClient(token),
					}
				})
		})
	}))
}

func tokenRevoke() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "revoke ID",
		Short:   "Revoke a token or an OAuth authorization, and end its open connections",
		Example: `  fermata token revoke "$TOKEN_ID"`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodDelete, "tokens", args[0]), func(p printer, token identity.Token) {
			p.line("Revoked %s (%s).", token.Name, token.ID)
		})
	})
}

const relayLinksHelp = "give it links that need no sign-in: for a backend that sends them on, never for an agent"

// linksOf names the links that a token gets to the forms that are for people.
func linksOf(token identity.Token) string {
	if token.RelayLinks {
		return "bearer"
	}
	return "person-only"
}

func tokenUpdate() *cobra.Command {
	update := identity.TokenUpdate{RelayLinks: new(bool)}
	cmd := remote(&cobra.Command{
		Use:     "update ID",
		Short:   "Change which links a token gets; its secret stays",
		Example: `  fermata token update "$TOKEN_ID" --relay-links`,
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		if !cmd.Flags().Changed("relay-links") {
			return usagef("say what to change: --relay-links, or --relay-links=false")
		}
		return call(cmd, api, client.Route(http.MethodPatch, "tokens", args[0]).With(update), func(p printer, token identity.Token) {
			p.line("%s (%s) now gets %s links.", token.Name, token.ID, linksOf(token))
		})
	})
	cmd.Flags().BoolVar(update.RelayLinks, "relay-links", false, relayLinksHelp)
	return cmd
}

func (p printer) setUp(e clients.Endpoint) {
	for _, s := range e.Snippets() {
		p.line("")
		p.line("%s:", s.Client)
		p.text("  ", s.Text)
	}
}
