package workflow

import (
	"cmp"
	"container/list"

	"github.com/fermata/fermata/internal/base/share"
)

// A party is those who are held to one share: the runs of one rule set that one token, or none, started.
type party struct{ ruleset, token string }

// group joins a token's rule sets, so that having many gains it little.
func (p party) group() string { return cmp.Or(p.token, p.ruleset) }

func (p party) holder() share.Holder { return share.Holder{Group: p.group(), Member: p.ruleset} }

func (r *liveRun) party() party { return party{r.state.Ruleset, r.state.StartedBy.ID} }

// A lane has slots, and a line for each party that waits for one. The scheduler's lock guards it.
type lane struct {
	// name is set for a place, which exists only while it is in use.
	name  string
	slots *share.Pool
	lines map[party]*line
	// turns holds the lines in the order in which they are served.
	turns list.List
}

type line struct {
	party
	tasks []*task
}

func newLane(name string, slots int, portion share.Portion) *lane {
	return &lane{name: name, slots: share.NewPool(int64(slots), portion), lines: map[party]*line{}}
}

// join puts a task at the end of its party's line.
func (l *lane) join(t *task) {
	waiting := l.lines[t.party]
	if waiting == nil {
		waiting = &line{party: t.party}
		l.lines[t.party] = waiting
		l.turns.PushBack(waiting)
	}
	waiting.tasks = append(waiting.tasks, t)
}

// next gives a slot to the task whose turn it is. It returns nil if no party that waits may have one.
func (l *lane) next() *task {
	for turn := l.turns.Front(); turn != nil; turn = turn.Next() {
		waiting := turn.Value.(*line)
		if !l.slots.Take(waiting.holder(), 1) {
			continue
		}
		t := waiting.tasks[0]
		waiting.tasks[0] = nil
		if waiting.tasks = waiting.tasks[1:]; len(waiting.tasks) > 0 {
			l.turns.MoveToBack(turn)
		} else {
			l.turns.Remove(turn)
			delete(l.lines, waiting.party)
		}
		return t
	}
	return nil
}
