package workflow

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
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
func (e *Engine) Release(ctx context.Context, p access.Principal, request ReleaseRequest) (result Released, _ error) {
	if err := needAdmin(p, "release what is held"); err != nil {
		return result, err
	}
	if request.All == (len(request.IDs) > 0) || len(request.IDs) > maxPageSize {
		return result, fault.From(forms.Errors{"ids": "name 1 to 1,000 things, or ask for all, but not both"})
	}
	if !request.All {
		named, err := e.findNamed(ctx, p, request.IDs)
		if err == nil {
			err = e.releaseEach(ctx, p.Actor, named, &result)
		}
		return result, err
	}
	for last := (Held{}); ; {
		batch, err := e.heldAfter(ctx, last, maxPageSize)
		if err == nil {
			err = e.releaseEach(ctx, p.Actor, batch, &result)
		}
		if err != nil || len(batch) == 0 {
			return result, err
		}
		last = batch[len(batch)-1]
	}
}

// findNamed tells the kinds of id by their shapes.
func (e *Engine) findNamed(ctx context.Context, p access.Principal, ids []string) (named []Held, err error) {
	for _, id := range ids {
		id = strings.ToLower(strings.TrimSpace(id))
		held, found := Held{Kind: heldToken, ID: id}, false
		switch runID, notRun := uuid.Parse(id); {
		case strings.Contains(id, "@"):
			var user *storedUser
			user, err = e.users().Get(ctx, id)
			held.Kind, found = heldUser, user != nil
		case notRun == nil:
			_, err = e.Run(ctx, p, id, 0)
			held, found = Held{Kind: heldRun, ID: runID.String()}, err == nil
		default:
			found, err = e.releasableToken(ctx, id, ids)
		}
		if err != nil && !fault.Is(err, fault.NotFound) {
			return nil, err
		}
		if !found {
			return nil, fault.New(fault.NotFound, "%.254q is no user's address, and the id of no run or live token; nothing was released", id)
		}
		named = append(named, held)
	}
	return named, nil
}

// releasableToken refuses a token whose owner stays held, since it acts as that person.
func (e *Engine) releasableToken(ctx context.Context, id string, along []string) (found bool, err error) {
	t, err := e.tokens().Get(ctx, id)
	if err != nil || t == nil || t.ended() {
		return false, err
	}
	owner, err := e.users().Get(ctx, t.Owner)
	isOwner := func(id string) bool { return strings.EqualFold(strings.TrimSpace(id), t.Owner) }
	if t.Held && owner.refuseHeld() != nil && !slices.ContainsFunc(along, isOwner) {
		err = fault.New(fault.Conflict, "the token %s acts for %s, who is held; nothing was released", id, t.Owner).WithHint("Name that address as well.")
	}
	return true, err
}

// releaseEach goes kind by kind, so that at no moment does a token work whose owner is held.
func (e *Engine) releaseEach(ctx context.Context, by access.Actor, list []Held, result *Released) error {
	var counting sync.Mutex
	for _, step := range []struct {
		kind    string
		release func(ctx context.Context, by access.Actor, id string) (wasHeld bool, _ error)
		count   *int
	}{{heldUser, e.releaseUser, &result.Users}, {heldToken, e.releaseToken, &result.Tokens}, {heldRun, e.releaseRun, &result.Runs}} {
		err := together(slices.DeleteFunc(slices.Clone(list), func(h Held) bool { return h.Kind != step.kind }), func(h Held) error {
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
		})
		if err != nil {
			return err
		}
	}
	slices.Sort(result.Stuck)
	return nil
}

func (e *Engine) releaseUser(ctx context.Context, by access.Actor, email string) (wasHeld bool, err error) {
	_, err = e.users().Update(ctx, email, journal.Change{Type: "user.released", By: by}, func(u *storedUser) (*storedUser, error) {
		if wasHeld = u != nil && u.Held; wasHeld {
			u.Held = false
		}
		return u, nil
	})
	return wasHeld, err
}

func (e *Engine) releaseToken(ctx context.Context, by access.Actor, id string) (wasHeld bool, err error) {
	_, err = e.tokens().Update(ctx, id, journal.Change{Type: "token.released", By: by}, func(t *storedToken) (*storedToken, error) {
		wasHeld, t.Held = t.Held, false
		return t, nil
	})
	return wasHeld, err
}

func (e *Engine) releaseRun(ctx context.Context, by access.Actor, id string) (wasHeld bool, _ error) {
	r, err := e.hold(ctx, uuid.MustParse(id))
	if errors.Is(err, eventlog.ErrErased) { // since it was listed
		return false, nil
	}
	if err != nil {
		return false, err
	}
	defer r.release()
	err = r.change(ctx, func() (next proposal, _ error) {
		if wasHeld = len(r.state.HeldForms()) > 0; wasHeld {
			next.command = run.Release{By: by}
		}
		return next, nil
	})
	return wasHeld, err
}
