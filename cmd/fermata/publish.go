package main

import (
	"net/http"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/surface/client"
)

func publishCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "publish PATH...",
		Short: "Publish rule sets to a server",
		Long: `Publish rule-set files, or the folders that hold them: all of them, or none.
Runs under way finish on the versions that they started with.`,
		Example: "  fermata publish examples",
	}, func(cmd *cobra.Command, api client.Client, paths []string) error {
		sent, err := readSources(paths)
		if err != nil {
			return err
		}
		request := client.Route(http.MethodPost, "rulesets").With(map[string]any{"files": sent})
		return call(cmd, api, request, func(p printer, published catalog.Published) {
			errorOutput(cmd).problems(published.Warnings)
			var rows [][]string
			for _, set := range published.Rulesets {
				verb := "unchanged"
				if set.Changed {
					verb = "published"
				}
				rows = append(rows, []string{verb, set.Name, shortVersion(set.Version)})
			}
			p.table(rows)
		})
	})
}
