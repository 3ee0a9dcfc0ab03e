package relay_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/internal/testkit/ports"
)

func TestRelaysInOrderAndResumesWithoutRepeats(t *testing.T) {
	r := newRig(t)
	r.config.Log = logtest.NewHostile(1, nil)
	r.appendMany("a", 400)
	r.catchUp()
	running, _ := r.run()
	r.appendMany("b", 50)
	r.must(running.Drain(r.ctx))
	r.expect(r.want...)
	if end, _ := r.config.Log.Sync(r.ctx); running.Position() != end {
		t.Errorf("the relay is at %d and the log at %d", running.Position(), end)
	}
	if c := r.stream().CachedInfo().Config; c.MaxAge != 7*24*time.Hour || c.MaxBytes != 1<<30 {
		t.Errorf("the stream's bounds are %v and %d bytes", c.MaxAge, c.MaxBytes)
	}
	if len(r.logged) > 0 {
		t.Errorf("all went well, but the relay logged %s", <-r.logged)
	}
}

func TestNothingOvertakesARefusedMessage(t *testing.T) {
	r := newRig(t)
	config := jetstream.StreamConfig{Name: relay.Stream, Subjects: []string{relay.Subjects}, MaxMsgSize: 400}
	_, err := r.js.CreateStream(r.ctx, config)
	r.must(err)
	r.append("a1", "a2", "a3", strings.Repeat("a", 500), "a5")
	r.append("b1", "b2")
	running, _ := r.run()
	r.awaitLog("message size exceeds maximum")
	r.expect("a1", "a2", "a3")
	if running.Position() != 0 {
		t.Errorf("half a commit is sent, and the position is %d", running.Position())
	}

	config.MaxMsgSize = -1
	_, err = r.js.UpdateStream(r.ctx, config)
	r.must(err)
	r.must(running.Drain(r.ctx))
	r.expect(r.want...)
	r.awaitLog("events are reaching NATS")
	if age := r.stream().CachedInfo().Config.MaxAge; age != 0 {
		t.Errorf("the relay set an existing stream's age bound to %v", age)
	}
}

func TestNothingOvertakesALostMessage(t *testing.T) {
	for lost := range 6 {
		t.Run(fmt.Sprint(lost), func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			r.append("a0", "a1", "a2", "a3", "a4", "a5")
			var once sync.Once
			r.config.Messages = func(ctx context.Context, c eventlog.Commit) ([]relay.Message, error) {
				messages, err := perEvent(ctx, c)
				once.Do(func() { messages[lost].Subject = "nowhere" })
				return messages, err
			}
			r.catchUp()
			r.expect(r.want...)
		})
	}
}

func TestAnotherWriterCausesNoGap(t *testing.T) {
	r := newRig(t)
	r.appendMany("a", 20)
	r.catchUp()
	r.appendMany("b", 20)
	var once sync.Once
	r.config.Messages = func(ctx context.Context, c eventlog.Commit) (_ []relay.Message, err error) {
		if c.Stream == "b9x" { // takes the sequence that the batch's first message expects
			once.Do(func() { _, err = r.js.Publish(ctx, "fermata.events.other.happened", nil) })
		}
		messages, _ := perEvent(ctx, c)
		return messages, err
	}
	r.catchUp()
	r.expect(r.want...)
}

func TestWaitsAtACommitWhoseMessagesFail(t *testing.T) {
	r := newRig(t)
	r.appendMany("a", 3)
	failures := 3
	r.config.Messages = func(ctx context.Context, c eventlog.Commit) ([]relay.Message, error) {
		if c.Position == 2 && failures > 0 {
			failures--
			return nil, errors.New("not yet")
		}
		return perEvent(ctx, c)
	}
	r.catchUp()
	r.expect(r.want...)
	if len(r.logged) != 2 {
		t.Errorf("one outage gave %d log lines, want 2", len(r.logged))
	}
}

func TestCatchesUpAfterNATSWasAway(t *testing.T) {
	for _, store := range []string{"kept", "deleted"} {
		t.Run(store, func(t *testing.T) {
			t.Parallel()
			r := newRig(t)
			port, folder := ports.Reserve(t, 1), t.TempDir()
			stopNATS := r.startExternal(port, folder)
			nc, err := broker.Dial(fmt.Sprint("127.0.0.1:", port), quiet)
			r.must(err)
			t.Cleanup(nc.Close)
			r.config.Conn = nc
			running, _ := r.run()
			r.appendMany("a", 5)
			r.must(running.Drain(r.ctx))
			for len(r.logged) > 0 {
				<-r.logged
			}

			stopNATS()
			r.awaitLog("not reaching NATS")
			if store == "deleted" { // and the log is idle, so only the connection tells
				folder = t.TempDir()
			} else {
				r.appendMany("b", 5)
				ended, cancel := context.WithTimeout(r.ctx, 10*time.Millisecond)
				defer cancel()
				if running.Drain(ended) == nil {
					t.Error("Drain succeeded while NATS was away")
				}
			}
			r.startExternal(port, folder)
			r.awaitLog("events are reaching NATS")
			r.must(running.Drain(r.ctx))
			r.expect(r.want...)
		})
	}
}

func TestRefillsADeletedStreamWithinItsAgeBound(t *testing.T) {
	r := newRig(t)
	r.config.MaxAge = time.Hour
	running, _ := r.run()
	r.append("a1")
	r.must(running.Drain(r.ctx))
	r.appendAt(time.Now().Add(-2*time.Hour), "old")
	r.must(running.Drain(r.ctx))
	r.expect("a1", "old")

	r.must(r.js.DeleteStream(r.ctx, relay.Stream))
	r.append("a2")
	r.must(running.Drain(r.ctx))
	r.expect("a1", "a2")
}

func TestAnotherHistoryIsSentInFull(t *testing.T) {
	for name, test := range map[string]struct {
		sameID  bool
		commits int
	}{
		"a new log":                     {false, 3},
		"a restored log":                {true, 1},
		"a restored log that has grown": {true, 3},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.appendMany("a", 2)
			r.catchUp()
			id := r.config.LogID
			if r.newLog(); test.sameID {
				r.config.LogID = id
			}
			r.appendMany("b", test.commits)
			r.catchUp()
			r.expect(r.want...)
		})
	}
}

// An operation is one message of 400 bytes, from a log on disk to a stream on disk.
func BenchmarkRelay(b *testing.B) {
	r := newRig(b)
	var writers sync.WaitGroup
	for writer := range 64 {
		writers.Go(func() {
			for n := writer * 4; n < b.N; n += 64 * 4 {
				c := eventlog.Commit{Stream: fmt.Sprintf("a%09d", n), Version: 1, Time: time.Now()}
				for i := range 4 {
					c.Events = append(c.Events, eventlog.Event{Type: fmt.Sprintf("%036d", n+i), Data: make([]byte, 400)})
				}
				if err := r.config.Log.Append(r.ctx, c); err != nil {
					b.Error(err)
				}
			}
		})
	}
	writers.Wait()
	b.ReportAllocs()
	b.ResetTimer()
	r.catchUp()
}
