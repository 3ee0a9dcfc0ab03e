package datadir

import (
	"strings"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/console"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/triggers"
)

// Index derives every view from a stream's latest commit.
func Index(c eventlog.Commit) []eventlog.Row {
	for _, kind := range rowsByPrefix {
		if strings.HasPrefix(c.Stream, kind.prefix) {
			return kind.rows(c)
		}
	}
	return append(journal.RecordRows(c), console.Rows(c)...)
}

// rowsByPrefix lists the streams that are more than plain records.
var rowsByPrefix = []struct {
	prefix string
	rows   eventlog.Index
}{
	{journal.RunStreamPrefix, runs.Rows},
	{runs.AccountStreamPrefix, runs.AccountRows},
	{runs.LostStreamPrefix, runs.LostRows},
	{triggers.StreamPrefix, triggers.Rows},
}
