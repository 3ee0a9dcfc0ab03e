// Package scheduler does the work that the log's due view lists, when its time comes and fairly among callers.
// It knows nothing of what the work is.
package scheduler

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/host"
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
)

// DueNow makes a stream's tick due at once.
var DueNow = map[int]int64{0: 0}

// A Task is a job that is due. It waits in a line, is at work, or rests. The scheduler's lock guards it.
type Task struct {
	Job
	Party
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

// A Place is something scarce that only some jobs need, such as a host's connections.
type Place struct {
	Name  string
	Slots int
}

// A needsPlace ends a try, to wait in line for a place.
type needsPlace struct{ Place }

func (needsPlace) Error() string { return "the job waits for its turn" }

// A TooEarly ends a try, to come back after that long.
type TooEarly time.Duration

func (TooEarly) Error() string { return "the job is not due yet" }

// A Scheduler runs the jobs of the due view. A row stays until its job commits,
// so a job that is lost is simply found again, and one that runs twice finds nothing to do.
// Only a task that is at work has a goroutine and a slot, and parties take turns at the slots.
type Scheduler struct {
	*host.Host
	// works is by the prefix of a stream's name. It does not change once the scheduler has started.
	works map[string]Work
	wake  chan struct{}

	mu sync.Mutex
	// In Unix milliseconds: the first time that no scan has read, and those of the next scan and the next sweep.
	unread, planned, nextSweep int64
	// tasks and stuck are by stream. stuck holds the latest trouble of a stream's tasks.
	tasks  map[string][]*Task
	stuck  map[string]error
	lanes  [2]*lane
	places map[string]*lane
}

// New returns a Scheduler that does nothing until [Scheduler.Start].
func New(h *host.Host) *Scheduler {
	s := &Scheduler{Host: h, works: map[string]Work{}, wake: make(chan struct{}, 1)}
	s.tasks, s.stuck, s.places = map[string][]*Task{}, map[string]error{}, map[string]*lane{}
	s.lanes = [...]*lane{tickLane: newLane("", maxTicks, share.Quarter), effectLane: newLane("", maxEffects, share.Quarter)}
	return s
}

// Work does a job, if it is still due.
type Work func(context.Context, *Task) error

// Handle says who does the jobs of the streams whose names begin with prefix. It comes before Start.
func (s *Scheduler) Handle(prefix string, work Work) { s.works[prefix] = work }

func (s *Scheduler) work(ctx context.Context, t *Task) error {
	for prefix, work := range s.works {
		if strings.HasPrefix(t.Stream, prefix) {
			return work(ctx, t)
		}
	}
	return fmt.Errorf("this build has no work for the stream %s", t.Stream)
}

// Start goes on with the work that is due.
func (s *Scheduler) Start() { s.Go(s.watchClock) }

// Stop ends the host's background work, after a moment for what is in flight.
func (s *Scheduler) Stop() {
	s.mu.Lock()
	s.Halt() // under the lock, so that no task begins once the wait has
	s.mu.Unlock()
	s.Wait()
}

// Changed is told of a stream's commit, with the time of each job by its number.
// The stream's tasks that rest are dropped, since the commit may have mended or ended them.
func (s *Scheduler) Changed(stream string, p Party, due map[int]int64) {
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
		s.expect(Job{stream, number}, p, at)
	}
}

// offer makes a task of a job that is due, unless it has one.
func (s *Scheduler) offer(j Job, p Party) {
	for _, t := range s.tasks[j.Stream] {
		if t.Job == j {
			t.again = true
			return
		}
	}
	t := &Task{Job: j, Party: p}
	s.tasks[j.Stream] = append(s.tasks[j.Stream], t)
	s.queue(t)
}

func (s *Scheduler) queue(t *Task) {
	s.lanes[t.lane()].join(t)
	s.serve(s.lanes[t.lane()])
}

