package services

import (
	"context"
	"errors"
	"fmt"

	"github.com/fermata/fermata/internal/base/cluster"
	"github.com/fermata/fermata/internal/base/host"
)

// join puts the cluster's log, if there is one, in front of the folder's. Neither kind of folder may pass for the other.
func (c *Config) join(ctx context.Context) error {
	end, err := c.store.Sync(ctx)
	switch isNode := c.store.ReplicaOf() != ""; {
	case err != nil, c.Cluster == nil && !isNode:
		return err
	case c.Cluster == nil:
		return fmt.Errorf("%s belongs to a cluster's node; start it with --cluster, or restore a backup to leave the cluster", c.Dir)
	case !isNode && end > 0:
		return fmt.Errorf(
			`%s holds a single server's data; move it into the cluster with "fermata cluster import", or give the node an empty folder`,
			c.Dir,
		)
	}
	config := c.Cluster.Config(c.Key)
	config.Logger, config.Progress = c.Logger, host.LoggedProgress(c.Logger).Of("copying the cluster's log")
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

// Done is closed when a cluster's node can no longer follow the log, or is closed. For an engine alone it is nil.
func (e *All) Done() <-chan struct{} {
	if shared, ok := e.Log.(*cluster.Log); ok {
		return shared.Done()
	}
	return nil
}

// Err says why [All.Done] is closed, and is nil until then.
func (e *All) Err() error {
	if shared, ok := e.Log.(*cluster.Log); ok {
		return e.config.withRemedy(shared.Err())
	}
	return nil
}
