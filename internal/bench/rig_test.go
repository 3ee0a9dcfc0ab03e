package bench

import (
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

var operator = access.Operator()

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(b *testing.B, dir string, sources ...string) *services.All {
	e := must(services.Open(b.Context(), services.Config{Dir: dir, Logger: slog.New(slog.NewTextHandler(b.Output(), nil))}))
	b.Cleanup(func() { e.Close() })
	files := must(ruleset.ReadFiles("testdata"))
	for _, source := range sources {
		files = append(files, ruleset.File{Path: "inline.yaml", Content: []byte(source)})
	}
	must(e.Catalog.Publish(b.Context(), operator, files...))
	return e
}

func start(b *testing.B, e *services.All, name string, inputs map[string]any, want runs.Status) runs.Result {
	result := must(e.Runs.Start(b.Context(), operator, runs.StartRequest{Ruleset: name, Inputs: inputs}))
	if result.Status != want {
		panic(result)
	}
	return result
}

func pause(b *testing.B, e *services.All) runs.Result {
	return start(b, e, "approval_cycle", map[string]any{"id": "order-1234", "amount": 900, "note": "Two nights in Lisbon"}, runs.Paused)
}

func cycle(b *testing.B, e *services.All) {
	answer := runs.Submission{Values: map[string]any{"approved": true, "bonus": 7}}
	if result := must(e.Runs.Submit(b.Context(), operator, pause(b, e).Form.URL, answer)); result.Status != runs.Completed {
		panic(result)
	}
}

// inParallel calls f n times in all.
func inParallel(clients, n int, f func()) {
	var done atomic.Int64
	var all sync.WaitGroup
	for range clients {
		all.Go(func() {
			for done.Add(1) <= int64(n) {
				f()
			}
		})
	}
	all.Wait()
}

func logFile(dir string) string { return filepath.Join(dir, "fermata.db") }

func fileSize(dir string) int64 { return must(os.Stat(logFile(dir))).Size() }
