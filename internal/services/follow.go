package services

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
)

// watchOthers passes on the news of other nodes' commits, as the services do for their own when they make them.
func (e *All) watchOthers(after eventlog.Position) {
	news := e.scheduler.News()
	defer close(news)
	for e.Open.Err() == nil && e.Err() == nil {
		var due []eventlog.Row
		e.scheduler.Persist(e.Working, "follow the other nodes", func() error {
			commits, err := e.Log.Follow(e.Open, after, 1024)
			for i := 0; i < len(commits) && err == nil; i++ {
				if err = e.hear(e.Open, commits[i]); err == nil {
					after, due = commits[i].Position, append(due, dueRows(commits[i])...)
				}
			}
			return err
		})
		if len(due) > 0 {
			news <- scheduler.DueNews{Rows: due, At: time.Now()}
		}
	}
}

func dueRows(c eventlog.Commit) []eventlog.Row {
	return slices.DeleteFunc(datadir.Index(c), func(row eventlog.Row) bool { return row.View != scheduler.DueView })
}

func (e *All) hear(ctx context.Context, c eventlog.Commit) (err error) {
	e.Runs.Hear(c)
	switch kind, _, _ := strings.Cut(c.Stream, "/"); kind {
	case catalog.Stream:
		_, err = e.Catalog.Current(host.OnLease(ctx))
	case identity.TokenKind:
		e.Identity.Hear()
	case string(files.Storage), string(files.Context):
		e.Files.Hear()
	}
	return err
}
