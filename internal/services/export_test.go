package services

import (
	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/blob"
)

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
