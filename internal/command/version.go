package command

import (
	"cmp"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

const module = "github.com/fermata/fermata"

// version is what the Go toolchain recorded of Fermata, also in a program that imports it: a tag, or a commit's pseudo-version.
func version() string {
	if build, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append(build.Deps, &build.Main) {
			if m.Path == module {
				return cmp.Or(cmp.Or(m.Replace, m).Version, "(devel)")
			}
		}
	}
	return "(devel)"
}

func versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Show this program's version",
		Example: "  fermata version --json",
		Args:    argsPerUse,
		RunE: func(cmd *cobra.Command, _ []string) error {
			build := map[string]string{"version": version(), "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH}
			return show(cmd, build, func(p printer, build map[string]string) {
				p.line("fermata %s (%s, %s)", build["version"], build["go"], build["platform"])
			})
		},
	}
	addJSONFlag(cmd)
	return cmd
}
