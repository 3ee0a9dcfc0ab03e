package scheduler

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
)

// A decision is long once it has taken shortDecision. From then on it computes for one quantum at a time.
const shortDecision, quantum = 2 * time.Millisecond, 5 * time.Millisecond

// A Pacer makes long decisions take turns on all but one of the processors, so that
// short ones, and everything else that the server does, never stand in line with them.
type Pacer struct {
	processors chan struct{}

	// drafts holds a channel for each caller; see draftTurn.
	drafts sync.Map

	mu sync.Mutex
	// underWay is by the party's group.
	underWay map[string]decisions
}

// decisions counts some, and the long ones among them.
type decisions struct{ all, long int }

// NewPacer returns a Pacer for this machine's processors.
func NewPacer() *Pacer {
	return &Pacer{processors: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1)), underWay: map[string]decisions{}}
}

// Crowded reports whether a party's group has enough decisions under way. Each holds its
// run's lock and what it has built, so any more of them wait before they begin.
func (p *Pacer) Crowded(of Party) bool { return p.count(of, decisions{}) }

// count reports whether the group was crowded before the change. Short decisions
// count too, since those that wait for memory do not look at their clocks.
func (p *Pacer) count(of Party, change decisions) (crowded bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	was := p.underWay[of.group()]
	if now := (decisions{was.all + change.all, was.long + change.long}); now.all > 0 {
		p.underWay[of.group()] = now
	} else {
		delete(p.underWay, of.group())
	}
	return was.long >= cap(p.processors)+2 || was.all >= cap(p.processors)+5
}

// WaitingRoom is where the ticks of a crowded group wait. No one of its parties gets every slot.
func (p *Pacer) WaitingRoom(of Party) Place {
	return Place{"rules " + of.group(), cap(p.processors) + 3}
}

// DraftTurn waits until a caller has few enough checks, dry runs and replays under way, since each may compute for long.
func (p *Pacer) DraftTurn(ctx context.Context, by access.Principal) (done func(), _ error) {
	known, _ := p.drafts.LoadOrStore(permit.Key(by), make(chan struct{}, cap(p.processors)+1))
	turns := known.(chan struct{})
	select {
	case turns <- struct{}{}:
		return func() { <-turns }, nil
	case <-ctx.Done():
		return nil, journal.Refusal(ctx.Err())
	}
}

// A Stint is the clock of one decision.
type Stint struct {
	pacer *Pacer
	party Party
	gone  <-chan struct{}
	// began moves on by the time spent in line, and turnEnds is on the stint's own clock.
	began               time.Time
	turnEnds            time.Duration
	isLong, onProcessor bool
}

// Begin starts the clock of one decision, and reports whether its party has too many under way.
func (p *Pacer) Begin(ctx context.Context, of Party) (_ *Stint, crowded bool) {
	crowded = p.count(of, decisions{all: 1})
	return &Stint{pacer: p, party: of, gone: ctx.Done(), began: time.Now(), turnEnds: shortDecision}, crowded
}

// Elapsed waits for the decision's next turn if one has ended. Expressions ask it as they go.
func (s *Stint) Elapsed() time.Duration {
	spent := time.Since(s.began)
	if spent < s.turnEnds {
		return spent
	}
	if !s.isLong {
		s.isLong = true
		s.pacer.count(s.party, decisions{long: 1})
	}
	s.leaveProcessor()
	select {
	case s.pacer.processors <- struct{}{}:
		s.onProcessor = true
	case <-s.gone: // which the decision then sees
	}
	s.began, s.turnEnds = time.Now().Add(-spent), spent+quantum
	return spent
}

func (s *Stint) leaveProcessor() {
	if s.onProcessor {
		s.onProcessor = false
		<-s.pacer.processors
	}
}

// End stops the clock, and gives the processor back.
func (s *Stint) End() {
	ended := decisions{all: -1}
	if s.leaveProcessor(); s.isLong {
		ended.long = -1
	}
	s.pacer.count(s.party, ended)
}
