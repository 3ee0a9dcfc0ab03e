package journal

import "golang.org/x/sync/errgroup"

// Together writes for many items at once, so that they share the log's transactions.
func Together[T any](items []T, write func(T) error) error {
	var group errgroup.Group
	group.SetLimit(128)
	for _, item := range items {
		group.Go(func() error { return write(item) })
	}
	return group.Wait()
}
