// Package command is Fermata's command line. A file holds a command, or something that several share.
package command

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // rule sets name time zones, which a container may lack

	"github.com/spf13/cobra"

	"github.com/fermata/fermata/workflow/effect"
)

// The server's live heap is small, so at Go's default it would spend a tenth of its time collecting.
const gcPercent = 150

// Run runs a command line that knows these actions beside the built-in ones, and returns its exit code.
func Run(args []string, actions []effect.Action) int {
	if err := ownActions(actions).check(); err != nil {
		newPrinter(os.Stderr).line("fermata: %s", err)
		return exitFailed
	}
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	root := newRoot(actions)
	root.SetArgs(args)
	return execute(ctx, root)
}

func newRoot(own ownActions) *cobra.Command {
	root := &cobra.Command{
		Use:     "fermata",
		Short:   "A workflow engine for work that must stop and ask",
		Long:    "Fermata runs rule sets that can stop at a form and wait for a person or an agent.\n\n" + environmentHelp,
		Example: "  fermata demo",
		Version: version(),

		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return readEnvironment(cmd.Flags()) },
	}
	section := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title})
		for _, command := range commands {
			command.GroupID = title
			root.AddCommand(command)
		}
	}
	section("Serve:", demoCommand(own), serveCommand(own), mcpCommand(own))
	section("Write rule sets:", checkCommand(own), testCommand(own), evalCommand(own), deriveCommand(), publishCommand())
	section("Change them safely:", replayCommand(), proposalsCommand(), pullCommand())
	section("Check source code:", scanCommand(own))
	section("Run them:", runCommand(), runsCommand(), formCommand(), tailCommand())
	section("Manage a server:", rulesetsCommand(), tokenCommand(), groupCommand(), projectCommand(), filesCommand(), userCommand())
	section("Look after the data:", upkeepCommands()...)
	root.AddCommand(versionCommand(), completionCommand())
	root.SetHelpCommand(helpCommand())
	root.SetFlagErrorFunc(explainFlag)
	return withSubcommands(root)
}
