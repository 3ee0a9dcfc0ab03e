package journal_test

import (
	"context"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
)

type readCounter struct {
	eventlog.Log
	reads int
}

func (l *readCounter) View(ctx context.Context, view string, read func(eventlog.Cursor) error) error {
	l.reads++
	return l.Log.View(ctx, view, read)
}

func TestAScanOfManyRecordsIsSeveralReadsAndMissesNone(t *testing.T) {
	const records = 10_000
	store, err := eventlog.Open(filepath.Join(t.TempDir(), "log"), journal.RecordRows)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	messages := make([]eventlog.Message, records)
	for i := range messages {
		messages[i].Position = eventlog.Position(i + 1)
		messages[i].Data, _ = eventlog.Pack(eventlog.Commit{Stream: fmt.Sprintf("number/%05d", i), Version: 1, Summary: fmt.Append(nil, i)})
	}
	if _, err := store.Apply(messages); err != nil {
		t.Fatal(err)
	}
	log, next := &readCounter{Log: store}, 0
	err = journal.Records[int]{Journal: journal.Journal{Log: log}, Kind: "number"}.Scan(t.Context(), "", "", func(_ string, n *int) bool {
		next++
		return *n == next-1
	})
	if err != nil || next != records || log.reads < 3 {
		t.Errorf("%d records in %d reads, and %v", next, log.reads, err)
	}
}
