package scheduler

import (
	"cmp"
	"container/list"

	"github.com/fermata/fermata/internal/base/share"
)

// A Party is those who are held to one share: the runs of one rule set that one token, or none, started.
type Party struct{ Ruleset, Token string }

// group joins a token's rule sets, so that having many gains it little.
func (p Party) group() string { return cmp.Or(p.Token, p.Ruleset) }

// Holder is the party as a pool counts it.
func (p Party) Holder() share.Holder { return share.Holder{Group: p.group(), Member: p.Ruleset} }

// A lane has slots, and a line for each party that waits for one. The scheduler's lock guards it.
type lane struct {
	// name is set for a place, which exists only while it is in use.
	name  string
	slots *share.Pool
	lines map[Party]*line
	// turns holds the lines in the order in which they are served.
	turns list.List
}

type line struct {
	Party
	tasks []*Task
}

func newLane(name string, slots int, portion share.Portion) *lane {
	return &lane{name: name, slots: share.NewPool(int64(slots), portion), lines: map[Party]*line{}}
}

// join puts a task at the end of its party's line.
func (l *lane) join(t *Task) {
	waiting := l.lines[t.Party]
	if waiting == nil {
		waiting = &line{Party: t.Party}
		l.lines[t.Party] = waiting
		l.turns.PushBack(waiting)
	}
	waiting.tasks = append(waiting.tasks, t)
}

// next gives a slot to the task whose turn it is. It returns nil if no party that waits may have one.
func (l *lane) next() *Task {
	for turn := l.turns.Front(); turn != nil; turn = turn.Next() {
		waiting := turn.Value.(*line)
		if !l.slots.Take(waiting.Holder(), 1) {
			continue
		}
		t := waiting.tasks[0]
		waiting.tasks[0] = nil
		if waiting.tasks = waiting.tasks[1:]; len(waiting.tasks) > 0 {
			l.turns.MoveToBack(turn)
		} else {
			l.turns.Remove(turn)
			delete(l.lines, waiting.Party)
		}
		return t
	}
	return nil
}
