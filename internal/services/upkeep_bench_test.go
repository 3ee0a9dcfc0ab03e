package services_test

import (
	"bytes"
	"cmp"
	"io"
	"sync"
	"testing"

	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
)

// An operation handles a folder of 100,000 paused runs.
func BenchmarkUpkeep(b *testing.B) {
	const clients, runsEach = 100, 1000
	ctx, dir := b.Context(), b.TempDir()
	check := func(err error) {
		if err != nil {
			b.Error(err)
		}
	}
	e, err := services.Open(ctx, services.Config{Dir: dir})
	if err != nil {
		b.Fatal(err)
	}
	check(errOf(e.Catalog.Publish(ctx, operator, sourceFiles(askSource)...)))
	var starting sync.WaitGroup
	for range clients {
		starting.Go(func() {
			for range runsEach {
				check(errOf(e.Runs.Start(ctx, operator, runs.StartRequest{Ruleset: "ask"})))
			}
		})
	}
	starting.Wait()
	check(e.Close())

	var saved bytes.Buffer
	measure := func(name string, work func() error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				check(work())
			}
		})
	}
	measure("backup", func() error {
		backup, err := upkeep.Backup(ctx, dir, nil)
		if saved.Reset(); err != nil {
			return err
		}
		return cmp.Or(errOf(io.Copy(&saved, backup)), backup.Close())
	})
	measure("restore", func() error {
		return errOf(upkeep.Restore(ctx, b.TempDir(), bytes.NewReader(saved.Bytes()), upkeep.RestoreOptions{}))
	})
	measure("verify", func() error {
		found, err := upkeep.Verify(ctx, dir, nil)
		if found.Runs != clients*runsEach || len(found.Damage) > 0 {
			b.Errorf("%+v", found)
		}
		return err
	})
	measure("rebuild", func() error { return datadir.RebuildViews(ctx, dir, nil) })
	measure("compact", func() error { return errOf(upkeep.Compact(ctx, dir, nil)) })
}
