package workflow

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/share"
)

// Jobs stand in two lanes, so that slow effects never hold up timers.
const (
	tickLane byte = iota
	effectLane
)

const (
	maxTicks   = 1024
	maxEffects = 4096

	// outagePause is between tries while a node has no lease, which its log reports once for all jobs.
	outagePause = 250 * time.Millisecond
	// closeGrace is how long closing waits for effects in flight.
	closeGrace = 2 * time.Second
)

// dueNow makes a stream's tick due at once.
var dueNow = map[int]int64{0: 0}

// A task is a job that is due. It waits in a line, is at work, or rests. The scheduler's lock guards it.
type task struct {
	job
	party
	// slot and place are the lanes in which it holds a slot.
	slot, place *lane
	// again means that the job was offered while it was at work.
	again bool
	// alarm ends a rest.
	alarm *time.Timer
	// trouble is why it is stuck, and backoff its latest rest for that.
	trouble error
	backoff time.Duration
}

type taskKey struct{}

// A place is something scarce that only some jobs need, such as a host's connections.
type place struct {
	name  string
	slots int
}

// A needsPlace ends a try, to wait in line for a place.
type needsPlace struct{ place }

func (needsPlace) Error() string { return "the job waits for its turn" }

// A tooEarly ends a try, to come back after that long.
type tooEarly time.Duration

func (tooEarly) Error() string { return "the job is not due yet" }

// A scheduler runs the jobs of the due view. A row stays until its job commits,
// so a job that is lost is simply found again, and one that runs twice finds nothing to do.
// Only a task that is at work has a goroutine and a slot, and parties take turns at the slots.
type scheduler struct {
	engine *Engine
	wake   chan struct{}

	scanning, working         context.Context
	stopScanning, stopWorking context.CancelFunc
	goroutines                sync.WaitGroup

	mu sync.Mutex
	// In Unix milliseconds: the first time that no scan has read, and those of the next scan and the next sweep.
	unread, planned, nextSweep int64
	// tasks and stuck are by stream. stuck holds the latest trouble of a stream's tasks.
	tasks  map[string][]*task
	stuck  map[string]error
	lanes  [2]*lane
	places map[string]*lane
}

func newScheduler(e *Engine) *scheduler {
	s := &scheduler{engine: e, wake: make(chan struct{}, 1)}
	s.tasks, s.stuck, s.places = map[string][]*task{}, map[string]error{}, map[string]*lane{}
	s.lanes = [...]*lane{tickLane: newLane("", maxTicks, share.Quarter), effectLane: newLane("", maxEffects, share.Quarter)}
	s.working, s.stopWorking = context.WithCancel(context.Background())
	s.scanning, s.stopScanning = context.WithCancel(s.working)
	return s
}

func (s *scheduler) start() { s.goroutines.Go(s.watchClock) }

func (s *scheduler) stop() {
	s.mu.Lock()
	s.stopScanning() // under the lock, so that no task begins once the wait has
	s.mu.Unlock()
	defer s.stopWorking()
	defer time.AfterFunc(closeGrace, s.stopWorking).Stop()
	s.goroutines.Wait()
}

// changed is told of a stream's commit, with the time of each job by its number.
// The stream's tasks that rest are dropped, since the commit may have mended or ended them.
func (s *scheduler) changed(stream string, p party, due map[int]int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range slices.Clone(s.tasks[stream]) {
		if t.alarm != nil {
			t.alarm.Stop()
			t.alarm = nil
			s.drop(t)
		}
	}
	for number, at := range due {
		s.expect(job{stream, number}, p, at)
	}
}

// offer makes a task of a job that is due, unless it has one.
func (s *scheduler) offer(j job, p party) {
	for _, t := range s.tasks[j.stream] {
		if t.job == j {
			t.again = true
			return
		}
	}
	t := &task{job: j, party: p}
	s.tasks[j.stream] = append(s.tasks[j.stream], t)
	s.queue(t)
}

func (s *scheduler) queue(t *task) {
	s.lanes[t.lane()].join(t)
	s.serve(s.lanes[t.lane()])
}

// serve sets to work the tasks that a lane has slots for.
func (s *scheduler) serve(l *lane) {
	for s.scanning.Err() == nil {
		t := l.next()
		if t == nil {
			return
		}
		t.slot, t.again = l, false
		s.goroutines.Go(func() { s.finish(t, s.try(t)) })
	}
}

