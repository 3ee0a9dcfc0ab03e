// Package binary builds the fermata command and runs it in tests, as a user would.
// A package that uses it calls [Main] from its TestMain.
package binary

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
)

var buildDir string

// Main runs the tests, then removes the binary.
func Main(m *testing.M) {
	var err error
	if buildDir, err = os.MkdirTemp("", "fermata-binary"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(buildDir)
	m.Run()
}

// InRepository turns a path from the repository's root into an absolute one.
func InRepository(path string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "../../../..", path)
}

var build = sync.OnceValues(func() (string, error) {
	if buildDir == "" {
		return "", errors.New("call binary.Main from TestMain")
	}
	path, source := filepath.Join(buildDir, "fermata"), InRepository("cmd/fermata")
	// Reading the folders makes "go test" drop its cached result when a command changes.
	for _, dir := range []string{"cmd", "internal/command", "internal/surface"} {
		if err := filepath.WalkDir(InRepository(dir), func(_ string, _ fs.DirEntry, err error) error { return err }); err != nil {
			return "", err
		}
	}
	cmd := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path)
	cmd.Dir = source
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, output)
	}
	return path, nil
})

// Path is that of the binary, which is built on first use.
func Path(t testing.TB) string {
	t.Helper()
	path, err := build()
	if err != nil {
		t.Fatalf("building fermata: %v", err)
	}
	return path
}

// Environ is the test's environment without Fermata's own variables, and with more.
func Environ(more ...string) []string {
	return append(slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "FERMATA_") }), more...)
}

// Command prepares the binary, which is killed if it outlives the test.
func Command(t testing.TB, args ...string) *exec.Cmd {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), Path(t), args...)
	cmd.Env = Environ()
	return cmd
}

// A Result is what a command printed, and its exit code.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Run waits for a command, whatever its exit code.
func Run(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{stdout.String(), stderr.String(), cmd.ProcessState.ExitCode()}
}

// JSON runs a client command with --json. It must succeed.
func JSON[T any](s *Server, args ...string) (value T) {
	s.t.Helper()
	output := s.Run(append(slices.Clip(args), "--json")...)
	if err := json.Unmarshal([]byte(output), &value); err != nil {
		s.t.Fatalf("fermata %s: %v in\n%s", strings.Join(args, " "), err, output)
	}
	return value
}
