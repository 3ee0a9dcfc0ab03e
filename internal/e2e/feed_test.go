package e2e

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/testkit/binary"
	"github.com/fermata/fermata/internal/testkit/ports"
)

func TestANATSTokenSeesItsOwnRuleSetsUntilRevoked(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	for name, secret := range map[string]string{"no token": "", "a wrong token": "wrong", "no logs access": tokenWith(s, "--all-rulesets").Secret} {
		if _, err := nats.Connect(s.NATSURL, nats.Token(secret)); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("connecting with %s: %v", name, err)
		}
	}
	token := tokenWith(s, "--ruleset", "expense_risk", "--logs", "read")
	feed, tail := subscribeToEvents(t, s.NATSURL, nats.Token(token.Secret)), binary.Start(t, s.Command("tail", "--token", token.Secret))
	tail.Await("Following")

	largeExpense(s)
	own := binary.JSON[runs.Result](s, "run", "expense_risk", "amount=1", "category=meals")
	same(t, feed.until(own.RunID, "run.completed"), "run.started run.completed")
	tail.Await("run.completed")
	same(t, strings.Contains(feed.bodies.String()+tail.Log(), "expense_approval"), false)

	s.Run("token", "revoke", token.ID)
	_, err := feed.subscription.NextMsg(time.Minute)
	same(t, err, nats.ErrConnectionClosed)
	same(t, tail.Wait(), 1)
	tail.Await("NATS refused the token")
}

func TestTailGoesOnFromACursorAndAcrossARestart(t *testing.T) {
	t.Parallel()
	s := binary.Examples(t)
	run := largeExpense(s)
	first := binary.Start(t, s.Command("tail", "--from", "start", "--json"))
	var opened struct{ Cursor, Subject string }
	noError(t, json.Unmarshal([]byte(first.Await(`(?m)^.*"form.opened"}$`)[0]), &opened))
	same(t, opened.Subject, run.RunID)
	same(t, first.Stop(), 0)

	second := binary.Start(t, s.Command("tail", "--from", opened.Cursor, "--ruleset", "expense_approval"))
	s.Run("form", "extend", run.RunID, "1h")
	second.Await("form.extended")
	same(t, s.Stop(), 0)
	s.Restart()
	s.Run("runs", "cancel", run.RunID)
	second.Await(run.RunID + ` +expense_approval +run.cancelled`)
	same(t, strings.Contains(second.Log(), "form.opened"), false)
}

func TestAnExternalNATSServerGetsWhatItMissed(t *testing.T) {
	t.Parallel()
	options := natsserver.Options{
		Host: "127.0.0.1", Port: ports.Reserve(t, 1), JetStream: true, StoreDir: t.TempDir(), NoSigs: true, Authorization: "outside-secret",
	}
	startNATS := func() *natsserver.Server {
		external, err := natsserver.NewServer(options.Clone())
		noError(t, err)
		external.Start()
		t.Cleanup(external.Shutdown)
		same(t, external.ReadyForConnections(time.Minute), true)
		return external
	}
	external := startNATS()
	s := binary.Examples(t, "--nats-url", "nats://outside-secret@"+external.Addr().String())
	feed := subscribeToEvents(t, external.ClientURL(), nats.Token("outside-secret"))
	run := largeExpense(s)
	feed.until(run.RunID, "form.opened")

	external.Shutdown()
	same(t, binary.JSON[runs.Result](s, "form", "submit", run.RunID, "decision=approve").Status, runs.Completed)
	startNATS()
	binary.Start(t, s.Command("tail", "--from", "start")).Await(`(?s)run.started.*form.opened.*form.submitted.*run.completed`)
	same(t, strings.Contains(s.Log(), "outside-secret"), false)
}
