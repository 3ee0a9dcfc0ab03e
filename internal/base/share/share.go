// Package share divides something scarce among those who want it, so that none of them can take it all.
package share

import "sync"

// A Holder is one member of a group, such as a link among those of one token's runs.
type Holder struct{ Group, Member string }

// A Portion is how much one member may hold of what the others leave.
// Its number is how many times the free amount a whole group may hold.
type Portion int64

// The portions. A group then gets a half, three quarters and nine tenths.
const (
	Quarter       Portion = 1
	Half          Portion = 3
	ThreeQuarters Portion = 9
)

// A Pool is an amount that is taken without waiting, and given back. It is safe for concurrent use.
type Pool struct {
	size    int64
	portion Portion

	mu       sync.Mutex
	used     int64
	ofMember map[Holder]int64
	ofGroup  map[string]int64
}

// NewPool returns a pool of which nothing is taken.
func NewPool(size int64, portion Portion) *Pool {
	return &Pool{size: size, portion: portion, ofMember: map[Holder]int64{}, ofGroup: map[string]int64{}}
}

// Take takes n, unless the holder or its group would pass its portion.
func (p *Pool) Take(h Holder, n int64) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	// The last unit is judged, so that whoever holds nothing gets one while any is free.
	room := int64(p.portion) * (p.size - p.used - n + 1)
	if 3*(p.ofMember[h]+n-1) >= room || p.ofGroup[h.Group]+n-1 >= room {
		return false
	}
	p.add(h, n)
	return true
}

// Give returns what was taken.
func (p *Pool) Give(h Holder, n int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.add(h, -n)
}

// Used is how much is taken.
func (p *Pool) Used() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.used
}

func (p *Pool) add(h Holder, n int64) {
	p.used += n
	count(p.ofMember, h, n)
	count(p.ofGroup, h.Group, n)
}

func count[K comparable](counts map[K]int64, key K, n int64) {
	if counts[key] += n; counts[key] == 0 {
		delete(counts, key)
	}
}
