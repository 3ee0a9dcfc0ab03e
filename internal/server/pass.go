package server

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"

	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/workflow/fault"
)

// freeBytes of each request's memory need no share, so large bodies never keep out small ones.
const freeBytes = 32 << 10

// A pass is what one request holds of the server. It begins as a stranger's; see [admission.Pass].
type pass struct {
	lanes *lanes
	lane  *share.Pool
	// interrupt makes the request's handler return soon.
	interrupt context.CancelFunc
	// refusal is set once there is no room for the request. It then replaces the handler's own.
	refusal atomic.Pointer[fault.Error]

	// The lock of strangers guards these.
	stranger      *list.Element
	strangerBytes int64

	mu              sync.Mutex
	admitted, ended bool
	caller          share.Holder
	// spent is all the memory asked for, and held what of it came from the callers' pool.
	spent, held int64
}

// Admit implements [admission.Pass].
func (p *pass) Admit(caller share.Holder) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.admitted, p.ended:
		return nil
	case !p.lanes.strangers.leave(p), !p.lane.Take(caller, 1):
		return p.refuse("requests of this caller")
	}
	p.admitted, p.caller = true, caller
	return p.pay()
}

// Spend implements [admission.Pass].
func (p *pass) Spend(bytes int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	before := max(p.spent, freeBytes)
	switch p.spent += bytes; {
	case p.ended, p.spent <= before:
		return nil
	case p.admitted:
		return p.pay()
	case !p.lanes.strangers.spend(p, p.spent-before):
		return p.refuse("large bodies")
	}
	return nil
}

func (p *pass) pay() error {
	if owed := p.spent - freeBytes - p.held; owed > 0 {
		if !p.lanes.bodies.Take(p.caller, owed) {
			return p.refuse("large bodies of this caller")
		}
		p.held += owed
	}
	return nil
}

// refuse returns the first refusal.
func (p *pass) refuse(what string) error {
	if p.refusal.CompareAndSwap(nil, fault.New(fault.Unavailable, "the server has as many %s in flight as it takes", what)) {
		p.interrupt()
	}
	return p.refusal.Load()
}

func (p *pass) isAdmitted() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.admitted
}

func (p *pass) end() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ended = true; !p.admitted {
		p.lanes.strangers.leave(p)
		return
	}
	p.lane.Give(p.caller, 1)
	if p.held > 0 {
		p.lanes.bodies.Give(p.caller, p.held)
	}
}
