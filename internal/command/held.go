package command

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/internal/upkeep"
)

func heldCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:   "held",
		Short: "List and release what a restore has put on hold",
		Long: `After a restore, no user, token or open link works until it is released.

In place of releasing one, use "fermata user remove", "fermata token revoke" or "fermata runs cancel".`,
		Example: "  fermata held list\n  fermata held release --all",
	}, heldList(), heldRelease())
}

func heldList() *cobra.Command {
	return paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List the users, tokens and runs that are held",
		Example: "  fermata held list",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "held").Where(pageQuery(cmd)), func(p printer, list upkeep.HeldPage) {
			page(p, "user, token or link is held", "KIND,ID,DETAIL", list.Held, list.NextCursor, func(h upkeep.Held) []string {
				return []string{h.Kind, h.ID, h.Detail}
			})
		})
	}))
}

func heldRelease() *cobra.Command {
	var all bool
	cmd := remote(&cobra.Command{
		Use:   "release [ID]...",
		Short: "Let held users, tokens and links work again",
		Long: `Let held users, tokens and links work again. An ID is a user's address, or the id of a token or a run.

A link then lasts as long as it had left at the time of the backup. If the command is cut short, repeat it.`,
		Example: "  fermata held release kim@example.com\n  fermata held release --all",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		if all == (len(args) > 0) {
			return usagef("name what to release, or give --all, but not both")
		}
		request := client.Route(http.MethodPost, "held", "release").With(upkeep.ReleaseRequest{IDs: args, All: all})
		released, err := client.Call[upkeep.Released](cmd.Context(), api, request)
		if err == nil {
			err = show(cmd, released, printer.released)
		}
		if err == nil && len(released.Stuck) > 0 {
			return errReported
		}
		return err
	})
	cmd.Flags().BoolVar(&all, "all", false, "release everything that is held")
	return cmd
}

func (p printer) released(r upkeep.Released) {
	p.line("Released %s, %s and the links of %s.", count(r.Users, "user"), count(r.Tokens, "token"), count(r.Runs, "run"))
	for _, id := range r.Stuck {
		p.line(`The run %s stays held, since the server cannot load it; "fermata runs show" says why.`, id)
	}
}
