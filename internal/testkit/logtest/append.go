package logtest

import (
	"context"
	"errors"

	"github.com/fermata/fermata/eventlog"
)

// Append appends c as a careful caller does: it settles unknown outcomes, and
// returns [eventlog.ErrConflict] only if c's version is really not the next.
func Append(ctx context.Context, log eventlog.Log, c eventlog.Commit) error {
	for {
		err := log.Append(ctx, c)
		if errors.Is(err, eventlog.ErrUnknownOutcome) && ctx.Err() == nil {
			continue
		}
		if !errors.Is(err, eventlog.ErrConflict) {
			return err
		}
		commits, loadErr := loadAll(ctx, log, c.Stream)
		if loadErr != nil || c.Version != uint64(len(commits))+1 {
			return errors.Join(err, loadErr)
		}
	}
}

func loadAll(ctx context.Context, log eventlog.Log, stream string) (all []eventlog.Commit, _ error) {
	if _, err := log.Sync(ctx); err != nil {
		return nil, err
	}
	for {
		page, err := log.Load(ctx, stream, uint64(len(all)), 100)
		if len(page) == 0 {
			return all, err
		}
		all = append(all, page...)
	}
}
