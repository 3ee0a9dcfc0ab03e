package services_test

import (
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

var seeds = flag.Uint64("seeds", 12, "how many seeds the simulation and the race tests try")

// forEachSeed names each subtest after its seed, and runs it on the fake clock.
func forEachSeed(t *testing.T, test func(*testing.T, uint64)) {
	t.Helper()
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { synctest.Test(t, func(t *testing.T) { test(t, seed) }) })
	}
}

const simulatedWait = 10 * time.Minute

const simulatedSource = `
name: %s
inputs: {uses: {type: integer}, life: {}}
outputs: {said: {}, edition: {type: integer}}
rules:
  - do:
      - human: {max_uses: "{{ uses }}", expires_in: "{{ life }}", allow_agents: true, fields: {word: {}}, into: answer}
      - wait: {for: 10m}
      - rule: {ruleset: stamp, into: stamp}
      - set: {said: "{{ answer.word }}", edition: "{{ stamp.edition }}"}
`

// A simulation does random things to an engine and to a model of it, and compares the two.
type simulation struct {
	*rig
	*rand.Rand
	model
	edition, names int
	// token reaches the rule set inside, and not outside.
	token identity.NewToken
	// feed holds the ids of the messages relayed so far, by run, up to the position relayed.
	feed    map[string][]string
	relayed eventlog.Position
}

func TestSimulation(t *testing.T) {
	t.Parallel()
	forEachSeed(t, func(t *testing.T, seed uint64) {
		quiet := func(c *services.Config) { c.Logger = slog.New(slog.DiscardHandler) }
		s := &simulation{rig: newRig(t, logtest.NewHostile(seed, datadir.Index), quiet), Rand: rand.New(rand.NewPCG(seed, 1)), feed: map[string][]string{}}
		s.republish()
		s.publish(fmt.Sprintf(simulatedSource, "inside"), fmt.Sprintf(simulatedSource, "outside"))
		s.replaceToken()
		s.startRun()
		s.relay()
		steps := []func(){s.startRun, s.startRun, s.answerLink, s.answerLink, s.answerLink, s.repeat, s.cancelRun, s.passTime, s.republish, s.replaceToken, s.trespass}
		for range 150 {
			steps[s.IntN(len(steps))]()
			synctest.Wait()
			s.fireTimers()
			s.relay()
			s.compare(s.runs[s.IntN(len(s.runs))])
		}
		s.restart(24 * time.Hour)
		s.fireTimers()
		s.relay()
		s.same(len(s.allRuns(operator, runs.RunFilter{})), len(s.runs))
		for _, run := range s.runs {
			s.compare(run)
		}
	})
}

// crashing does something, and one time in three ends the engine just before or after one of
// its next commits. It then does it again on a new engine, as a caller would who heard nothing.
func (s *simulation) crashing(do func(again bool) error) error {
	if s.IntN(3) > 0 {
		return do(false)
	}
	var left atomic.Int64
	left.Store(1 + s.Int64N(3))
	log, written := s.log.Log, s.IntN(2) == 0
	s.refuseAppends(func(c eventlog.Commit) error {
		n := left.Add(-1)
		if n > 0 {
			return nil
		}
		if n == 0 && written {
			_ = log.Append(s.ctx, c) // whatever comes of it, the engine never hears
		}
		return eventlog.ErrUnknownOutcome
	})
	err := do(false)
	synctest.Wait()
	s.relay()
	if s.restart(0); fault.Is(err, fault.Unavailable) {
		return do(true)
	}
	return err
}

func (s *simulation) name() string {
	s.names++
	return fmt.Sprint("name", s.names)
}

func (s *simulation) holder() access.Principal {
	p, err := s.Identity.Authenticate(s.ctx, s.token.Secret)
	s.check(err)
	return p
}

func (s *simulation) anyLink() *modelLink {
	return s.links[len(s.links)-1-s.IntN(min(len(s.links), 5))]
}

func (s *simulation) startRun() {
	uses, life := 1+s.IntN(3), time.Duration(1+s.IntN(60))*time.Minute
	p, request := operator, runs.StartRequest{Ruleset: "outside", IdempotencyKey: s.name(), Inputs: values{"uses": uses, "life": life.String()}}
	if s.IntN(2) == 0 {
		p, request.Ruleset = s.holder(), "inside"
	}
	var paused runs.Result
	s.check(s.crashing(func(bool) (err error) {
		paused, err = s.Runs.Start(s.ctx, p, request)
		return err
	}))
	run := s.started(paused, s.edition, uses, life)
	run.repeat = func() (runs.Result, error) { return s.Runs.Start(s.ctx, p, request) }
}

