package runs

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/base/scheduler"
	"github.com/fermata/fermata/internal/base/share"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// slice is how long a decision runs before it commits and lets others at the run.
const slice = 100 * time.Millisecond

// maxWaiting calls may wait for their runs at once, and half as many of one caller. Any more get
// the result so far, so that long polls cannot take all of a server's room for requests.
const maxWaiting = 1024

// catchUp applies the commits that the state lacks.
func (r *liveRun) catchUp(ctx context.Context) error {
	err := r.service.Journal.Replay(ctx, journal.RunStream(r.id), r.version, func(c eventlog.Commit) (bool, error) {
		for _, stored := range c.Events {
			event, err := run.Decode(stored.Type, stored.Data)
			if err != nil {
				r.forget()
				return false, fmt.Errorf("run %s: %w", r.id, err)
			}
			r.state.Apply(event, c.Time)
			r.tally.note(event, c.Time)
			r.bytes += len(stored.Data)
		}
		r.version = c.Version
		return true, nil
	})
	if err != nil {
		return err
	}
	return r.loadRulesets(ctx)
}

// forget drops a state that is ahead of the log.
func (r *liveRun) forget() {
	r.state, r.version, r.bytes, r.rulesets, r.tally = &run.State{ID: r.id}, 0, 0, nil, tally{}
	r.unloaded = nil
}

// A proposal is a command, with the file contents that its events refer to.
type proposal struct {
	command  run.Command
	contents [][]byte
}

// do carries out a command that suits the run in whatever state it is.
func (r *liveRun) do(ctx context.Context, command run.Command) error {
	return r.change(ctx, func() (proposal, error) { return proposal{command: command}, nil })
}

// change carries out what propose gives for the run's current state, if anything,
// and asks again if another writer comes first. After an error the state is unusable.
func (r *liveRun) change(ctx context.Context, propose func() (proposal, error)) error {
	for {
		p, err := propose()
		if err == nil && p.command != nil {
			err = r.attempt(ctx, p)
		}
		if err != nil && r.service.Shared && fault.Is(err, fault.Expired) {
			err = cmp.Or(r.confirmCurrent(ctx), err)
		}
		if !errors.Is(err, eventlog.ErrConflict) {
			return err
		}
		if err := r.catchUp(ctx); err != nil {
			return err
		}
		if _, cancels := p.command.(run.Cancel); r.unloaded != nil && !cancels {
			return r.unloaded
		}
	}
}

// confirmCurrent returns [eventlog.ErrConflict] if the run has a commit that the state lacked. A deadline is
// judged at the present, while a call's reads may be as old as the call, and so miss another node's extension.
func (r *liveRun) confirmCurrent(ctx context.Context) error {
	judged := r.version
	if err := r.catchUp(eventlog.AsOf(ctx, time.Now())); err != nil || r.version == judged {
		return err
	}
	return eventlog.ErrConflict
}

func (r *liveRun) attempt(ctx context.Context, p proposal) error {
	sound := false
	defer func() {
		if !sound { // also after a panic
			r.forget()
		}
	}()
	env, before, was := r.env(ctx), r.version, r.state.Status
	events, err := r.decide(ctx, p.command, env)
	if refusal, ok := err.(*fault.Error); ok { //nolint:errorlint // Only a bare refusal leaves the state as it was.
		sound = true
		return refusal
	}
	if err == nil && len(events) > 0 {
		err = r.commit(ctx, env.Now, was, events, p.contents)
	} else {
		err = journal.Refusal(err)
	}
	if sound = err == nil; r.version > before {
		r.changed.Fire()
		r.stopUnwanted()
	}
	return err
}

// decide paces the decision. While its party is crowded it only records the command, and a tick runs the rules.
func (r *liveRun) decide(ctx context.Context, command run.Command, env run.Env) ([]run.Event, error) {
	of := r.party()
	if start, ok := command.(run.Start); ok {
		of = scheduler.Party{Ruleset: start.Ruleset, Token: start.StartedBy.ID}
	}
	clock, crowded := r.service.pacer.Begin(ctx, of)
	defer clock.End()
	if _, ticks := command.(run.Tick); crowded && !ticks {
		env.Slice = 0
	}
	env.Elapsed = clock.Elapsed
	return run.Decide(ctx, r.state, command, env)
}

func (r *liveRun) env(ctx context.Context) run.Env {
	began := time.Now()
	return run.Env{
		Now:        journal.Now(),
		Rulesets:   r.rulesets,
		Vars:       r.service.Vars,
		Elapsed:    func() time.Duration { return time.Since(began) },
		Nonce:      func() string { return rand.Text()[:12] },
		Members:    func(role string) ([]string, error) { return r.service.identity.Members(ctx, role) },
		Removed:    func(email string) (bool, error) { return r.service.identity.WasRemoved(ctx, email) },
		Acceptance: func(f run.Finding, notBy string) (*run.Acceptance, error) { return r.service.Acceptance(ctx, f, notBy) },
		Stored:     run.Stored{Events: r.tally.events, Bytes: r.bytes},
		Slice:      slice,
	}
}

func (r *liveRun) commit(ctx context.Context, at time.Time, was run.Status, events []run.Event, contents [][]byte) (err error) {
	c := eventlog.Commit{Stream: journal.RunStream(r.id), Version: r.version + 1, Time: at, Events: make([]eventlog.Event, len(events))}
	for i, event := range events {
		c.Events[i].Type = run.TypeOf(event)
		if c.Events[i].Data, err = run.Encode(event); err != nil {
			return err
		}
		r.tally.note(event, at)
		r.bytes += len(c.Events[i].Data)
	}
	summary := r.summarize()
	if c.Summary, err = json.Marshal(summary); err != nil {
		return err
	}
	if err := r.service.files.StoreContents(ctx, contents); err != nil {
		return err
	}
	if err := r.append(r.bringingSent(ctx, events), c, was); err != nil {
		return err
	}
	r.version++
	r.service.scheduler.Changed(c.Stream, r.party(), summary.Due)
	return nil
}

// append tells the observer of all but a lost race, which is no failure.
func (r *liveRun) append(ctx context.Context, c eventlog.Commit, was run.Status) error {
	seen := Observation{Began: time.Now()}
	err := r.service.Journal.Append(ctx, c)
	if errors.Is(err, eventlog.ErrConflict) {
		return err
	}
	if seen.Failed = err != nil; !seen.Failed && r.state.Status != was {
		seen.Entered = Status(r.state.Status)
	}
	r.observe(ctx, r.service.observer.Commit, seen)
	return err
}

// await waits until the run has settled, the time is up, or the engine drains.
func (r *liveRun) await(ctx context.Context, p access.Principal, patience time.Duration, settled func(*run.State) bool) error {
	if patience <= 0 || settled(r.state) {
		return nil
	}
	caller := share.Holder{Group: permit.Key(p)}
	if !r.service.waiting.Take(caller, 1) {
		return nil
	}
	defer r.service.waiting.Give(caller, 1)
	timeUp, cancel := context.WithTimeout(r.service.draining, patience)
	defer cancel()
	for !settled(r.state) && timeUp.Err() == nil {
		changed := r.nextChange()
		r.unlocked(func() {
			select {
			case <-changed:
			case <-timeUp.Done():
			case <-ctx.Done():
			}
		})
		if err := r.catchUp(ctx); err != nil {
			return err
		}
	}
	return nil
}
