package main

import (
	"context"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/fault"
)

func pullCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use:   "pull DIR",
		Short: "Write the current versions to files",
		Long: `Write each published rule set to DIR as NAME.yaml, with the CSV files of its tables.
Files with those names are overwritten, and others are left alone.`,
		Example: "  fermata pull rules",
	}, func(cmd *cobra.Command, api client.Client, args []string) error {
		files, err := currentSources(cmd.Context(), api)
		if err != nil {
			return err
		}
		written, err := writeWithin(args[0], files)
		if err != nil {
			return err
		}
		return show(cmd, map[string][]string{"files": written}, func(p printer, _ map[string][]string) {
			p.line("Wrote %s to %s.", count(len(written), "file"), args[0])
		})
	})
}

// currentSources refuses files that would overwrite each other, on any file system.
func currentSources(ctx context.Context, api client.Client) (files []workflow.SourceFile, _ error) {
	list, err := client.Call[struct{ Rulesets []workflow.RulesetInfo }](ctx, api, client.Route(http.MethodGet, "rulesets"))
	if err != nil {
		return nil, err
	}
	type claim struct {
		workflow.SourceFile
		ruleset string
	}
	claims := map[string]claim{}
	for _, rs := range list.Rulesets {
		sources, err := client.Call[struct{ Files []workflow.SourceFile }](ctx, api, client.Route(http.MethodGet, "rulesets", rs.Name, "sources"))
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

// writeWithin follows no path or link that leads out of dir.
func writeWithin(dir string, files []workflow.SourceFile) ([]string, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	written := []string{}
	for _, file := range files {
		if err := root.MkdirAll(path.Dir(file.Path), 0o750); err != nil {
			return nil, err
		}
		if err := root.WriteFile(file.Path, []byte(file.Content), 0o640); err != nil {
			return nil, err
		}
		written = append(written, filepath.Join(dir, file.Path))
	}
	return written, nil
}
