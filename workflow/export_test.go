package workflow

import (
	"context"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
	"github.com/fermata/fermata/internal/base/relay"
)

// Index is what a log needs to hold an engine's views.
var Index eventlog.Index = index

type namedLog struct{ eventlog.Log }

func (namedLog) ID() string { return "test" }

// WithLog makes an engine use log in place of the file in its folder.
func (c Config) WithLog(log eventlog.Log) Config {
	c.log = namedLog{log}
	return c
}

// WithCluster is WithLog for a log that other nodes share.
func (c Config) WithCluster(log eventlog.Log, objects blob.Objects) Config {
	c.objects = objects
	return c.WithLog(log)
}

// MessagesOf returns what the relay publishes for a commit.
func (e *Engine) MessagesOf(ctx context.Context, c eventlog.Commit) ([]relay.Message, error) {
	return e.messages(ctx, c)
}
