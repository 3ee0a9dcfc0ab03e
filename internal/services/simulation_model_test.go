package services_test

import (
	"time"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/fault"
)

// A model is what the guarantees say must follow from the calls that were acknowledged.
type model struct {
	runs  []*modelRun
	links []*modelLink
}

type modelRun struct {
	id, ruleset, word string
	edition           int
	status            runs.Status
	wakes             time.Time
	events            map[string]int
	// repeat sends the start, or an answer, again.
	repeat func() (runs.Result, error)
}

type modelLink struct {
	url      string
	run      *modelRun
	usesLeft int
	deadline time.Time
	closed   fault.Code
}

func (r *modelRun) record(status runs.Status, events ...string) {
	r.status = status
	for _, event := range events {
		r.events[event]++
	}
}

func (m *model) newRun(id, ruleset string, edition int) *modelRun {
	run := &modelRun{id: id, ruleset: ruleset, edition: edition, events: map[string]int{"run.started": 1}}
	m.runs = append(m.runs, run)
	return run
}

func (m *model) started(paused runs.Result, edition, uses int, life time.Duration) *modelRun {
	run := m.newRun(paused.RunID, paused.Ruleset, edition)
	run.record(runs.Paused, "form.opened")
	m.links = append(m.links, &modelLink{url: paused.Form.URL, run: run, usesLeft: uses, deadline: time.Now().Add(life)})
	return run
}

// answered returns the run that an answer resumes: the link's own, or a new one with the id.
func (m *model) answered(link *modelLink, id, word string) *modelRun {
	if link.usesLeft--; link.usesLeft == 0 {
		link.closed = fault.UsedUp
	}
	run := link.run
	if run.record(run.status, "form.submitted"); run.status != runs.Paused {
		run.record(run.status, "run.linked")
		run = m.newRun(id, run.ruleset, run.edition)
	}
	run.word, run.wakes = word, time.Now().Add(simulatedWait)
	run.record(runs.Waiting, "wait.started")
	return run
}

// cancel reports whether the engine should accept it.
func (l *modelLink) cancel() bool {
	open := l.closed == ""
	if open {
		l.closed = fault.Cancelled
		l.run.record(l.run.status, "form.closed")
	}
	if !l.run.status.Ended() {
		l.run.record(runs.Cancelled, "run.cancelled")
	}
	return open || l.run.status == runs.Cancelled
}

func (m *model) fireTimers() {
	for _, link := range m.links {
		if link.closed != "" || time.Now().Before(link.deadline) {
			continue
		}
		link.closed = fault.Expired
		if link.run.record(link.run.status, "form.expired"); link.run.status == runs.Paused {
			link.run.record(runs.Expired, "run.expired")
		}
	}
	for _, run := range m.runs {
		if run.status == runs.Waiting && !time.Now().Before(run.wakes) {
			run.record(runs.Completed, "wait.ended", "run.completed")
		}
	}
}
