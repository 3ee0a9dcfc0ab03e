package runs

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"

	"github.com/google/uuid"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A FormPage is part of a list of open forms. The last has no NextCursor; any may be short.
type FormPage struct {
	Forms      []OpenForm `json:"forms"`
	NextCursor string     `json:"next_cursor,omitempty"`
}

// Forms lists open forms, soonest deadline first: all of them for an administrator,
// and for anyone else those that they may answer.
func (svc *Service) Forms(ctx context.Context, p access.Principal, page journal.Page) (FormPage, error) {
	switch {
	case p.IsAdmin():
		return svc.listForms(ctx, p, page, []string{""}, false, func(_, _, _ string) bool { return true })
	case p.Kind != access.KindAgent:
		return svc.Inbox(ctx, p, page)
	}
	if err := permit.Tool(p, "list_forms"); err != nil {
		return FormPage{}, err
	}
	return svc.listForms(ctx, p, page, append(p.Identities(), ""), true, func(assignee, ruleset, traits string) bool {
		return p.Reaches(ruleset) && strings.Contains(traits, allowsAgents) && (assignee != "" || !strings.Contains(traits, hasAssignees))
	})
}

// Inbox lists the forms that wait for a user, soonest deadline first.
func (svc *Service) Inbox(ctx context.Context, p access.Principal, page journal.Page) (FormPage, error) {
	return svc.listForms(ctx, p, page, p.Identities(), true, func(_, _, _ string) bool { return p.Kind == access.KindUser })
}

// HandedOver lists the open forms that a user gave to someone else, soonest deadline first.
func (svc *Service) HandedOver(ctx context.Context, p access.Principal, page journal.Page) (FormPage, error) {
	return svc.listForms(
		ctx,
		p,
		page,
		[]string{giverPrefix + p.Email},
		false,
		func(_, _, _ string) bool { return p.Kind == access.KindUser },
	)
}

func (svc *Service) listForms(
	ctx context.Context,
	p access.Principal,
	page journal.Page,
	assignees []string,
	answerable bool,
	admit func(assignee, ruleset, traits string) bool,
) (FormPage, error) {
	after, limit, err := page.Parse(FormRankBytes)
	if err != nil {
		return FormPage{}, err
	}
	merge := journal.Merge{View: FormsView, RankBytes: FormRankBytes, After: after, Limit: limit}
	merge.Admit = func(group []string) bool { return admit(group[0], group[1], group[2]) }
	for _, assignee := range assignees {
		merge.Prefixes = append(merge.Prefixes, journal.GroupKey(assignee))
	}
	rows, more, err := svc.Journal.Merge(ctx, merge)
	if err != nil {
		return FormPage{}, err
	}
	result := FormPage{Forms: []OpenForm{}}
	for _, row := range rows {
		r, err := svc.hold(ctx, uuid.UUID(row.Rank[8:]))
		switch {
		case errors.Is(err, eventlog.ErrErased): // since the view was read
			continue
		case fault.Is(err, fault.Internal): // one run that cannot be read must not empty everyone's list
			svc.Logger().Error("a form is left out of lists", "run", uuid.UUID(row.Rank[8:]), "error", host.CauseOf(err))
			continue
		case err != nil:
			return FormPage{}, err
		}
		f := r.state.Form(int(binary.BigEndian.Uint32(row.Rank[24:])))
		// A person is shown what is held, so that they do not think it gone.
		listed := f != nil && (f.Usable(journal.Now()) == nil || f.Held != nil && p.Kind != access.KindAgent)
		if listed && (!answerable || f.Admits(p) == nil) {
			result.Forms = append(result.Forms, r.openForm(p, f))
		}
		r.release()
	}
	if more {
		result.NextCursor = journal.CursorAt(rows[len(rows)-1].Rank)
	}
	return result, nil
}
