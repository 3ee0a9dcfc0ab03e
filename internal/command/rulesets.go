package command

import (
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/surface/client"
)

func rulesetsCommand() *cobra.Command {
	return withSubcommands(&cobra.Command{
		Use:     "rulesets",
		Short:   "List, disable, roll back and delete published rule sets",
		Example: "  fermata rulesets list",
	},
		rulesetsList(), rulesetsShow(), rulesetsVersions(),
		rulesetsSwitch("disable", "Refuse new runs of a rule set; those under way go on"),
		rulesetsSwitch("enable", "Allow new runs of a disabled rule set"),
		rulesetsRollback(), rulesetsDelete())
}

func rulesetState(set catalog.RulesetInfo) string {
	switch {
	case !set.Enabled:
		return "disabled"
	case set.Internal:
		return "internal"
	}
	return "enabled"
}

func (p printer) rulesetState(set catalog.RulesetInfo) {
	p.line("%s is %s, at version %s.", set.Name, rulesetState(set), shortVersion(set.Version))
}

func rulesetsList() *cobra.Command {
	type rulesetList struct {
		Rulesets []catalog.RulesetInfo `json:"rulesets"`
	}
	return remote(&cobra.Command{
		Use:     "list [WORD]...",
		Short:   "List rule sets, or those that match some words",
		Example: "  fermata rulesets list expense",
	}, func(cmd *cobra.Command, api client.Client, words []string) error {
		request := client.Route(http.MethodGet, "rulesets").Where(map[string]string{"query": strings.Join(words, " ")})
		return call(cmd, api, request, func(p printer, list rulesetList) {
			page(p, "rule sets", "NAME,VERSION,STATE,TITLE", list.Rulesets, "", func(set catalog.RulesetInfo) []string {
				return []string{set.Name, shortVersion(set.Version), rulesetState(set), set.Title}
			})
		})
	})
}

func rulesetsShow() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "show NAME",
		Short:   "Show a rule set and its inputs",
		Example: "  fermata rulesets show expense_approval",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "rulesets", args[0]), func(p printer, set catalog.RulesetInfo) {
			p.rulesetState(set)
			p.text("  ", set.Description)
			p.fields(set.Inputs)
		})
	})
}

func rulesetsVersions() *cobra.Command {
	type versionList struct {
		Versions []catalog.RulesetVersion `json:"versions"`
	}
	return remote(&cobra.Command{
		Use:     "versions NAME",
		Short:   "List a rule set's published versions",
		Example: "  fermata rulesets versions expense_approval",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodGet, "rulesets", args[0], "versions"), func(p printer, list versionList) {
			page(p, "versions", "VERSION,PUBLISHED,BY", list.Versions, "", func(v catalog.RulesetVersion) []string {
				return []string{shortVersion(v.Version), formatTime(v.PublishedAt), v.By.String()}
			})
		})
	})
}

func rulesetsSwitch(verb, short string) *cobra.Command {
	return remote(&cobra.Command{
		Use:     verb + " NAME",
		Short:   short,
		Example: "  fermata rulesets " + verb + " expense_approval",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return call(cmd, api, client.Route(http.MethodPost, "rulesets", args[0], verb), printer.rulesetState)
	})
}

func rulesetsRollback() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "rollback NAME [VERSION]",
		Short:   "Go back to the previous version, or to the one named",
		Example: "  fermata rulesets rollback expense_approval",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		request := client.Route(http.MethodPost, "rulesets", args[0], "rollback").With(map[string]string{"version": optional(args, 1)})
		return call(cmd, api, request, printer.rulesetState)
	})
}

func rulesetsDelete() *cobra.Command {
	return remote(&cobra.Command{
		Use:     "delete NAME",
		Short:   "Delete a rule set; runs under way finish on their own version",
		Example: "  fermata rulesets delete expense_approval",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		return remove(cmd, api, args[0], "rulesets", args[0])
	})
}
