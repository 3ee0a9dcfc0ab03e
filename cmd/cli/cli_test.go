package cli_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/fermata/fermata/cmd/cli"
	"github.com/fermata/fermata/workflow/effect"
)

func TestMain(m *testing.M) {
	program := func(actions ...effect.Action) func() {
		return func() { os.Exit(cli.Run(cli.Options{Actions: actions})) }
	}
	testscript.Main(m, map[string]func(){"fermata": program(), "shop": program(placeOrder), "twice": program(placeOrder, placeOrder)})
}

func TestAProgramsCommandsKnowItsActions(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: func(env *testscript.Env) error { return os.CopyFS(env.WorkDir+"/rules", os.DirFS("testdata/rules")) },
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"await": await},
	})
}

// await PATTERN waits for a file, which is how a server says that it is ready, and sets $DATA to its folder.
func await(ts *testscript.TestScript, _ bool, args []string) {
	for deadline, tick := time.Now().Add(time.Minute), time.Tick(10*time.Millisecond); time.Now().Before(deadline); <-tick {
		if found, _ := filepath.Glob(ts.MkAbs(args[0])); len(found) > 0 {
			ts.Setenv("DATA", filepath.Dir(found[0]))
			return
		}
	}
	ts.Fatalf("%s did not appear", args[0])
}
