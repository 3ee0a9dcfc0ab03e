package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/surface/client"
	"github.com/fermata/fermata/internal/testkit/binary"
)

const noteSource = `{name: note, expose: [text], inputs: {text: {}}, rules: [{do: [{stop: {}}]}]}`

func startNote(t *testing.T, s *binary.Server, text string) string {
	t.Helper()
	route := client.Route("POST", "rulesets", "note", "runs").With(map[string]any{"inputs": map[string]any{"text": text}})
	run, err := client.Call[runs.Result](t.Context(), client.Client{URL: s.URL, Token: s.AdminToken}, route)
	noError(t, err)
	return run.RunID
}

func TestAnEventThatNATSCannotTakeIsSentWithoutItsValues(t *testing.T) {
	t.Parallel()
	const limit = 64 << 10
	for name, c := range map[string]struct {
		maxPayload int32
		stream     jetstream.StreamConfig
	}{
		"max_payload":  {maxPayload: limit},
		"max_msg_size": {stream: jetstream.StreamConfig{MaxMsgSize: limit}},
		"max_bytes":    {stream: jetstream.StreamConfig{MaxBytes: limit}},
	} {
		t.Run(name, func(t *testing.T) {
			external, err := natsserver.NewServer(&natsserver.Options{Host: "127.0.0.1", Port: -1, JetStream: true, StoreDir: t.TempDir(), NoSigs: true, MaxPayload: c.maxPayload})
			noError(t, err)
			external.Start()
			t.Cleanup(external.Shutdown)
			same(t, external.ReadyForConnections(time.Minute), true)
			c.stream.Name, c.stream.Subjects = relay.Stream, []string{relay.Subjects}
			_, err = jetStreamAt(t, external.ClientURL()).CreateStream(t.Context(), c.stream)
			noError(t, err)
			s, feed := binary.Serve(t, binary.Options{Flags: []string{"--nats-url", external.ClientURL()}}), subscribeToEvents(t, external.ClientURL())
			s.Publish(noteSource)

			markup := strings.Repeat("<p>", limit/4) // which fits, unless it is escaped
			feed.until(startNote(t, s, markup), "run.completed")
			same(t, strings.Contains(feed.bodies.String(), markup), true)
			for size := limit - 900; size < limit; size += 45 {
				same(t, feed.until(startNote(t, s, strings.Repeat("x", size)), "run.completed"), "run.started run.completed")
			}
			feed.bodies.Reset()
			feed.until(startNote(t, s, strings.Repeat("x", limit)), "run.completed")
			same(t, strings.Count(feed.bodies.String(), `"omitted":"too_large"`), 1)
			same(t, strings.Contains(feed.bodies.String(), `"by":`) && !strings.Contains(feed.bodies.String(), "xxx"), true)
		})
	}
}

func TestTheFeedGoesOnPastADamagedCommit(t *testing.T) {
	t.Parallel()
	for _, feedStore := range []string{"kept", "lost"} {
		s := binary.Examples(t)
		s.Publish(noteSource)
		before, hit := largeExpense(s).RunID, startNote(t, s, "QJXZVKWB")
		s.Stop()
		path := filepath.Join(s.Dir, "fermata.db")
		stored, err := os.ReadFile(path)
		noError(t, err)
		noError(t, os.WriteFile(path, bytes.ReplaceAll(stored, []byte("QJXZVKWB"), []byte("QJXZVKWC")), 0o600))
		if feedStore == "lost" {
			noError(t, os.RemoveAll(filepath.Join(s.Dir, "nats")))
		}
		for range 2 {
			s.Restart()
			feed := feedUpToNow(t, s)
			same(t, strings.Count(feed, before), 2)
			same(t, strings.Count(feed, hit+`  note  run.damaged       omitted="damaged"`), 1)
			same(t, strings.Contains(feed, "QJXZVKWC"), false)
			s.Stop()
		}
		failsSaying(t, s.Try("verify", "--rebuild-views"), hit) // as an upgrade does
		s.Restart()
		s.Run("form", "submit", before, "decision=approve")
	}
}
