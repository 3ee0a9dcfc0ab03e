package server

import (
	"container/list"
	"sync"
)

// strangers are the requests that have yet to show a credential, or that need none. A newcomer is
// never refused for their number, since it may have one: those who have stayed longest or hold most make way.
type strangers struct {
	most, mostBytes int64

	mu sync.Mutex
	// passes is oldest first.
	passes list.List
	bytes  int64
}

func (s *strangers) enter(p *pass) {
	s.mu.Lock()
	defer s.mu.Unlock()
	p.stranger = s.passes.PushBack(p)
	if int64(s.passes.Len()) > s.most {
		s.turnAway(s.passes.Front().Value.(*pass))
	}
}

// spend reports whether p may stay.
func (s *strangers) spend(p *pass, n int64) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.stranger == nil {
		return false
	}
	p.strangerBytes += n
	for s.bytes += n; s.bytes > s.mostBytes; {
		largest := p
		for e := s.passes.Front(); e != nil; e = e.Next() {
			if other := e.Value.(*pass); other.strangerBytes > largest.strangerBytes {
				largest = other
			}
		}
		s.turnAway(largest)
	}
	return p.stranger != nil
}

// leave reports whether p was still among them.
func (s *strangers) leave(p *pass) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.remove(p)
}

func (s *strangers) turnAway(p *pass) {
	s.remove(p)
	_ = p.refuse("requests without a credential") // its own request reads the refusal
}

func (s *strangers) remove(p *pass) bool {
	if p.stranger == nil {
		return false
	}
	s.passes.Remove(p.stranger)
	s.bytes -= p.strangerBytes
	p.stranger, p.strangerBytes = nil, 0
	return true
}

func (s *strangers) count() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(s.passes.Len())
}
