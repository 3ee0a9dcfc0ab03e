package relay_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/testkit/logtest"
)

var quiet = slog.New(slog.DiscardHandler)

// A rig is a log, a NATS server and what a relay between them needs.
type rig struct {
	testing.TB
	ctx    context.Context
	broker *broker.Broker
	js     jetstream.JetStream // with all rights
	config relay.Config
	logged lines
	want   []string // the id of every message appended
}

func newRig(t testing.TB) *rig {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	t.Cleanup(cancel)
	r := &rig{TB: t, ctx: ctx, logged: make(lines, 1000)}
	r.startBroker()
	r.config = relay.Config{Conn: r.js.Conn(), Messages: perEvent, Logger: slog.New(slog.NewTextHandler(r.logged, nil))}
	r.newLog()
	return r
}

// perEvent publishes each event, with its type as its id.
func perEvent(_ context.Context, c eventlog.Commit) (messages []relay.Message, _ error) {
	for _, e := range c.Events {
		messages = append(messages, relay.Message{Subject: "fermata.events." + c.Stream[:1] + ".happened", ID: e.Type, Data: e.Data})
	}
	return messages, nil
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) newLog() {
	store, err := eventlog.Open(filepath.Join(r.TempDir(), "log"), nil)
	r.must(err)
	r.Cleanup(func() { store.Close() })
	r.config.Log, r.config.LogID = store, store.ID()
}

func (r *rig) startBroker() {
	b, err := broker.Start(broker.Config{Listen: "127.0.0.1:0", StoreDir: r.TempDir(), Logger: quiet, Authenticate: func(token string) (broker.Access, bool) {
		return broker.Access{Admin: token == "admin", Subjects: []string{"fermata.events.a.>"}}, true
	}})
	r.must(err)
	r.Cleanup(b.Close)
	nc, err := b.Connect()
	r.must(err)
	r.Cleanup(nc.Close)
	r.broker = b
	r.js, err = jetstream.New(nc)
	r.must(err)
}

// startExternal starts a server without rules, and points r.js at it.
func (r *rig) startExternal(port int, folder string) (stop func()) {
	s, err := server.NewServer(&server.Options{Host: "127.0.0.1", Port: port, NoSigs: true, JetStream: true, StoreDir: folder, JetStreamMaxStore: 1 << 40})
	r.must(err)
	s.Start()
	stop = func() { s.Shutdown(); s.WaitForShutdown() }
	r.Cleanup(stop)
	if !s.ReadyForConnections(30 * time.Second) {
		r.Fatal("NATS did not start")
	}
	nc, err := nats.Connect(s.ClientURL(), nats.NoReconnect())
	r.must(err)
	r.Cleanup(nc.Close)
	r.js, err = jetstream.New(nc)
	r.must(err)
	return stop
}

func (r *rig) connect(token string) *nats.Conn {
	nc, err := nats.Connect(r.broker.URL(), nats.Token(token))
	r.must(err)
	r.Cleanup(nc.Close)
	return nc
}

func (r *rig) run() (_ *relay.Relay, stop func()) {
	ctx, cancel := context.WithCancel(r.ctx)
	running := relay.New(r.config)
	var done sync.WaitGroup
	done.Go(func() { running.Run(ctx) })
	stop = func() { cancel(); done.Wait() }
	r.Cleanup(stop)
	return running, stop
}

// catchUp runs a new relay until it has sent everything.
func (r *rig) catchUp() {
	r.Helper()
	running, stop := r.run()
	defer stop()
	r.must(running.Drain(r.ctx))
}

func (r *rig) append(ids ...string) { r.appendAt(time.Now(), ids...) }

func (r *rig) appendAt(at time.Time, ids ...string) {
	c := eventlog.Commit{Stream: ids[0], Version: 1, Time: at}
	for _, id := range ids {
		c.Events = append(c.Events, eventlog.Event{Type: id, Data: []byte(id)})
	}
	r.must(logtest.Append(r.ctx, r.config.Log, c))
	r.want = append(r.want, ids...)
}

func (r *rig) appendMany(prefix string, commits int) {
	for i := range commits {
		id := fmt.Sprint(prefix, i)
		r.append(id+"x", id+"y", id+"z")
	}
}

func (r *rig) stream() jetstream.Stream {
	stream, err := r.js.Stream(r.ctx, relay.Stream)
	r.must(err)
	return stream
}

// expect checks the ids of all that relays have put in the stream.
func (r *rig) expect(want ...string) {
	r.Helper()
	stream := r.stream()
	var got []string
	next := uint64(1)
	for range stream.CachedInfo().State.Msgs {
		msg, err := stream.GetMsg(r.ctx, next, jetstream.WithGetMsgSubject(relay.Subjects))
		r.must(err)
		next = msg.Sequence + 1
		if id := msg.Header.Get(jetstream.MsgIDHeader); id != "" {
			got = append(got, id)
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("the stream holds\n%v, want\n%v", got, want)
	}
}

type lines chan string

func (l lines) Write(p []byte) (int, error) {
	select {
	case l <- string(p):
	default:
	}
	return len(p), nil
}

func (r *rig) awaitLog(text string) {
	r.Helper()
	for {
		select {
		case line := <-r.logged:
			if strings.Contains(line, text) {
				return
			}
		case <-r.ctx.Done():
			r.Fatalf("the relay never logged %q", text)
		}
	}
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }
