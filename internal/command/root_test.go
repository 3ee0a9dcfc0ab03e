package command

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/spf13/cobra"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/server"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"fermata": func() { os.Exit(Run(os.Args[1:], nil)) }})
}

func TestCommands(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { return os.CopyFS(env.WorkDir+"/examples", examples.Files) },
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"serve": serveScript, "exits": exits, "capture": capture, "write": write,
		},
	})
}

// serveScript starts a server with the examples on .fermata, and sets $URL.
func serveScript(ts *testscript.TestScript, _ bool, _ []string) {
	running, err := server.Start(context.Background(), server.Config{
		Dir: ts.MkAbs(defaultData), Rules: ts.MkAbs("examples"), Listen: "127.0.0.1:0", NATSListen: "127.0.0.1:0",
		Logger: slog.New(slog.DiscardHandler),
	})
	ts.Check(err)
	ts.Setenv("URL", running.Info().URL)
	ts.Defer(func() {
		over, end := context.WithCancel(context.Background())
		end()
		ts.Check(running.Wait(over))
	})
}

// exits CODE ARGUMENT... runs fermata, which must fail with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	err := ts.Exec("fermata", args[1:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
		ts.Fatalf("want exit status %s, got %v", args[0], err)
	}
}

// capture NAME PATTERN sets a variable to the pattern's group in the last output.
func capture(ts *testscript.TestScript, _ bool, args []string) {
	match := regexp.MustCompile(args[1]).FindStringSubmatch(ts.ReadFile("stdout"))
	if match == nil {
		ts.Fatalf("no match for %s", args[1])
	}
	ts.Setenv(args[0], match[1])
}

// write FILE TEXT saves text that has Go's escapes.
func write(ts *testscript.TestScript, _ bool, args []string) {
	text, err := strconv.Unquote(`"` + args[1] + `"`)
	ts.Check(err)
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(text), 0o600))
}

func TestEveryCommandHasAnExampleAndIsInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/commands.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Short == "" || !strings.Contains(cmd.Example, cmd.CommandPath()) {
			t.Errorf("%s lacks a summary or an example", cmd.CommandPath())
		}
		if name := strings.TrimPrefix(cmd.CommandPath(), "fermata "); !cmd.HasSubCommands() && !strings.Contains(string(manual), "`"+name) {
			t.Errorf("docs/commands.md lacks %s", name)
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(newRoot(nil))
}
