package e2e

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/testkit/binary"
)

// endOfChain waits for the run that fails, and wants 16 before it.
func endOfChain(t *testing.T, s *binary.Server, begin func(*nats.Conn)) {
	t.Helper()
	conn := jetStreamAt(t, s.NATSURL, nats.Token(s.AdminToken)).Conn()
	failed, err := conn.SubscribeSync("fermata.events.*.run.failed")
	noError(t, err)
	noError(t, conn.Flush())
	begin(conn)
	_, err = failed.NextMsg(time.Minute)
	noError(t, err)
	runs := binary.JSON[struct {
		Runs []struct {
			ID string `json:"run_id"`
		}
	}](s, "runs", "list").Runs
	same(t, len(runs), 17)
	if shown := s.Try("runs", "show", runs[0].ID).Stdout; !strings.Contains(shown, "ends at 16") {
		t.Errorf("the last run shows:\n%s", shown)
	}
}

func TestAChainOfMessagesFailsAfter16Runs(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	s.Publish(
		`{name: ping, triggers: [{nats: {subject: ping}}], rules: [{do: [{wait: {for: 1ms}}, {publish: {subject: pong}}]}]}`,
		`{name: pong, triggers: [{nats: {subject: pong}}], rules: [{do: [{publish: {subject: ping}}]}]}`)
	endOfChain(t, s, func(conn *nats.Conn) { noError(t, conn.Publish("ping", nil)) })
}

func TestAChainOfWebhooksFailsAfter16Runs(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{Env: []string{"FERMATA_SECRET_HOOK=key"}})
	s.Flags = []string{"--allow-host", strings.TrimPrefix(s.URL, "http://")}
	s.Restart()
	mac := hmac.New(sha256.New, []byte("key"))
	mac.Write([]byte("{}"))
	s.Publish(fmt.Sprintf(`
name: again
triggers: [{webhook: {secret: "{{ secrets.HOOK }}", signature: github, id: "{{ headers['idempotency-key'] }}"}}]
rules: [{do: [{http: {url: "%s/hooks/again", body: "{}", headers: {X-Hub-Signature-256: sha256=%x}}}]}]`, s.URL, mac.Sum(nil)))
	endOfChain(t, s, func(*nats.Conn) { s.Run("run", "again") })
}
