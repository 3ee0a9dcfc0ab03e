package workflow

import (
	"bytes"
	"cmp"
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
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
func (e *Engine) Held(ctx context.Context, p access.Principal, page Page) (result HeldPage, _ error) {
	after, limit, err := page.parse(0)
	if err := cmp.Or(needAdmin(p, "list what is held"), err); err != nil {
		return result, err
	}
	kind, id, _ := strings.Cut(string(after), " ")
	if result.Held, err = e.heldAfter(ctx, Held{Kind: kind, ID: id}, limit+1); len(result.Held) > limit {
		last := result.Held[limit-1]
		result.Held, result.NextCursor = result.Held[:limit], cursorAt([]byte(last.Kind+" "+last.ID))
	}
	for i := 0; i < len(result.Held) && err == nil; i++ {
		if held := &result.Held[i]; held.Kind == heldRun {
			held.Detail, err = e.describeHeldRun(ctx, uuid.MustParse(held.ID))
		}
	}
	return result, err
}

// heldAfter starts at the beginning if last is zero. It gives no run its Detail.
func (e *Engine) heldAfter(ctx context.Context, last Held, limit int) (list []Held, err error) {
	list = []Held{}
	from := map[string]string{last.Kind: last.ID}
	if last.Kind != heldToken && last.Kind != heldRun {
		err = e.users().Scan(ctx, "", from[heldUser], func(email string, u *storedUser) bool {
			if u.Held {
				list = append(list, Held{heldUser, email, strings.Join(u.Roles, ", ")})
			}
			return len(list) < limit
		})
	}
	if err == nil && last.Kind != heldRun && len(list) < limit {
		err = e.tokens().Scan(ctx, "", from[heldToken], func(id string, t *storedToken) bool {
			if t.Held && !t.ended() {
				list = append(list, Held{heldToken, id, strings.TrimSuffix(t.Name+", for "+t.Owner, ", for ")})
			}
			return len(list) < limit
		})
	}
	if err != nil {
		return nil, err
	}
	after, _ := uuid.Parse(from[heldRun]) // no run has the zero id
	err = e.journal.View(ctx, heldView, func(rows eventlog.Cursor) error {
		for k, _ := rows.Seek(after[:]); k != nil && len(list) < limit; k, _ = rows.Next() {
			if !bytes.Equal(k, after[:]) {
				list = append(list, Held{Kind: heldRun, ID: uuid.UUID(k).String()})
			}
		}
		return nil
	})
	return list, err
}

func (e *Engine) describeHeldRun(ctx context.Context, id uuid.UUID) (string, error) {
	r, err := e.holdAsIs(ctx, id)
	if err != nil {
		return "", err
	}
	defer r.release()
	var titles []string
	for _, f := range r.state.HeldForms() {
		if f.Machine {
			titles = append(titles, "a callback")
		} else {
			titles = append(titles, cmp.Or(f.Title, "a form"))
		}
	}
	return r.state.Ruleset + ": " + strings.Join(titles, "; "), nil
}
