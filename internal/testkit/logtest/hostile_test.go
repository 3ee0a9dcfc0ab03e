package logtest_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/testkit/logtest"
)

func TestHostileConforms(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			logtest.Conform(t, func(_ *testing.T, index eventlog.Index) eventlog.Log { return logtest.NewHostile(seed, index) })
		})
	}
}

func TestHostileShowsEveryFault(t *testing.T) {
	log, seen := logtest.NewHostile(1, nil), map[string]bool{}
	for i := range 200 {
		stream := fmt.Sprint(i)
		err := log.Append(t.Context(), eventlog.Commit{Stream: stream, Version: 1})
		early, _ := log.Load(t.Context(), stream, 0, 1)
		end, _ := log.Sync(t.Context())
		written, _ := log.Load(t.Context(), stream, 0, 1)
		unknown := errors.Is(err, eventlog.ErrUnknownOutcome)
		for fault, now := range map[string]bool{
			"a lagging read":   len(early) < len(written),
			"a false conflict": errors.Is(err, eventlog.ErrConflict),
			"a lost request":   unknown && len(written) == 0,
			"a lost reply":     unknown && len(written) == 1,
			"a gap":            int(end) > i+1,
		} {
			seen[fault] = seen[fault] || now
		}
	}
	for fault, happened := range seen {
		if !happened {
			t.Errorf("200 appends never met %s", fault)
		}
	}
}
