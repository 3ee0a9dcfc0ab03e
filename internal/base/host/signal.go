package host

import "sync"

// A Signal tells any number of waiters that something has changed.
type Signal struct {
	mu      sync.Mutex
	pending chan struct{}
}

// Next returns a channel that the next fire closes. Take it before reading what it guards.
func (s *Signal) Next() <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending == nil {
		s.pending = make(chan struct{})
	}
	return s.pending
}

// Fire wakes all who wait now.
func (s *Signal) Fire() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pending != nil {
		close(s.pending)
		s.pending = nil
	}
}
