package command

import (
	"context"
	"net/http"
	"path"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/command/pull"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/fault"
)

func pullCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "pull DIR",
		Short: "Write the current versions to files",
		Long: `Write each published rule set to the file in DIR that holds it, or else to NAME.yaml, with the
CSV files of its tables. Where a file had another text, that is kept beside it as FILE.kept.`,
		Example: "  fermata pull rules",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		files, err := currentSources(cmd.Context(), api)
		if err != nil {
			return err
		}
		written, err := pull.Write(args[0], files)
		if err != nil {
			return err
		}
		return show(cmd, written, func(p printer, written pull.Written) {
			p.line("Wrote %s to %s.", count(len(written.Files), "file"), args[0])
			for _, kept := range written.Kept {
				p.line("Kept the text that differed from the server's as %s.", kept)
			}
		})
	})
}

// currentSources refuses files that would overwrite each other, on any file system.
func currentSources(ctx context.Context, api client.Client) (files []catalog.SourceFile, _ error) {
	list, err := client.Call[struct{ Rulesets []catalog.RulesetInfo }](ctx, api, client.Route(http.MethodGet, "rulesets"))
	if err != nil {
		return nil, err
	}
	type claim struct {
		catalog.SourceFile
		ruleset string
	}
	claims := map[string]claim{}
	for _, rs := range list.Rulesets {
		sources, err := client.Call[struct{ Files []catalog.SourceFile }](ctx, api,
			client.Route(http.MethodGet, "rulesets", rs.Name, "sources"))
		if err != nil {
			return nil, err
		}
		for _, file := range sources.Files {
			file.Path = path.Clean(file.Path)
			switch first, taken := claims[strings.ToLower(file.Path)]; {
			case !taken:
				claims[strings.ToLower(file.Path)], files = claim{file, rs.Name}, append(files, file)
			case first.SourceFile != file:
				return nil, fault.New(fault.Conflict, "%s and %s have different files named %s", first.ruleset, rs.Name, file.Path).
					WithHint("Publish one of them with another name for its file. Nothing was written.")
			}
		}
	}
	return files, nil
}
