// Package workflowtest tests rule sets from Go, on the real engine and a fake clock.
//
// A test publishes rule sets, starts runs, answers their forms as given people, lets time pass, and looks at what
// was performed. A call that is refused fails the test, unless its name starts with Try.
//
// The clock is that of [testing/synctest], whose rules apply: inside [Test], do not call t.Run or t.Parallel.
// It moves only in [Engine.Advance], and while a call waits for a run that is at work, as between two attempts.
package workflowtest

import (
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Options describe the engine of one test. All may be left out.
type Options struct {
	// Actions are the program's own. Unless Fakes names them, they are really
	// performed, on the real clock, while the fake one stands still.
	Actions []effect.Action
	// Fakes stand in for actions, by name. The actions http, email and publish never leave the
	// test: without a fake they succeed, http with the status 200 and no body.
	Fakes map[string]Fake
	// Users are the people who have an account: their roles, by address.
	Users map[string][]string
	// Vars and Secrets are what rule sets read as vars.NAME and secrets.NAME.
	Vars, Secrets map[string]string
	// Now is when the test begins. The default, which is also the earliest, is midnight UTC on 1 January 2000.
	Now time.Time
}

// An Engine is the engine of one test, on a temporary folder.
type Engine struct {
	t     testing.TB
	all   *services.All
	roles map[string][]string

	mu        sync.Mutex
	performed map[string][]Performed // it has a key for each action that is recorded
}

// Test opens an engine, calls f, and closes the engine.
func Test(t *testing.T, o Options, f func(*testing.T, *Engine)) {
	t.Helper()
	o.Actions = inRealTime(t.Context(), o.Actions)
	synctest.Test(t, func(t *testing.T) {
		t.Helper()
		f(t, open(t, o))
	})
}

func open(t testing.TB, o Options) *Engine {
	t.Helper()
	if !o.Now.IsZero() && o.Now.Before(time.Now()) {
		t.Fatalf("Options.Now is %s, but the clock cannot begin before %s", o.Now, time.Now().UTC())
	}
	time.Sleep(time.Until(o.Now))
	e := &Engine{t: t, roles: map[string][]string{}, performed: map[string][]Performed{}}
	var err error
	e.all, err = services.Open(t.Context(), services.Config{
		Dir: t.TempDir(), Actions: e.actions(o), Vars: o.Vars, Secrets: o.Secrets,
		Logger: slog.New(slog.NewTextHandler(t.Output(), &slog.HandlerOptions{Level: slog.LevelWarn})),
	})
	e.check(err, "opening the engine")
	t.Cleanup(func() { e.check(e.all.Close(), "closing the engine") })
	for address, roles := range o.Users {
		user, err := e.all.Identity.SaveUser(t.Context(), access.Operator(), address, identity.UserRequest{Roles: roles})
		e.check(err, "adding the user "+address)
		e.roles[user.Email] = user.Roles
	}
	return e
}

func (e *Engine) check(err error, doing string) {
	e.t.Helper()
	if err != nil {
		e.t.Fatalf("%s: %v", doing, err)
	}
}

// Publish makes rule sets live. The CSV files of their tables go among them.
func (e *Engine) Publish(files ...ruleset.File) {
	e.t.Helper()
	_, err := e.all.Catalog.Publish(e.t.Context(), access.Operator(), files...)
	e.check(err, "publishing")
	synctest.Wait()
}

// PublishFS publishes the rule sets directly in a folder of fsys, such as ".", with the CSV files that they name.
func (e *Engine) PublishFS(fsys fs.FS, dir string) {
	e.t.Helper()
	paths, err := ruleset.Loader{FS: fsys}.List(dir)
	e.check(err, "reading the rule sets")
	if len(paths) == 0 {
		e.t.Fatalf("the folder %q has no .yaml, .yml or .json file", dir)
	}
	read := func(path string) ruleset.File {
		e.t.Helper()
		content, err := fs.ReadFile(fsys, filepath.ToSlash(path))
		e.check(err, "reading the rule sets")
		return ruleset.File{Path: path, Content: content}
	}
	var files []ruleset.File
	var sheets []string
	for _, path := range paths {
		file := read(path)
		files, sheets = append(files, file), append(sheets, file.SheetPaths()...)
	}
	slices.Sort(sheets)
	for _, path := range slices.Compact(sheets) {
		files = append(files, read(path))
	}
	e.Publish(files...)
}

// Advance lets time pass, with all that comes due in it: waits, reminders, expiry, retries and schedules.
// The engine looks for due work in each minute of it, so a year takes some seconds.
func (e *Engine) Advance(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// GoldenTests runs the tests that are written in the published rule sets, as "fermata test" does. Having none is a failure.
func (e *Engine) GoldenTests() {
	e.t.Helper()
	current, err := e.all.Catalog.Current(e.t.Context())
	e.check(err, "reading the rule sets")
	sets := current.Sets()
	var results []dryrun.TestResult
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		results = append(results, dryrun.Test(e.t.Context(), sets[name], sets)...)
	}
	if len(results) == 0 {
		e.t.Error("no published rule set has tests")
	}
	for _, result := range results {
		if result.Failed() {
			e.t.Error(result.Complaint())
		}
	}
}
