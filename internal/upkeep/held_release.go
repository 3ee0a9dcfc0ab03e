package upkeep

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A ReleaseRequest names what to release, or else asks for All.
type ReleaseRequest struct {
	// IDs are those of [Held].
	IDs []string `json:"ids,omitempty"`
	All bool     `json:"all,omitempty"`
}

// Released counts what a call released. What was not held does not count.
type Released struct {
	Users  int `json:"users"`
	Tokens int `json:"tokens"`
	Runs   int `json:"runs"`
	// Stuck names the runs that stay held, because this server cannot load them.
	Stuck []string `json:"stuck,omitempty"`
}

// Release lets what a [Restore] held work again. A link then lasts as long as it had left at the time of the backup.
// If one of the ids is wrong it releases nothing. If it is cut short, it can be repeated.
func (svc *Service) Release(ctx context.Context, p access.Principal, request ReleaseRequest) (result Released, _ error) {
	if err := permit.Admin(p, "release what is held"); err != nil {
		return result, err
	}
	if request.All == (len(request.IDs) > 0) || len(request.IDs) > journal.MaxPageSize {
		return result, fault.From(forms.Errors{"ids": "name 1 to 1,000 things, or ask for all, but not both"})
	}
	if !request.All {
		named, err := svc.findNamed(ctx, p, request.IDs)
		if err == nil {
			err = svc.releaseEach(ctx, p.Actor, named, &result)
		}
		return result, err
	}
	for last := (Held{}); ; {
		batch, err := svc.heldAfter(ctx, last, journal.MaxPageSize)
		if err == nil {
			err = svc.releaseEach(ctx, p.Actor, batch, &result)
		}
		if err != nil || len(batch) == 0 {
			return result, err
		}
		last = batch[len(batch)-1]
	}
}

// findNamed tells the kinds of id by their shapes.
func (svc *Service) findNamed(ctx context.Context, p access.Principal, ids []string) (named []Held, err error) {
	for _, id := range ids {
		id = strings.ToLower(strings.TrimSpace(id))
		held, found := Held{Kind: heldToken, ID: id}, false
		switch runID, notRun := uuid.Parse(id); {
		case strings.Contains(id, "@"):
			held.Kind = heldUser
			found, err = svc.identity.HasAccount(ctx, id)
		case notRun == nil:
			_, err = svc.runs.Run(ctx, p, id, 0)
			held, found = Held{Kind: heldRun, ID: runID.String()}, err == nil
		default:
			found, err = svc.identity.ReleasableToken(ctx, id, ids)
		}
		if err != nil && !fault.Is(err, fault.NotFound) {
			return nil, err
		}
		if !found {
			return nil, fault.New(
				fault.NotFound,
				"%.254q is no user's address, and the id of no run or live token; nothing was released",
				id,
			)
		}
		named = append(named, held)
	}
	return named, nil
}

// releaseEach goes kind by kind, so that at no moment does a token work whose owner is held.
func (svc *Service) releaseEach(ctx context.Context, by access.Actor, list []Held, result *Released) error {
	var counting sync.Mutex
	for _, step := range []struct {
		kind    string
		release func(ctx context.Context, by access.Actor, id string) (wasHeld bool, _ error)
		count   *int
	}{
		{heldUser, svc.identity.ReleaseUser, &result.Users},
		{heldToken, svc.identity.ReleaseToken, &result.Tokens},
		{heldRun, svc.runs.ReleaseRun, &result.Runs},
	} {
		err := journal.Together(
			slices.DeleteFunc(slices.Clone(list), func(h Held) bool { return h.Kind != step.kind }),
			func(h Held) error {
				wasHeld, err := step.release(ctx, by, h.ID)
				counting.Lock()
				defer counting.Unlock()
				switch {
				case h.Kind == heldRun && fault.Is(err, fault.Internal):
					result.Stuck = append(result.Stuck, h.ID)
					return nil
				case err == nil && wasHeld:
					*step.count++
				}
				return err
			},
		)
		if err != nil {
			return err
		}
	}
	slices.Sort(result.Stuck)
	return nil
}
