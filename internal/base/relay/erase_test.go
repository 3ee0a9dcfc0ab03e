package relay_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/testkit/logtest"
)

// appendTo adds a commit of two messages to a stream.
func (r *rig) appendTo(stream string, version uint64) {
	id := fmt.Sprint(stream, "-", version)
	c := eventlog.Commit{Stream: stream, Version: version, Time: time.Now(), Events: []eventlog.Event{{Type: id + "x"}, {Type: id + "y"}}}
	r.must(logtest.Append(r.ctx, r.config.Log, c))
	r.want = append(r.want, id+"x", id+"y")
}

func (r *rig) erase(stream string, version uint64) {
	r.must(logtest.Append(r.ctx, r.config.Log, eventlog.Commit{Stream: stream, Version: version, ID: [16]byte{1}, Time: time.Now(), Tombstone: true}))
	r.want = slices.DeleteFunc(r.want, func(id string) bool { return strings.HasPrefix(id, stream+"-") })
}

func TestATombstoneDeletesItsStreamsMessages(t *testing.T) {
	r := newRig(t)
	r.appendMany("earlier", 5)
	r.catchUp()
	r.newLog()
	for version := range uint64(3) {
		for _, stream := range []string{"a", "b", "c", "d"} {
			r.appendTo(stream, version+1)
		}
		r.appendMany(fmt.Sprint("between", version), 7)
		r.catchUp()
		_, err := r.js.Publish(r.ctx, "fermata.events.foreign", nil)
		r.must(err)
	}
	r.erase("c", 4) // while no relay runs
	r.appendTo("unsent", 1)
	r.erase("unsent", 2)
	running, stop := r.run()
	r.must(running.Drain(r.ctx))
	r.expect(r.want...)

	r.appendTo("last", 1)
	r.must(running.Drain(r.ctx))
	r.erase("a", 4)
	r.erase("last", 2)
	r.must(running.Drain(r.ctx))
	stop()
	r.expect(r.want...)

	r.appendTo("d", 4)
	r.catchUp() // from a stream whose last messages are gone
	r.expect(r.want...)

	r.must(r.js.DeleteStream(r.ctx, relay.Stream))
	r.catchUp()
	r.expect(r.want[15:]...)
}

func TestAStreamThatDeniesDeletesDoesNotStopTheRelay(t *testing.T) {
	r := newRig(t)
	_, err := r.js.CreateStream(r.ctx, jetstream.StreamConfig{Name: relay.Stream, Subjects: []string{relay.Subjects}, DenyDelete: true})
	r.must(err)
	r.appendTo("a", 1)
	r.catchUp()
	r.erase("a", 2)
	r.append("b")
	r.catchUp()
	r.awaitLog("denies deletes")
	r.expect("a-1x", "a-1y", "b")
}

// An operation erases a stream of two commits and four messages, oldest first.
func BenchmarkErase(b *testing.B) {
	r := newRig(b)
	for version := range uint64(2) {
		for i := range b.N {
			r.appendTo(fmt.Sprint("s", i), version+1)
		}
	}
	r.catchUp()
	r.want = nil
	for i := range b.N {
		r.erase(fmt.Sprint("s", i), 3)
	}
	b.ResetTimer()
	r.catchUp()
}
