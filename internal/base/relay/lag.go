package relay

import "context"

// Lag returns how many positions of the log NATS has yet to acknowledge.
func (r *Relay) Lag(ctx context.Context) (uint64, error) {
	sent := r.Position()
	end, err := r.config.Log.Sync(ctx)
	return uint64(end - min(sent, end)), err
}
