// Package testkit opens real engines for tests. Its sub-packages hold the other real parts.
package testkit

import (
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/ruleset"
)

// AdminToken is that of every engine that this package opens.
const AdminToken = "admin-token-of-the-tests"

// Engine opens an engine on a temporary folder, with the examples and the given rule sets published.
func Engine(t testing.TB, sources ...string) *services.All {
	t.Helper()
	return open(t, "", sources)
}

// Serve is Engine with a server on loopback, whose address is the engine's base URL.
func Serve(t testing.TB, handler func(*services.All) http.Handler, sources ...string) *services.All {
	t.Helper()
	return ServeUnder(t, "", handler, sources...)
}

// ServeUnder is Serve with a path, such as /flows, in the base URL. The handler gets paths without it.
func ServeUnder(t testing.TB, path string, handler func(*services.All) http.Handler, sources ...string) *services.All {
	t.Helper()
	server := httptest.NewUnstartedServer(nil)
	e := open(t, "http://"+server.Listener.Addr().String()+path, sources)
	server.Config.Handler = http.StripPrefix(path, handler(e))
	server.Start()
	t.Cleanup(func() {
		e.Drain()
		server.CloseClientConnections()
		server.Close()
	})
	return e
}

func open(t testing.TB, baseURL string, sources []string) *services.All {
	t.Helper()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	e, err := services.Open(t.Context(), services.Config{
		Dir: t.TempDir(), BaseURL: baseURL, AdminToken: AdminToken,
		Actions: effect.Standard([]string{"127.0.0.1"}, nil, nil), Logger: slog.New(slog.NewTextHandler(t.Output(), nil)),
	})
	check(err)
	t.Cleanup(func() { check(e.Close()) })

	var files []ruleset.File
	names, err := fs.Glob(examples.Files, "*")
	check(err)
	for _, name := range names {
		content, err := examples.Files.ReadFile(name)
		check(err)
		files = append(files, ruleset.File{Path: name, Content: content})
	}
	_, err = e.Catalog.Publish(t.Context(), access.Operator(), files...)
	check(err)
	if files = nil; len(sources) > 0 { // apart, since one may replace an example
		for i, source := range sources {
			files = append(files, ruleset.File{Path: fmt.Sprintf("%d.yaml", i), Content: []byte(source)})
		}
		_, err = e.Catalog.Publish(t.Context(), access.Operator(), files...)
		check(err)
	}
	return e
}
