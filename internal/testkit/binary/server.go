package binary

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/server"
	"github.com/fermata/fermata/internal/testkit/ports"
)

// Options add to a plain "fermata serve" on reserved loopback ports.
type Options struct {
	// Dir is the data folder. The default is a new one.
	Dir   string
	Flags []string
	// Env holds NAME=VALUE entries.
	Env []string
}

// A Server is a running "fermata serve", with the values of its server.json.
type Server struct {
	*Process
	server.Info
	// Options may be changed before a Restart.
	Options

	t testing.TB
}

// Serve returns once the server is ready.
func Serve(t testing.TB, options Options) *Server {
	t.Helper()
	options.Dir = cmp.Or(options.Dir, filepath.Join(t.TempDir(), "data"))
	s := &Server{t: t, Options: options}
	s.start(ports.Address(t), ports.Address(t))
	return s
}

// Examples is Serve with the examples published and MCP on.
func Examples(t testing.TB, flags ...string) *Server {
	t.Helper()
	return Serve(t, Options{Flags: append([]string{"--rules", InRepository("examples"), "--mcp"}, flags...)})
}

// Restart kills the server if it still runs, and starts it on the same folder and ports with a new log.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	s.start(strings.TrimPrefix(s.URL, "http://"), strings.TrimPrefix(s.NATSURL, "nats://"))
}

func (s *Server) start(listen, natsListen string) {
	s.t.Helper()
	cmd := s.Command(append([]string{"serve"}, s.Flags...)...)
	cmd.Env = append(cmd.Env, "FERMATA_LISTEN="+listen)
	if !strings.Contains(strings.Join(s.Flags, " "), "--nats-url") {
		cmd.Env = append(cmd.Env, "FERMATA_NATS_LISTEN="+natsListen)
	}
	cmd.Env = append(cmd.Env, s.Env...)
	s.Process = Start(s.t, cmd)
	s.Await(`msg=ready|"msg":"ready"`)
	var err error
	if s.Info, err = server.ReadInfo(s.Dir); err != nil {
		s.t.Fatal(err)
	}
}

// Command prepares a command whose --data is the server's folder.
func (s *Server) Command(args ...string) *exec.Cmd {
	s.t.Helper()
	cmd := Command(s.t, args...)
	cmd.Env = append(cmd.Env, "FERMATA_DATA="+s.Dir)
	return cmd
}

// Try runs a command that may fail.
func (s *Server) Try(args ...string) Result {
	s.t.Helper()
	return Run(s.t, s.Command(args...))
}

// Run runs a command that must succeed, and returns its standard output.
func (s *Server) Run(args ...string) string {
	s.t.Helper()
	result := s.Try(args...)
	if result.Code != 0 {
		s.t.Fatalf("fermata %s: exit %d\n%s%s", strings.Join(args, " "), result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

// Publish publishes rule sets, given as YAML, in one step.
func (s *Server) Publish(sources ...string) {
	s.t.Helper()
	dir := s.t.TempDir()
	for i, source := range sources {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%d.yaml", i)), []byte(source), 0o600); err != nil {
			s.t.Fatal(err)
		}
	}
	s.Run("publish", dir)
}