// serve sets to work the tasks that a lane has slots for.
func (s *Scheduler) serve(l *lane) {
	for s.Open.Err() == nil {
		t := l.next()
		if t == nil {
			return
		}
		t.slot, t.again = l, false
		s.Go(func() { s.finish(t, s.try(t)) })
	}
}

// try keeps its slot through an outage, in which no other job could use it.
func (s *Scheduler) try(t *Task) error {
	ctx := context.WithValue(s.Working, taskKey{}, t)
	for {
		err := host.WithoutPanic(func() error { return s.work(ctx, t) })
		if !isTrouble(err) || s.Open.Err() != nil {
			return err
		}
		if !s.OutOfTouch(s.Open) {
			s.report(t, err)
			return err
		}
		s.pause(outagePause)
	}
}

// finish takes back a task's slots, and decides what becomes of it.
func (s *Scheduler) finish(t *Task, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(t)
	wanted, waits := errors.AsType[needsPlace](err)
	early, isEarly := errors.AsType[TooEarly](err)
	switch {
	case s.Open.Err() != nil:
	case waits:
		s.setTrouble(t, nil)
		l := s.laneOf(wanted.Place)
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

// Enter gives a task that is at work a slot at a place, or else the error with which to end its try.
func (s *Scheduler) Enter(t *Task, p Place) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.place != nil {
		return nil
	}
	if l := s.laneOf(p); l.slots.Take(t.Holder(), 1) { // whoever waits there is past their share
		t.place = l
		return nil
	}
	return needsPlace{p}
}

func (s *Scheduler) laneOf(p Place) *lane {
	if s.places[p.Name] == nil {
		s.places[p.Name] = newLane(p.Name, p.Slots, share.ThreeQuarters)
	}
	return s.places[p.Name]
}

// servePlace sends the tasks that a place has slots for back to their own lanes.
func (s *Scheduler) servePlace(l *lane) {
	for t := l.next(); t != nil; t = l.next() {
		t.place = l
		s.queue(t)
	}
	if l.slots.Used() == 0 {
		delete(s.places, l.name)
	}
}

func (s *Scheduler) release(t *Task) {
	slot, place := t.slot, t.place
	t.slot, t.place = nil, nil
	if slot != nil {
		slot.slots.Give(t.Holder(), 1)
		s.serve(slot)
	}
	if place != nil {
		place.slots.Give(t.Holder(), 1)
		s.servePlace(place)
	}
}

func (s *Scheduler) rest(t *Task, d time.Duration) {
	t.alarm = time.AfterFunc(d, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if t.alarm != nil {
			t.alarm = nil
			s.queue(t)
		}
	})
}

func (s *Scheduler) drop(t *Task) {
	s.setTrouble(t, nil)
	if s.tasks[t.Stream] = slices.DeleteFunc(s.tasks[t.Stream], func(other *Task) bool { return other == t }); len(s.tasks[t.Stream]) == 0 {
		delete(s.tasks, t.Stream)
	}
}

// Persist tries ever less often, until it succeeds, its run is erased or the engine closes.
// A task that calls it gives up its slots at the first failure, and is stuck from then on.
func (s *Scheduler) Persist(ctx context.Context, what string, try func() error) {
	t, _ := ctx.Value(taskKey{}).(*Task)
	for delay := time.Second; ; {
		err := host.WithoutPanic(try)
		if err == nil || errors.Is(err, eventlog.ErrErased) || s.Open.Err() != nil {
			return
		}
		pause := outagePause
		if !s.OutOfTouch(s.Open) {
			s.Logger().Error("cannot "+what, "error", host.CauseOf(err), "retry_in", delay)
			pause, delay = delay, min(2*delay, longestSleep)
			s.setAside(t, err)
		}
		if !s.pause(pause) {
			return
		}
	}
}

func (s *Scheduler) setAside(t *Task, trouble error) {
	if t == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.release(t)
	s.setTrouble(t, trouble)
}

// pause reports whether the engine is still open afterwards.
func (s *Scheduler) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-s.Open.Done():
		return false
	}
}
