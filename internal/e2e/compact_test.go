package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/natsnet"
)

const privateWord = "Zq81Xw-Kv"

const chattySource = `
name: chatty
inputs: {text: {}}
rules: [{do: [{set: {n: 0}}, {repeat: {until: n == 500, max: 500, do: [{set: {n: "{{ n + 1 }}"}}, {log: {message: "{{ text }}"}}]}}]}]
triggers: [{nats: {subject: chat, inputs: {text: "{{ body }}"}}}]`

func TestCompactingLeavesAnErasedRunInNoFile(t *testing.T) {
	t.Parallel()
	for name, erase := range map[string]func(*testing.T, *binary.Server, string){
		"stopped": func(_ *testing.T, s *binary.Server, run string) {
			s.Run("runs", "erase", run)
			s.Stop()
		},
		"killed, with NATS away": func(t *testing.T, s *binary.Server, run string) {
			s.Kill()
			nowhere := natsnet.NewProxy(t)
			away := binary.Serve(t, binary.Options{Dir: s.Dir, Flags: []string{"--nats-url", nowhere.URL()}})
			away.Run("runs", "erase", run)
			away.Kill()
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := binary.Serve(t, binary.Options{})
			s.Publish(chattySource, noteSource)
			js := jetStreamAt(t, s.NATSURL, nats.Token(s.AdminToken), nats.NoReconnect())
			_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "OWN", Subjects: []string{"own"}})
			noError(t, err)
			_, err = js.Publish(t.Context(), "own", []byte("mine"))
			noError(t, err)
			feed := subscribeToEvents(t, s.NATSURL, nats.Token(s.AdminToken))
			feed.until(startNote(t, s, "read"), "run.completed")
			reader, err := js.CreateConsumer(t.Context(), "FERMATA", jetstream.ConsumerConfig{Durable: "reader"})
			noError(t, err)
			same(t, nextOf(t, reader).Type, "run.started")
			var before struct{ Cursor string }
			noError(t, json.Unmarshal([]byte(binary.Start(t, s.Command("tail", "--from", "start", "--json")).Await(`(?m)^.*"run.completed"}$`)[0]), &before))

			noError(t, js.Conn().Publish("chat", []byte(privateWord)))
			run := binary.Start(t, s.Command("tail", "--from", "start", "--ruleset", "chatty")).Await(`(\S+) +chatty +run.completed`)[1]
			kept := startNote(t, s, "kept")
			feed.until(kept, "run.completed")
			same(t, strings.Count(feed.bodies.String(), privateWord), 500)

			erase(t, s, run)
			s.Run("compact")
			same(t, filesHolding(t, s.Dir, privateWord), "")
			s.Run("verify")

			s.Restart()
			last := startNote(t, s, "last")
			js = jetStreamAt(t, s.NATSURL, nats.Token(s.AdminToken))
			reader, err = js.Consumer(t.Context(), "FERMATA", "reader")
			noError(t, err)
			same(t, nextOf(t, reader).Type, "run.completed")
			for _, want := range []string{kept, kept, last, last} {
				same(t, nextOf(t, reader).Subject, want)
			}
			binary.Start(t, s.Command("tail", "--from", before.Cursor)).Await(kept)
			own, err := js.Stream(t.Context(), "OWN")
			noError(t, err)
			same(t, own.CachedInfo().State.Msgs, 1)
			noError(t, js.Conn().Publish("chat", []byte("again")))
			binary.Start(t, s.Command("tail", "--from", "start", "--ruleset", "chatty")).Await(`(?s)again.*run.completed`)
			same(t, len(binary.JSON[runs.RunPage](s, "runs", "list", "--ruleset", "chatty").Runs), 1)
		})
	}
}

func nextOf(t *testing.T, consumer jetstream.Consumer) (event struct{ Type, Subject string }) {
	t.Helper()
	m, err := consumer.Next(jetstream.FetchMaxWait(time.Minute))
	noError(t, err)
	noError(t, json.Unmarshal(m.Data(), &event))
	noError(t, m.DoubleAck(t.Context()))
	return event
}

func TestTheAnswerOfAnErasedLinkedRunIsInNoFeedBackupOrFile(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	s.Publish(`{name: poll, expose: [a], rules: [{do: [{human: {title: Well, max_uses: 9, into: a, fields: {word: {}}}}]}]}`)
	link := binary.JSON[runs.Result](s, "run", "poll").Form.URL
	answer := func(word string) string {
		return binary.JSON[runs.Result](s, "form", "submit", link, "word="+word).RunID
	}
	first, erased := answer("first"), answer(privateWord)
	answer("kept")
	same(t, strings.Count(feedUpToNow(t, s), privateWord), 1)

	s.Run("runs", "erase", erased)
	shown := fmt.Sprint(feedUpToNow(t, s), s.Run("runs", "log", first, "--json"))
	same(t, strings.Count(shown, privateWord), 0)
	same(t, strings.Count(shown, `"kept"`), 2)
	backup, restored := filepath.Join(t.TempDir(), "backup"), t.TempDir()
	s.Run("backup", backup)
	s.Run("restore", backup, "--data", restored)
	answer("late")
	s.Stop()
	s.Run("compact")
	same(t, filesHolding(t, s.Dir, privateWord)+filesHolding(t, restored, privateWord), "")
	s.Run("verify")
}

func TestCompactingANodeReachesWhatItsImportLeft(t *testing.T) {
	t.Parallel()
	p, alone := newPair(t), binary.Examples(t)
	alone.Publish(noteSource)
	erased, kept := startNote(t, alone, privateWord), startNote(t, alone, "Kp72Yv-Jw")
	noError(t, putFile(t, alone, strings.NewReader(privateWord), "runs", erased, "files", "a.txt"))
	feedUpToNow(t, alone)
	alone.Stop()
	succeedsSaying(t, p.try(t, alone.Dir, "cluster", "import", "--replicas", "1"), "Moved")
	key, err := os.ReadFile(filepath.Join(alone.Dir, "key"))
	noError(t, err)
	node := joinCluster(t, p.servers, alone.Dir, "--replicas", "1", "--key", string(key))
	node.Run("runs", "erase", erased)
	node.Stop()
	left := filepath.Join(alone.Dir, "before-cluster")
	same(t, filesHolding(t, left, privateWord), "fermata.db files nats ")

	node.Run("compact")
	same(t, filesHolding(t, alone.Dir, privateWord), "")
	binary.Serve(t, binary.Options{Dir: left}).Run("runs", "show", kept)
}
