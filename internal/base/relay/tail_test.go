package relay_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/base/relay"
)

// tail reads as many messages as it wants, checks them and returns their cursors.
func (r *rig) tail(token, subject, from string, ready func(), want ...string) (cursors []string) {
	r.Helper()
	enough := errors.New("enough")
	var got []string
	err := relay.Tail(r.ctx, r.connect(token), subject, from, ready, func(cursor string, data []byte) error {
		if got, cursors = append(got, string(data)), append(cursors, cursor); len(got) == len(want) {
			return enough
		}
		return nil
	})
	if !errors.Is(err, enough) || !slices.Equal(got, want) {
		r.Fatalf("from %q: got %v and %v, want %v", from, got, err, want)
	}
	return cursors
}

func (r *rig) refuseTail(token, from, reason string) {
	r.Helper()
	err := relay.Tail(r.ctx, r.connect(token), relay.Subjects, from, nil, func(string, []byte) error { return errors.New("got a message") })
	if !strings.Contains(err.Error(), reason) {
		r.Errorf("from %q: got %v, want %q", from, err, reason)
	}
}

func TestTail(t *testing.T) {
	r := newRig(t)
	running, _ := r.run()
	r.append("a1", "a2")
	r.append("b1")
	r.must(running.Drain(r.ctx))

	cursors := r.tail("admin", relay.Subjects, "start", nil, "a1", "a2", "b1")
	r.tail("admin", relay.Subjects, cursors[0], nil, "a2", "b1")
	r.tail("admin", "fermata.events.b.>", "start", nil, "b1")
	r.tail("admin", relay.Subjects, "", func() { r.append("a3") }, "a3")
	live := r.tail("agent", relay.Subjects, "", func() { r.append("b2"); r.append("a4") }, "a4")
	if live[0] != "" {
		t.Errorf("a plain subscription gave the cursor %q", live[0])
	}
	r.refuseTail("agent", "start", "only new events")
	r.refuseTail("admin", "yesterday", "neither")
	r.refuseTail("admin", cursors[0]+"z", "neither")

	r.must(running.Drain(r.ctx))
	r.must(r.stream().Purge(r.ctx))
	r.refuseTail("admin", cursors[0], "dropped events")

	r.must(r.js.DeleteStream(r.ctx, relay.Stream))
	r.append("a5")
	r.must(running.Drain(r.ctx))
	r.refuseTail("admin", cursors[0], "rebuilt")
}