func (s *simulation) answerLink() {
	link, word := s.anyLink(), s.name()
	submit := func() (runs.Result, error) {
		return s.Runs.Submit(s.ctx, operator, link.url, runs.Submission{ID: word, Values: values{"word": word}})
	}
	var result runs.Result
	err := s.crashing(func(bool) (err error) {
		result, err = submit()
		return err
	})
	if link.closed != "" {
		s.refused(link.closed, err)
		return
	}
	s.check(err)
	run := s.answered(link, result.RunID, word)
	if s.same(result.RunID, run.id); run.repeat == nil || s.IntN(2) == 0 {
		run.repeat = submit
	}
}

func (s *simulation) repeat() {
	run := s.runs[s.IntN(len(s.runs))]
	result, err := run.repeat()
	s.check(err)
	s.same(result.RunID, run.id)
	s.same(result.Status, run.status)
	s.same(len(s.commitsAfter(s.relayed)), 0)
}

func (s *simulation) cancelRun() {
	link := s.anyLink()
	err := s.crashing(func(again bool) error {
		_, err := s.Runs.Cancel(s.ctx, operator, link.run.id)
		if again && link.closed == "" && fault.Is(err, fault.Conflict) { // the first try closed the link
			return nil
		}
		return err
	})
	if link.cancel() {
		s.check(err)
	} else {
		s.refused(fault.Conflict, err)
	}
}

func (s *simulation) passTime() {
	d := time.Duration(s.IntN(15)) * time.Minute
	if s.IntN(2) == 0 {
		s.restart(d)
		return
	}
	s.check(s.crashing(func(bool) error {
		s.pass(d)
		return nil
	}))
}

func (s *simulation) republish() {
	s.edition++
	source := fmt.Sprintf(`{name: stamp, outputs: {edition: {type: integer}}, rules: [{do: [{set: {edition: %d}}]}]}`, s.edition)
	s.check(s.crashing(func(bool) error { return errOf(s.Catalog.Publish(s.ctx, operator, sourceFiles(source)...)) }))
}

func (s *simulation) replaceToken() {
	if s.token.ID != "" {
		s.check(s.crashing(func(bool) error { return errOf(s.Identity.RevokeToken(s.ctx, operator, s.token.ID)) }))
		s.refused(fault.Unauthorized, errOf(s.Identity.Authenticate(s.ctx, s.token.Secret)))
	}
	s.check(s.crashing(func(bool) (err error) {
		s.token, err = s.Identity.CreateToken(s.ctx, operator, identity.TokenRequest{Name: "n", Grant: access.Grant{Rulesets: []string{"inside"}, Logs: access.Read}})
		return err
	}))
}

func (s *simulation) trespass() {
	p, inside := s.holder(), 0
	s.refused(fault.NotFound, errOf(s.Runs.Start(s.ctx, p, runs.StartRequest{Ruleset: "outside"})))
	for _, run := range s.runs {
		if run.ruleset == "inside" {
			inside++
		}
	}
	s.same(len(s.allRuns(p, runs.RunFilter{})), inside)
	if link := s.anyLink(); link.run.ruleset == "outside" {
		s.refused(fault.NotFound, errOf(s.Runs.Submit(s.ctx, p, link.url, runs.Submission{})))
		s.refused(fault.NotFound, errOf(s.Runs.Cancel(s.ctx, p, link.run.id)))
		s.refused(fault.NotFound, errOf(s.Runs.Events(s.ctx, p, link.run.id, journal.Page{})))
	}
}

// relay takes the messages of new commits, as the relay would.
func (s *simulation) relay() {
	for _, c := range s.commitsAfter(s.relayed) {
		messages, err := s.Runs.Messages(s.ctx, c)
		s.check(err)
		for _, m := range messages {
			id, _, _ := strings.Cut(m.ID, ".")
			s.feed[id] = append(s.feed[id], m.ID)
		}
		s.relayed = c.Position
	}
}

// compare wants a run's result, the counts of its events and its messages to be as the model says.
func (s *simulation) compare(want *modelRun) {
	s.t.Helper()
	got := s.expect(runs.Result{RunID: want.id}, want.status)
	if want.status == runs.Completed {
		s.same(got.Outputs, values{"said": want.word, "edition": want.edition})
	}
	counts, ids := map[string]int{}, []string{}
	for _, event := range s.events(operator, got) {
		if !strings.HasPrefix(event.Type, "rule.") {
			ids = append(ids, event.ID)
			counts[event.Type]++
		}
	}
	s.same(counts, want.events)
	s.same(s.feed[want.id], ids)
}
