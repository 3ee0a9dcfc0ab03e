package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/testkit/binary"
)

// tally is a rule set whose runs each publish "NAME N" to taken.
func tally(name string, subjects ...string) string {
	source := fmt.Sprintf(`
name: %s
inputs: {n: {type: integer, required: true}}
rules: [{do: [{publish: {subject: taken, data: "%[1]s {{ n }}"}}]}]
triggers:`, name)
	for _, subject := range subjects {
		source += fmt.Sprintf(`
  - nats: {subject: "%s", inputs: {n: "{{ body.n }}"}}`, subject)
	}
	return source
}

// A ledger stores what the runs of tally publish, once for each run.
type ledger struct {
	jetstream.JetStream
	t       *testing.T
	entries jetstream.Stream
}

func newLedger(t *testing.T, url string, options ...nats.Option) ledger {
	js := jetStreamAt(t, url, append(options, nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))...)
	entries, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "TAKEN", Subjects: []string{"taken"}})
	noError(t, err)
	return ledger{js, t, entries}
}

// send sends the numbers from first to last, with no ids, and returns when NATS confirms them.
func (l ledger) send(subject string, first, last, padding int) {
	l.t.Helper()
	noError(l.t, l.Conn().FlushTimeout(time.Minute))
	for n := first; n <= last; n++ {
		noError(l.t, l.Conn().Publish(subject, fmt.Appendf(nil, `{"n": %d, "padding": %q}`, n, strings.Repeat("x", padding))))
	}
	noError(l.t, l.Conn().FlushTimeout(time.Minute))
}

// expect waits until each rule set has taken the numbers from 1 to last, and wants one run for each.
func (l ledger) expect(s *binary.Server, last int, rulesets ...string) {
	l.t.Helper()
	noError(l.t, l.Conn().FlushTimeout(time.Minute))
	consumer, err := l.entries.OrderedConsumer(l.t.Context(), jetstream.OrderedConsumerConfig{})
	noError(l.t, err)
	entries, err := consumer.Messages()
	noError(l.t, err)
	defer entries.Stop()
	missing := map[string]bool{}
	for _, name := range rulesets {
		for n := range last {
			missing[fmt.Sprint(name, " ", n+1)] = true
		}
	}
	for runs := map[string]string{}; len(missing) > 0; {
		entry, err := entries.Next(jetstream.NextMaxWait(time.Minute))
		if err != nil {
			l.t.Fatalf("%d messages started no run: %v\n%s", len(missing), err, s.Log())
		}
		text, run := string(entry.Data()), entry.Headers().Get(nats.MsgIdHdr)
		if other, seen := runs[text]; seen && other != run {
			l.t.Fatalf("%s started the runs %s and %s", text, other, run)
		}
		runs[text] = run
		delete(missing, text)
	}
}

func (l ledger) stream(config jetstream.StreamConfig) {
	l.t.Helper()
	_, err := l.CreateStream(l.t.Context(), config)
	noError(l.t, err)
}

func externalNATS(t *testing.T) string {
	broker, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true})
	noError(t, err)
	broker.Start()
	t.Cleanup(broker.Shutdown)
	same(t, broker.ReadyForConnections(time.Minute), true)
	return broker.ClientURL()
}

func TestEveryAcceptedMessageStartsOneRunWithNoSetUp(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	l := newLedger(t, s.NATSURL, nats.Token(s.AdminToken))
	s.Publish(tally("a", "orders.*"))
	s.Run("rulesets", "disable", "a")
	l.send("orders.new", 1, 300, 10)
	s.Kill()
	s.Restart()
	s.Run("rulesets", "enable", "a")
	l.send("orders.new", 301, 1000, 100_000)
	same(t, s.Stop(), 0)
	s.Restart()
	l.send("orders.new", 1001, 1300, 10)
	s.Kill()
	s.Restart()
	l.expect(s, 1300, "a")
}

