package command

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/internal/core/derive"
	"github.com/fermata/fermata/workflow/ruleset"
)

func deriveCommand() *cobra.Command {
	var options derive.Options
	cmd := &cobra.Command{
		Use:   "derive SCHEMA",
		Short: "Write a rule set from a JSON Schema or an OpenAPI component",
		Long: `Print a rule set, with tests, that allows what a schema holds valid. It needs no server and
fetches no reference. Comments at the top list what was not carried over.`,
		Example: "  fermata derive openapi.yaml --component Order > order.yaml",
		Args:    argsPerUse,
		RunE: func(cmd *cobra.Command, args []string) error {
			file, err := openUpload(args[0])
			if err != nil {
				return err
			}
			defer file.Close()
			content, err := io.ReadAll(io.LimitReader(file, maxValuesRead))
			if err != nil {
				return err
			}
			result, err := derive.Ruleset(cmd.Context(), ruleset.File{Path: args[0], Content: content}, options)
			if err != nil {
				return err
			}
			return show(cmd, result, func(p printer, result derive.Result) { p.text("", result.Content) })
		},
	}
	cmd.Flags().StringVar(&options.Component, "component", "", "the `name` of a schema under components/schemas, $defs or definitions")
	cmd.Flags().StringVar(&options.Name, "name", "", "the rule set's `name` (default: from the component, the title or the file)")
	addJSONFlag(cmd)
	return cmd
}
