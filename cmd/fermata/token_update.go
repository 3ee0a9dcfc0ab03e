package main

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/client"
)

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
