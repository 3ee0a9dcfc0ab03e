package identity

import (
	"context"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
)

// uses hold when each token was last used. A call only notes that in memory.
func (svc *Service) uses() journal.Records[time.Time] {
	return journal.Records[time.Time]{Journal: svc.Journal, Kind: "use"}
}

func (svc *Service) lastUse(ctx context.Context, id string) (time.Time, error) {
	if at, noted := svc.lastUses.Load(id); noted {
		return at.(time.Time), nil
	}
	at, err := svc.uses().Get(ctx, id)
	if at == nil {
		return time.Time{}, err
	}
	return *at, err
}

// StoreUses writes the noted uses every few minutes, and as the engine closes. One that fails stays noted.
func (svc *Service) StoreUses() {
	const interval = 5 * time.Minute
	for open := true; open; {
		select {
		case <-time.After(interval):
		case <-svc.Open.Done():
			open = false
		}
		for id, at := range svc.lastUses.Range {
			change := journal.Change{Type: "token.used", By: access.Actor{Kind: access.KindAgent, ID: id.(string)}}
			_, err := svc.uses().Update(svc.Working, id.(string), change, func(stored *time.Time) (*time.Time, error) {
				if stored != nil && stored.After(at.(time.Time)) { // on another node
					return stored, nil
				}
				return new(at.(time.Time)), nil
			})
			if err == nil {
				svc.lastUses.CompareAndDelete(id, at)
			}
		}
	}
}
