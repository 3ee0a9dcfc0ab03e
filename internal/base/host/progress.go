package host

import (
	"log/slog"
	"time"

	"golang.org/x/time/rate"

	"github.com/fermata/fermata/eventlog"
)

// Progress hears how far a step of some long work has come. It may be nil.
type Progress func(step string, done, total int64)

// Of is the progress of one step.
func (p Progress) Of(step string) eventlog.Progress {
	return func(done, total int64) {
		if p != nil {
			p(step, done, total)
		}
	}
}

// LoggedProgress says nothing of work that is done in one go.
func LoggedProgress(logger *slog.Logger) Progress {
	now := rate.Sometimes{Interval: 5 * time.Second}
	return func(step string, done, total int64) {
		if done < total {
			now.Do(func() { logger.Info(step, "done", done, "total", total) })
		}
	}
}