// try keeps its slot through an outage, in which no other job could use it.
func (s *scheduler) try(t *task) error {
	ctx := context.WithValue(s.working, taskKey{}, t)
	for {
		err := withoutPanic(func() error { return s.engine.work(ctx, t) })
		if !isTrouble(err) || s.scanning.Err() != nil {
			return err
		}
		if !s.engine.outOfTouch(s.scanning) {
			s.report(t, err)
			return err
		}
		s.pause(outagePause)
	}
}

// finish takes back a task's slots, and decides what becomes of it.
func (s *scheduler) finish(t *task, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(t)
	wanted, waits := errors.AsType[needsPlace](err)
	early, isEarly := errors.AsType[tooEarly](err)
	switch {
	case s.scanning.Err() != nil:
	case waits:
		s.setTrouble(t, nil)
		l := s.laneOf(wanted.place)
		l.join(t)
		s.servePlace(l)
	case isEarly:
		s.rest(t, time.Duration(early))
	case isTrouble(err):
		s.setTrouble(t, err)
		t.backoff = min(max(2*t.backoff, time.Second), longestSleep)
		s.rest(t, t.backoff)
	case t.again:
		s.setTrouble(t, nil)
		s.queue(t)
	default:
		s.drop(t)
	}
}

// enter gives a task that is at work a slot at a place, or else the error with which to end its try.
func (s *scheduler) enter(t *task, p place) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.place != nil {
		return nil
	}
	if l := s.laneOf(p); l.slots.Take(t.holder(), 1) { // whoever waits there is past their share
		t.place = l
		return nil
	}
	return needsPlace{p}
}

func (s *scheduler) laneOf(p place) *lane {
	if s.places[p.name] == nil {
		s.places[p.name] = newLane(p.name, p.slots, share.ThreeQuarters)
	}
	return s.places[p.name]
}

// servePlace sends the tasks that a place has slots for back to their own lanes.
func (s *scheduler) servePlace(l *lane) {
	for t := l.next(); t != nil; t = l.next() {
		t.place = l
		s.queue(t)
	}
	if l.slots.Used() == 0 {
		delete(s.places, l.name)
	}
}

func (s *scheduler) release(t *task) {
	slot, place := t.slot, t.place
	t.slot, t.place = nil, nil
	if slot != nil {
		slot.slots.Give(t.holder(), 1)
		s.serve(slot)
	}
	if place != nil {
		place.slots.Give(t.holder(), 1)
		s.servePlace(place)
	}
}

func (s *scheduler) rest(t *task, d time.Duration) {
	t.alarm = time.AfterFunc(d, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.alarm != nil {
			t.alarm = nil
			s.queue(t)
		}
	})
}

func (s *scheduler) drop(t *task) {
	s.setTrouble(t, nil)
	if s.tasks[t.stream] = slices.DeleteFunc(s.tasks[t.stream], func(other *task) bool { return other == t }); len(s.tasks[t.stream]) == 0 {
		delete(s.tasks, t.stream)
	}
}

// persist tries ever less often, until it succeeds, its run is erased or the engine closes.
// A task that calls it gives up its slots at the first failure, and is stuck from then on.
func (s *scheduler) persist(ctx context.Context, what string, try func() error) {
	t, _ := ctx.Value(taskKey{}).(*task)
	for delay := time.Second; ; {
		err := withoutPanic(try)
		if err == nil || errors.Is(err, eventlog.ErrErased) || s.scanning.Err() != nil {
			return
		}
		pause := outagePause
		if !s.engine.outOfTouch(s.scanning) {
			s.engine.Logger().Error("cannot "+what, "error", causeOf(err), "retry_in", delay)
			pause, delay = delay, min(2*delay, longestSleep)
			s.setAside(t, err)
		}
		if !s.pause(pause) {
			return
		}
	}
}

func (s *scheduler) setAside(t *task, trouble error) {
	if t == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(t)
	s.setTrouble(t, trouble)
}

// pause reports whether the engine is still open afterwards.
func (s *scheduler) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.scanning.Done():
		return false
	}
}

// withoutPanic keeps one run's bug from ending the server at every start.
func withoutPanic(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}
