package command

import (
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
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

// readSources reads rule sets and their CSV files as the text that the API takes.
func readSources(paths []string) ([]catalog.SourceFile, error) {
	files, err := ruleset.ReadFiles(paths...)
	if err != nil {
		return nil, err
	}
	sources := make([]catalog.SourceFile, len(files))
	for i, file := range files {
		sources[i] = catalog.SourceFile{Path: file.Path, Content: string(file.Content)}
		if utf8.Valid(file.Content) {
			continue
		}
		if !file.IsSheet() { // JSON would replace the bad bytes in silence
			_, problems := ruleset.Parse(file, nil)
			return nil, fault.From(problems)
		}
		if sources[i].Content = file.Text(); strings.ContainsRune(sources[i].Content, utf8.RuneError) { // nor is it UTF-16
			return nil, fault.From(ruleset.Problems{{File: file.Path, Message: `the file is not UTF-8 text; save it as "CSV UTF-8"`}})
		}
	}
	return sources, nil
}
