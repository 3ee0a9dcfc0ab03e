package command

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/surface/client"
)

const selectorHelp = `A selector is a comma-separated list of *, categories (rulesets, forms, runs, files,
authoring, scan, manage, actions), tool names and prefix*. A leading - excludes. No wildcard
selects manage, actions or replay.`

func groupCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "group",
		Aliases: []string{"groups"},
		Short:   "Save sets of MCP tools",
		Long:    "A group is a saved selector. /mcp/group/NAME narrows a token to its tools.\n\n" + selectorHelp,
		Example: "  fermata group save reviewers forms,get_run",
	}, groupList(), groupSave(), groupDelete())
}

func groupList() *cobra.Command {
	return paged(remote(&cobra.Command{
		Use:     "list",
		Short:   "List groups",
		Example: "  fermata group list",
	}, func(cmd *cobra.Command, api client.Client, _ []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "groups").Where(pageQuery(cmd)), func(p printer, list identity.GroupPage) {
			page(p, "groups", "NAME,TOOLS", list.Groups, list.NextCursor, func(group identity.Group) []string {
				return []string{group.Name, string(group.Tools)}
			})
		})
	}))
}

func groupSave() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "save NAME SELECTOR",
		Short:   "Create or replace a group",
		Long:    "Create or replace a group.\n\n" + selectorHelp,
		Example: "  fermata group save reviewers forms,get_run",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request := client.Route(http.MethodPut, "groups", args[0]).With(map[string]string{"tools": args[1]})
		return call(cmd, api, request, func(p printer, group identity.Group) {
			p.line("Saved. /mcp/group/%s narrows a token to %s.", group.Name, group.Tools)
		})
	})
}

func groupDelete() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "delete NAME",
		Short:   "Delete a group",
		Example: "  fermata group delete reviewers",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return remove(cmd, api, args[0], "groups", args[0])
	})
}
