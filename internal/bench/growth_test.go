package bench

import (
	"fmt"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
)

// reportStored closes the engine, and counts every page that the log and its views use.
func reportStored(b *testing.B, e *services.All, dir string) {
	b.StopTimer()
	e.Close()
	db := must(bolt.Open(logFile(dir), 0o600, &bolt.Options{ReadOnly: true}))
	defer db.Close()
	tx := must(db.Begin(false))
	defer tx.Rollback() //nolint:errcheck // it only reads
	stats := tx.Cursor().Bucket().Stats()
	b.ReportMetric(float64(stats.LeafAlloc+stats.BranchAlloc)/float64(b.N), "stored-B/op")
}

func BenchmarkCycle(b *testing.B) {
	for _, clients := range []int{1, 64} {
		b.Run(fmt.Sprint("clients=", clients), func(b *testing.B) {
			dir := b.TempDir()
			e := open(b, dir)
			b.ReportAllocs()
			b.ResetTimer()
			inParallel(clients, b.N, func() { cycle(b, e) })
			reportStored(b, e, dir)
		})
	}
}

func runToEnd(b *testing.B, source string, inputs map[string]any) {
	dir := b.TempDir()
	e := open(b, dir, source)
	for b.Loop() {
		start(b, e, "grow", inputs, runs.Completed)
	}
	reportStored(b, e, dir)
}

func BenchmarkEach(b *testing.B) {
	for _, n := range []int{1000, 10_000} {
		items := make([]int, n)
		for i := range items {
			items[i] = i
		}
		b.Run(fmt.Sprint("items=", n), func(b *testing.B) {
			runToEnd(b, `
name: grow
inputs: {items: {type: list, items: {type: integer}}}
rules:
  - name: add
    do:
      - set: {total: 0}
      - each: {in: items, as: item, do: [{set: {total: "{{ total + item }}"}}, {log: {message: "{{ total }}"}}]}
`, map[string]any{"items": items})
		})
	}
}

func BenchmarkAddingToAList(b *testing.B) {
	for _, n := range []int{2000, 20_000} {
		b.Run(fmt.Sprint("items=", n), func(b *testing.B) {
			runToEnd(b, `
name: grow
inputs: {n: {type: integer}}
rules: [{do: [{set: {list: []}}, {each: {in: lists.range(n), as: item, do: [{set: {list: "{{ list + [item] }}"}}]}}]}]
`, map[string]any{"n": n})
		})
	}
}

func BenchmarkRules(b *testing.B) {
	for _, n := range []int{100, 1000} {
		var source strings.Builder
		source.WriteString("name: grow\ninputs: {total: {type: integer}}\nrules:\n")
		for i := range n {
			fmt.Fprintf(&source, "  - {name: rule_%d, when: total >= 0, do: [{set: {total: '{{ total + %[1]d }}'}}]}\n", i)
		}
		b.Run(fmt.Sprint("rules=", n), func(b *testing.B) { runToEnd(b, source.String(), map[string]any{"total": 0}) })
	}
}
