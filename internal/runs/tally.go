package runs

import (
	"time"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
)

// keptAnswers bounds the answers that a run's summary lists, since every commit repeats them.
const keptAnswers = 50

// A tally is what the views need of a run's history that its state does not keep. Times are Unix milliseconds.
type tally struct {
	events int
	// openedAt is by pause. waitingSince is when the run last paused, or got an answer towards a quorum.
	openedAt     map[int]int64
	waitingSince int64
	answers      answerTally
	calls        []recentCall
}

type answerTally struct {
	ByPeople uint32 `json:"p,omitempty"`
	ByAgents uint32 `json:"a,omitempty"`
	// Waited is the time that the run stood paused before the answers of people.
	Waited int64 `json:"w,omitempty"`
	// Signed lists the latest answers of those who had signed in.
	Signed []signedAnswer `json:"s,omitempty"`
}

type signedAnswer struct {
	Email string `json:"e"`
	At    int64  `json:"t"`
	// Pause is 0 for the answer that started a linked run.
	Pause int `json:"p,omitempty"`
}

func (t *tally) note(event run.Event, at time.Time) {
	t.events++
	t.calls = noteCall(t.calls, event, at)
	switch e := event.(type) {
	case *run.FormOpened:
		if t.openedAt == nil {
			t.openedAt = map[int]int64{}
		}
		t.openedAt[e.Pause], t.waitingSince = at.UnixMilli(), at.UnixMilli()
	case *run.Started:
		if e.LinkedFrom != uuid.Nil {
			t.answers.add(e.Submitted.By, e.Submitted.At, 0)
		}
	case *run.FormSubmitted:
		if e.Run != uuid.Nil { // it counts in the run that it starts
			return
		}
		if t.answers.add(e.By, at, e.Pause); e.By.Kind != access.KindAgent {
			t.answers.Waited += max(0, at.UnixMilli()-t.waitingSince)
		}
		t.waitingSince = at.UnixMilli()
	}
}

func (a *answerTally) add(by access.Actor, at time.Time, pause int) {
	if by.Kind == access.KindAgent {
		a.ByAgents++
		return
	}
	if a.ByPeople++; by.Kind == access.KindUser {
		a.Signed = append(a.Signed[max(0, len(a.Signed)+1-keptAnswers):], signedAnswer{by.Email, at.UnixMilli(), pause})
	}
}
