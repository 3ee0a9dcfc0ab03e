package workflow

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// A decision is long once it has taken shortDecision. From then on it computes for one quantum at a time.
const shortDecision, quantum = 2 * time.Millisecond, 5 * time.Millisecond

// A pacer makes long decisions take turns on all but one of the processors, so that
// short ones, and everything else that the server does, never stand in line with them.
type pacer struct {
	processors chan struct{}

	mu   sync.Mutex
	long map[party]int
}

func newPacer() *pacer {
	return &pacer{processors: make(chan struct{}, max(1, runtime.GOMAXPROCS(0)-1)), long: map[party]int{}}
}

// crowded reports whether a party has enough long decisions under way. Each holds its
// run's lock and what it has built, so any more of them wait before they begin.
func (p *pacer) crowded(of party) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.long[of] >= cap(p.processors)+2
}

// waitingRoom is where the ticks of a crowded party wait.
func (p *pacer) waitingRoom(of party) place {
	return place{"rules " + of.ruleset + " " + of.token, cap(p.processors) + 1}
}

func (p *pacer) count(of party, change int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.long[of] += change; p.long[of] == 0 {
		delete(p.long, of)
	}
}

// A stint is the clock of one decision.
type stint struct {
	pacer *pacer
	party party
	gone  <-chan struct{}
	// began moves on by the time spent in line, and turnEnds is on the stint's own clock.
	began               time.Time
	turnEnds            time.Duration
	isLong, onProcessor bool
}

func (p *pacer) begin(ctx context.Context, of party) *stint {
	return &stint{pacer: p, party: of, gone: ctx.Done(), began: time.Now(), turnEnds: shortDecision}
}

// elapsed waits for the decision's next turn if one has ended. Expressions ask it as they go.
func (s *stint) elapsed() time.Duration {
	spent := time.Since(s.began)
	if spent < s.turnEnds {
		return spent
	}
	if !s.isLong {
		s.isLong = true
		s.pacer.count(s.party, 1)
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

func (s *stint) leaveProcessor() {
	if s.onProcessor {
		s.onProcessor = false
		<-s.pacer.processors
	}
}

func (s *stint) end() {
	if s.leaveProcessor(); s.isLong {
		s.pacer.count(s.party, -1)
	}
}