func TestOverlappingSubjectsAndStreamsStartOneRunOfEachRuleSet(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	l := newLedger(t, s.NATSURL, nats.Token(s.AdminToken))
	l.stream(jetstream.StreamConfig{Name: "EU", Subjects: []string{"orders.eu.>"}, Retention: jetstream.WorkQueuePolicy})
	s.Publish(tally("a", "orders.>", "orders.*.new", "orders.eu.*"), tally("b", "orders.eu.*", "orders.us.*"))
	l.send("orders.eu.new", 1, 20, 0)
	l.send("orders.us.new", 21, 40, 0)

	// The subjects stay the user's: for requests, and for streams, which then take over in the midst of traffic.
	_, err := l.Conn().Subscribe("orders.us.new", func(m *nats.Msg) { _ = m.Respond([]byte("mine")) })
	noError(t, err)
	reply, err := l.Conn().Request("orders.us.new", []byte(`{"n": 41}`), time.Minute)
	noError(t, err)
	same(t, string(reply.Data), "mine")
	l.stream(jetstream.StreamConfig{Name: "US", Subjects: []string{"orders.us.>"}, Retention: jetstream.WorkQueuePolicy})
	l.send("orders.us.new", 42, 60, 0)
	s.Await(`listens through a stream.*stream\W+US`)
	l.send("orders.us.new", 61, 80, 0)
	l.send("orders.eu.new", 81, 81, 0)
	l.expect(s, 81, "a", "b")
}

func TestAStreamMadeJustBeforeACrashRepeatsNoMessage(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	l := newLedger(t, s.NATSURL, nats.Token(s.AdminToken))
	s.Publish(tally("a", "orders.*"))
	l.stream(jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
	l.send("orders.new", 1, 20, 0)
	l.expect(s, 20, "a")
	s.Restart()
	l.send("orders.new", 21, 21, 0)
	l.expect(s, 21, "a")
}

func TestATriggerListensWithinAStreamsConsumerLimits(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	l := newLedger(t, s.NATSURL, nats.Token(s.AdminToken))
	l.stream(jetstream.StreamConfig{
		Name: "ORDERS", Subjects: []string{"orders.>"}, ConsumerLimits: jetstream.StreamConsumerLimits{InactiveThreshold: time.Hour, MaxAckPending: 2},
	})
	s.Publish(tally("a", "orders.*"))
	s.Await("listens through a stream")
	l.send("orders.new", 1, 5, 0)
	l.expect(s, 5, "a")
}

func TestPublishingSaysWhenAnExternalServerKeepsNoMessages(t *testing.T) {
	t.Parallel()
	address := externalNATS(t)
	s := binary.Serve(t, binary.Options{Flags: []string{"--nats-url", address}})
	l := newLedger(t, address)
	l.stream(jetstream.StreamConfig{Name: "KEPT", Subjects: []string{"kept.>"}})
	file := filepath.Join(t.TempDir(), "a.yaml")
	noError(t, os.WriteFile(file, []byte(tally("a", "kept.*", "orders.*")), 0o600))
	result := s.Try("publish", file)
	if said := result.Stdout + result.Stderr; result.Code != 0 || !strings.Contains(said, "stores all of orders.*") || strings.Contains(said, "kept.*") {
		t.Fatalf("publishing gave %+v", result)
	}
	l.send("orders.new", 1, 300, 0)
	same(t, s.Stop(), 0)
	s.Restart()
	l.expect(s, 300, "a")
}

func TestATriggerListensWhereItMayMakeNoBacklog(t *testing.T) {
	t.Parallel()
	address := externalNATS(t)
	l := newLedger(t, address)
	l.stream(jetstream.StreamConfig{Name: "IN_THE_WAY", Subjects: []string{"fermata.triggers.>"}})
	s := binary.Serve(t, binary.Options{Flags: []string{"--nats-url", address}})
	s.Publish(tally("a", "orders.*"))
	s.Await("wait only in memory")
	l.send("orders.new", 1, 20, 0)
	l.expect(s, 20, "a")
}

func TestCompactingKeepsTheMessagesThatWait(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	l := newLedger(t, s.NATSURL, nats.Token(s.AdminToken))
	s.Publish(tally("a", "orders.*"))
	l.send("orders.new", 1, 5, 0)
	l.expect(s, 5, "a")
	s.Run("rulesets", "disable", "a")
	l.send("orders.new", 6, 10, 0)
	same(t, s.Stop(), 0)
	s.Run("compact")
	s.Restart()
	s.Run("rulesets", "enable", "a")
	l.expect(s, 10, "a")
}
