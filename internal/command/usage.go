package command

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/fermata/fermata/internal/core/suggest"
)

// A usageError is a command line that cannot be understood.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// withSubcommands makes a command that only holds others.
func withSubcommands(parent *cobra.Command, children ...*cobra.Command) *cobra.Command {
	parent.AddCommand(children...)
	parent.Args = cobra.ArbitraryArgs
	parent.FParseErrWhitelist.UnknownFlags = true // the mistyped command is the cause, not its flags
	parent.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			errorOutput(cmd).text("", cmd.UsageString())
			return usagef("name a command")
		}
		return unknownCommand(cmd, args[0])
	}
	return parent
}

// helpCommand replaces cobra's, which succeeds on a command that does not exist.
func helpCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "help [COMMAND]...",
		Short: "Explain a command",
		RunE: func(cmd *cobra.Command, args []string) error {
			topic, rest, err := cmd.Root().Find(args)
			if err != nil {
				return usageError{err}
			}
			if len(rest) > 0 && topic.HasSubCommands() {
				return unknownCommand(topic, rest[0])
			}
			topic.InitDefaultHelpFlag()
			return topic.Help()
		},
	}
}

func unknownCommand(parent *cobra.Command, name string) error {
	var names []string
	for _, child := range parent.Commands() {
		names = append(names, child.Name())
	}
	return usagef("%q is not a command%s", name, suggest.Hint(name, names))
}

// argsPerUse checks a command's arguments against its Use line, in which brackets
// mean optional and "..." means any number.
func argsPerUse(cmd *cobra.Command, args []string) error {
	words := strings.Fields(cmd.Use)[1:]
	if len(args) < len(words) && !strings.HasPrefix(words[len(args)], "[") {
		return usagef("%s is missing", strings.TrimSuffix(words[len(args)], "..."))
	}
	if len(args) > len(words) && !strings.HasSuffix(cmd.Use, "...") {
		return usagef("too many arguments; the usage is: %s", cmd.UseLine())
	}
	return nil
}

func explainFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return usageError{err}
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return usagef("%w%s", err, suggest.Hint("--"+unknown.GetSpecifiedName(), names))
}

// optional returns an argument, or "" if it was left out.
func optional(args []string, i int) string {
	if i < len(args) {
		return args[i]
	}
	return ""
}

func completionCommand() *cobra.Command {
	return &cobra.Command{
		Use:       "completion SHELL",
		Short:     "Print the completion script for bash, zsh, fish or powershell",
		Example:   "  source <(fermata completion bash)",
		Args:      argsPerUse,
		ValidArgs: []string{"bash", "zsh", "fish", "powershell"},
		RunE: func(cmd *cobra.Command, args []string) error {
			switch root, out := cmd.Root(), cmd.OutOrStdout(); args[0] {
			case "bash":
				return root.GenBashCompletionV2(out, true)
			case "zsh":
				return root.GenZshCompletion(out)
			case "fish":
				return root.GenFishCompletion(out, true)
			case "powershell":
				return root.GenPowerShellCompletionWithDesc(out)
			}
			return usagef("SHELL is bash, zsh, fish or powershell, not %q", args[0])
		},
	}
}
