package workflow

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/eventlog"
)

// headStart is how long a node leaves new work to the one that committed it.
const headStart = 200 * time.Millisecond

// watchOthers passes on the news of other nodes' commits, as the engine does for its own when it makes them.
func (e *Engine) watchOthers(after eventlog.Position) {
	s := e.scheduler
	news := make(chan dueNews, 4096)
	s.goroutines.Go(func() { s.takeUp(news) })
	defer close(news)
	for s.scanning.Err() == nil && e.Err() == nil {
		var due []eventlog.Row
		s.persist(s.working, "follow the other nodes", func() error {
			commits, err := e.config.log.Follow(s.scanning, after, 1024)
			for i := 0; i < len(commits) && err == nil; i++ {
				if err = e.hear(s.scanning, commits[i]); err == nil {
					after, due = commits[i].Position, append(due, dueRows(commits[i])...)
				}
			}
			return err
		})
		if len(due) > 0 {
			news <- dueNews{due, time.Now()}
		}
	}
}

// dueNews is rows of the due view, and when they were heard of.
type dueNews struct {
	rows []eventlog.Row
	at   time.Time
}

func dueRows(c eventlog.Commit) []eventlog.Row {
	return slices.DeleteFunc(index(c), func(row eventlog.Row) bool { return row.View != dueView })
}

// takeUp expects the jobs that are still to be done after their head start.
func (s *scheduler) takeUp(news <-chan dueNews) {
	for n := range news {
		s.pause(time.Until(n.at.Add(headStart)))
		s.persist(s.working, "find due work", func() error { return s.recheck(n.rows) })
	}
}

func (e *Engine) hear(ctx context.Context, c eventlog.Commit) (err error) {
	e.claims.hear(c)
	if id, isRun := runOfStream(c.Stream); isRun {
		e.scheduler.changed(c.Stream, party{}, nil)
		if r := e.live.inUse(id); r != nil {
			r.heard.Store(c.Version)
			r.changed.fire()
		}
		return nil
	}
	switch kind, _, _ := strings.Cut(c.Stream, "/"); kind {
	case catalogStream:
		_, err = e.currentCatalog(onLease(ctx))
	case tokenKind:
		e.tokensChanged.fire()
	case string(Storage), string(Context):
		e.filesChanged.fire()
	}
	return err
}
