package runs

import (
	"container/list"
	"context"
	"sync"
	"sync/atomic"

	"github.com/google/uuid"

	"github.com/fermata/fermata/internal/base/host"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/ruleset"
)

// What idle runs may hold in memory, counted in the bytes of their events.
const (
	idleBytes = 4 << 20
	// A run counts as at least minWeight and, since a state is far smaller than a long history, at most maxWeight.
	minWeight, maxWeight = 4 << 10, 1 << 20
)

// A liveRun is a run in memory. It only saves work: the log decides every race.
type liveRun struct {
	service *Service
	id      uuid.UUID
	changed host.Signal
	// heard is the latest version that came from the cluster while the run was in use.
	heard atomic.Uint64

	// mu guards what follows, from hold to release.
	mu       sync.Mutex
	state    *run.State
	version  uint64
	bytes    int
	tally    tally
	rulesets map[string]*ruleset.RuleSet
	// unloaded is why a run that has started has no rulesets. It can then only be read, cancelled and erased.
	unloaded error
	// inFlight is by the effect's number.
	inFlight map[int]attempt

	// The lock of liveRuns guards these.
	users  int
	idle   *list.Element
	weight int
}

// liveRuns holds the runs in use, and the few that were used last.
type liveRuns struct {
	mu     sync.Mutex
	byID   map[uuid.UUID]*liveRun
	idle   list.List
	weight int
}

// pin keeps a run in memory until unpin.
func (svc *Service) pin(id uuid.UUID) *liveRun {
	all := &svc.live
	all.mu.Lock()
	defer all.mu.Unlock()
	r := all.byID[id]
	switch {
	case r == nil:
		if all.byID == nil {
			all.byID = map[uuid.UUID]*liveRun{}
		}
		r = &liveRun{service: svc, id: id, state: &run.State{ID: id}}
		all.byID[id] = r
	case r.users == 0:
		all.takeOffIdle(r)
	}
	r.users++
	return r
}

// inUse returns a run that someone has pinned, or nil.
func (all *liveRuns) inUse(id uuid.UUID) *liveRun {
	all.mu.Lock()
	defer all.mu.Unlock()
	if r := all.byID[id]; r != nil && r.users > 0 {
		return r
	}
	return nil
}

// nextChange returns a channel that is closed once the log has a commit that the held run lacks.
func (r *liveRun) nextChange() <-chan struct{} {
	if changed := r.changed.Next(); r.heard.Load() <= r.version {
		return changed
	}
	already := make(chan struct{})
	close(already)
	return already
}

func (r *liveRun) unpin() {
	all := &r.service.live
	all.mu.Lock()
	defer all.mu.Unlock()
	if r.users--; r.users > 0 {
		return
	}
	if r.version == 0 {
		delete(all.byID, r.id)
		return
	}
	r.idle, r.weight = all.idle.PushBack(r), min(minWeight+r.bytes, maxWeight)
	for all.weight += r.weight; all.weight > idleBytes; {
		oldest := all.idle.Front().Value.(*liveRun)
		all.takeOffIdle(oldest)
		delete(all.byID, oldest.id)
	}
}

func (all *liveRuns) takeOffIdle(r *liveRun) {
	all.idle.Remove(r.idle)
	all.weight -= r.weight
}

// hold returns a run, which may not have started, up to date and locked until release.
func (svc *Service) hold(ctx context.Context, id uuid.UUID) (*liveRun, error) {
	return loaded(svc.holdAsIs(ctx, id))
}

// holdAsIs is hold for those who can do without the run's rule sets.
func (svc *Service) holdAsIs(ctx context.Context, id uuid.UUID) (*liveRun, error) {
	r := svc.pin(id)
	r.mu.Lock()
	if err := r.catchUp(ctx); err != nil {
		r.release()
		return nil, err
	}
	return r, nil
}

func (r *liveRun) release() {
	r.mu.Unlock()
	r.unpin()
}

// unlocked lets others at a held run while f takes its time. Catch up afterwards.
func (r *liveRun) unlocked(f func()) {
	r.mu.Unlock()
	defer r.mu.Lock()
	f()
}

func (r *liveRun) outermost() *ruleset.RuleSet { return r.rulesets[r.state.Ruleset] }

// RunChanged returns a channel that is closed at the run's next commit. Call release when done with it.
func (svc *Service) RunChanged(runID string) (changed <-chan struct{}, release func()) {
	id, _ := uuid.Parse(runID) // no run has the zero id
	r := svc.pin(id)
	return r.changed.Next(), sync.OnceFunc(r.unpin)
}
