package upkeep

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

// A Held is a user, a token, or a run with open links, that came back with a [Restore] and has not been released.
type Held struct {
	// Kind is user, token or run.
	Kind string `json:"kind"`
	// ID is a user's address, or the id of a token or a run.
	ID string `json:"id"`
	// Detail gives a user's roles, a token's name and owner, or a run's rule set and forms.
	Detail string `json:"detail,omitempty"`
}

// A HeldPage is part of a list of what is held. The last has no NextCursor.
type HeldPage struct {
	Held       []Held `json:"held"`
	NextCursor string `json:"next_cursor,omitempty"`
}

// The kinds, in the order in which they are listed and released.
const heldUser, heldToken, heldRun = "user", "token", "run"

// Held lists what is on hold: users, then tokens, then runs.
func (svc *Service) Held(ctx context.Context, p access.Principal, page journal.Page) (result HeldPage, _ error) {
	after, limit, err := page.Parse(0)
	if err := cmp.Or(permit.Admin(p, "list what is held"), err); err != nil {
		return result, err
	}
	kind, id, _ := strings.Cut(string(after), " ")
	if result.Held, err = svc.heldAfter(ctx, Held{Kind: kind, ID: id}, limit+1); len(result.Held) > limit {
		last := result.Held[limit-1]
		result.Held, result.NextCursor = result.Held[:limit], journal.CursorAt([]byte(last.Kind+" "+last.ID))
	}
	for i := 0; i < len(result.Held) && err == nil; i++ {
		if held := &result.Held[i]; held.Kind == heldRun {
			held.Detail, err = svc.runs.DescribeHeldRun(ctx, uuid.MustParse(held.ID))
		}
	}
	return result, err
}

// heldAfter starts at the beginning if last is zero. It gives no run its Detail.
func (svc *Service) heldAfter(ctx context.Context, last Held, limit int) (list []Held, err error) {
	list = []Held{}
	from := map[string]string{last.Kind: last.ID}
	if last.Kind != heldToken && last.Kind != heldRun {
		err = svc.identity.HeldUsers(ctx, from[heldUser], func(u identity.User) bool {
			list = append(list, Held{heldUser, u.Email, strings.Join(u.Roles, ", ")})
			return len(list) < limit
		})
	}
	if err == nil && last.Kind != heldRun && len(list) < limit {
		err = svc.identity.HeldTokens(ctx, from[heldToken], func(t identity.Token) bool {
			list = append(list, Held{heldToken, t.ID, strings.TrimSuffix(t.Name+", for "+t.Owner, ", for ")})
			return len(list) < limit
		})
	}
	if err != nil {
		return nil, err
	}
	after, _ := uuid.Parse(from[heldRun]) // no run has the zero id
	err = svc.Journal.View(ctx, runs.HeldView, func(rows eventlog.Cursor) error {
		for k, _ := rows.Seek(after[:]); k != nil && len(list) < limit; k, _ = rows.Next() {
			if !bytes.Equal(k, after[:]) {
				list = append(list, Held{Kind: heldRun, ID: uuid.UUID(k).String()})
			}
		}
		return nil
	})
	return list, err
}
