package runs

import (
	"context"
	"encoding/binary"
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// A GivenAnswer is an answer as the person who gave it may see it.
type GivenAnswer struct {
	RunID, Ruleset, Title string
	At                    time.Time
	// Values has its secret fields masked.
	Values map[string]any
}

// An AnswerPage is part of a list of answers. The last has no NextCursor; any may be short.
type AnswerPage struct {
	Answers    []GivenAnswer
	NextCursor string
}

// Answered lists what a user answered while signed in, newest first. It covers the last 50 such answers of each run.
func (svc *Service) Answered(ctx context.Context, p access.Principal, page journal.Page) (result AnswerPage, err error) {
	after, limit, err := page.Parse(FormRankBytes)
	if err != nil || p.Kind != access.KindUser {
		return result, err
	}
	rows, more, err := svc.Journal.Merge(ctx, journal.Merge{
		View: answersView, RankBytes: FormRankBytes, Prefixes: [][]byte{journal.GroupKey(p.Email)},
		Admit: func([]string) bool { return true }, After: after, Descending: true, Limit: limit,
	})
	if err != nil {
		return result, err
	}
	for _, row := range rows {
		id := uuid.UUID(row.Rank[8:])
		answer := GivenAnswer{RunID: id.String(), At: TimeAt(row.Rank)}
		err := svc.recall(ctx, &answer, id, int(binary.BigEndian.Uint32(row.Rank[24:])), p.Email)
		switch {
		case err == nil:
			result.Answers = append(result.Answers, answer)
		case fault.Is(err, fault.Internal): // one run that cannot be read must not empty the list
			svc.Logger().Error("an answer is left out of lists", "run", id, "error", host.CauseOf(err))
		case !fault.Is(err, fault.NotFound): // which means erased
			return result, err
		}
	}
	if more {
		result.NextCursor = journal.CursorAt(rows[len(rows)-1].Rank)
	}
	return result, nil
}

// recall fills in an answer from its event. That of pause 0 lies in the run whose link started this one.
func (svc *Service) recall(ctx context.Context, answer *GivenAnswer, id uuid.UUID, pause int, email string) error {
	source, linked := id, uuid.Nil
	if pause == 0 {
		err := svc.retrace(ctx, id, func(m turn) (bool, error) {
			source, linked = m.run.state.LinkedFrom, id
			return false, nil
		})
		if err != nil {
			return err
		}
	}
	return svc.retrace(ctx, source, func(m turn) (bool, error) {
		given, ok := m.event.(*run.FormSubmitted)
		if !ok || given.By.Email != email || given.Run != linked || pause != 0 && given.Pause != pause {
			return true, nil
		}
		f := m.run.state.Form(given.Pause)
		answer.Ruleset, answer.Title = m.run.state.Ruleset, f.Title
		answer.Values = f.Step(m.run.rulesets).Fields.With(f.Settings).Mask(given.Values)
		return false, nil
	})
}
