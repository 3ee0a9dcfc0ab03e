package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/base/journal"
)

// A Cluster says where engines keep the log that they share.
type Cluster struct {
	// Conn reaches NATS servers with JetStream. It should reconnect for ever, and outlive the engine.
	Conn *nats.Conn
	// Replicas is how many of the servers must hold the log. The default is 3.
	Replicas int
}

func (c Cluster) config(key []byte) cluster.Config {
	return cluster.Config{Conn: c.Conn, Replicas: c.Replicas, KeyCheck: digestOf("key check", string(key))}
}

// join puts the cluster's log, if there is one, in front of the folder's. Neither kind of folder may pass for the other.
func (c *Config) join(ctx context.Context) error {
	end, err := c.store.Sync(ctx)
	switch isNode := c.store.ReplicaOf() != ""; {
	case err != nil, c.Cluster == nil && !isNode:
		return err
	case c.Cluster == nil:
		return fmt.Errorf("%s belongs to a cluster's node; start it with --cluster, or restore a backup to leave the cluster", c.Dir)
	case !isNode && end > 0:
		return fmt.Errorf(`%s holds a single server's data; move it into the cluster with "fermata cluster import", or give the node an empty folder`, c.Dir)
	}
	config := c.Cluster.config(c.Key)
	config.Logger, config.Progress = c.Logger, loggedProgress(c.Logger).of("copying the cluster's log")
	shared, err := cluster.Open(ctx, config, c.store)
	if err == nil {
		c.log, c.objects = shared, shared
	}
	return c.withRemedy(err)
}

// withRemedy tells an operator what to do about lost commits.
func (c *Config) withRemedy(err error) error {
	if !errors.Is(err, cluster.ErrLost) {
		return err
	}
	const remedy = `if NATS cannot get the commits back, run "fermata cluster import" on the node whose copy ends last`
	end, _ := c.store.Sync(context.Background()) // it fails only once the engine has closed
	return fmt.Errorf("%w\nThis node's copy ends at position %d; %s", err, end, remedy)
}

func (e *Engine) clustered() bool { return e.config.objects != nil }

// Done is closed when a cluster's node can no longer follow the log, or is closed. For an engine alone it is nil.
func (e *Engine) Done() <-chan struct{} {
	if shared, ok := e.config.log.(*cluster.Log); ok {
		return shared.Done()
	}
	return nil
}

// Err says why [Engine.Done] is closed, and is nil until then.
func (e *Engine) Err() error {
	if shared, ok := e.config.log.(*cluster.Log); ok {
		return e.config.withRemedy(shared.Err())
	}
	return nil
}

// onLease is for reads that may lag other nodes' writes by a lease. They fail on a node that has none.
func onLease(ctx context.Context) context.Context {
	return eventlog.AsOf(ctx, time.Now().Add(-cluster.Lease))
}

func (e *Engine) outOfTouch(ctx context.Context) bool {
	if !e.clustered() {
		return false
	}
	_, err := e.config.log.Sync(onLease(ctx))
	return err != nil
}

// outwaitLeases returns once every read [onLease] includes what has been written.
func (e *Engine) outwaitLeases(ctx context.Context) error {
	if !e.clustered() {
		return nil
	}
	select {
	case <-time.After(cluster.Lease):
		return nil
	case <-ctx.Done():
		return journal.Refusal(ctx.Err())
	}
}
