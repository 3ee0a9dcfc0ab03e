package services_test

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/workflow/fault"
)

// A pausedRun is all that a race can change.
type pausedRun struct {
	status   runs.Status
	usesLeft int
	closed   fault.Code
}

// step does one deed with nobody else about, and returns the status or refusal that it gets.
func (s pausedRun) step(deed string) (next pausedRun, outcome string) {
	end := func(closed fault.Code, status runs.Status) {
		if s.closed = cmp.Or(s.closed, closed); s.status == runs.Paused {
			s.status = status
		}
	}
	switch {
	case deed == "late answer", deed == "answer" && s.closed != "":
		return s, string(cmp.Or(s.closed, fault.Expired))
	case deed == "answer":
		if s.usesLeft--; s.usesLeft == 0 {
			s.closed = fault.UsedUp
		}
		s.status = runs.Completed
	case deed == "cancel" && s.closed != "" && s.status != runs.Cancelled:
		return s, string(fault.Conflict)
	case deed == "cancel":
		end(fault.Cancelled, runs.Cancelled)
	case deed == "timer":
		end(fault.Expired, runs.Expired)
		return s, ""
	}
	return s, string(s.status)
}

// A race records what callers did to one paused run, on a logical clock.
type race struct {
	paused  runs.Result
	clock   atomic.Int64
	mu      sync.Mutex
	history []porcupine.Operation
}

func (c *race) do(r *rig, deed string) {
	var result runs.Result
	var err error
	called := c.clock.Add(1)
	switch deed {
	case "cancel":
		result, err = r.Runs.Cancel(r.ctx, operator, c.paused.RunID)
	case "read":
		result, err = r.Runs.Run(r.ctx, operator, c.paused.RunID, 0)
	default:
		result, err = r.submit(operator, c.paused, sayYes)
	}
	outcome := string(result.Status)
	if err != nil {
		outcome = string(fault.From(err).Code)
	}
	if deed == "answer" && err != nil && !time.Now().Before(c.paused.Form.ExpiresAt) { // it lost a race, and was judged again
		deed = "late answer"
	}
	c.record(porcupine.Operation{Input: deed, Output: outcome, Call: called, Return: c.clock.Add(1)})
}

func (c *race) record(op porcupine.Operation) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, op)
}

func sameKey(c *services.Config) { c.Key = bytes.Repeat([]byte{1}, 32) }

func TestRacesAreLinearizable(t *testing.T) {
	t.Parallel()
	for name, open := range map[string]func(*testing.T, uint64) []*rig{
		"bbolt": func(t *testing.T, _ uint64) []*rig { return []*rig{newRig(t, nil)} },
		"two engines on a hostile log": func(t *testing.T, seed uint64) []*rig {
			log := logtest.NewHostile(seed, datadir.Index)
			return []*rig{newRig(t, log, sameKey), newRig(t, log, sameKey)}
		},
	} {
		t.Run(name, func(t *testing.T) {
			forEachSeed(t, func(t *testing.T, seed uint64) {
				rigs, random := open(t, seed), rand.New(rand.NewPCG(seed, 2))
				rigs[0].publish(askSource)
				for range 8 {
					raceOnce(t, rigs, random)
				}
			})
		})
	}
}

// raceOnce sends a crowd long before the deadline, an answer to each engine whose commit is
// still on its way at the deadline, and another crowd at the deadline.
func raceOnce(t *testing.T, rigs []*rig, random *rand.Rand) {
	first, uses := rigs[0], 1+random.IntN(4)
	c := &race{paused: first.start("ask", values{"uses": uses, "life": "150s"})}
	deadline := c.paused.Form.ExpiresAt
	lastMoment := deadline.Add(-time.Millisecond)
	var callers sync.WaitGroup
	send := func(at time.Time, r *rig, deeds ...string) {
		deed := deeds[random.IntN(len(deeds))]
		callers.Go(func() {
			time.Sleep(time.Until(at))
			c.do(r, deed)
		})
	}
	for _, r := range rigs {
		r.refuseAppends(func(eventlog.Commit) error {
			if runtime.Gosched(); time.Now().Equal(lastMoment) {
				time.Sleep(time.Millisecond)
			}
			return nil
		})
		for range random.IntN(4) {
			send(time.Now(), r, "answer", "answer", "answer", "read", "read", "cancel")
		}
		send(lastMoment, r, "answer", "answer", "read")
		for range 3 {
			send(deadline, r, "late answer", "read", "cancel")
		}
	}
	first.pass(time.Minute)
	timer := porcupine.Operation{Input: "timer", Output: "", Call: c.clock.Add(1)}
	callers.Wait()
	first.pass(0)
	timer.Return = c.clock.Add(1)
	c.record(timer)
	c.do(first, "read")

	oneAtATime := porcupine.Model{
		Init: func() any { return pausedRun{status: runs.Paused, usesLeft: uses} },
		Step: func(state, deed, outcome any) (bool, any) {
			next, want := state.(pausedRun).step(deed.(string))
			return outcome == want, next
		},
	}
	if !porcupine.CheckOperations(oneAtATime, c.history) {
		t.Fatalf("no order explains this, on a link of %d uses: %+v", uses, c.history)
	}
}
