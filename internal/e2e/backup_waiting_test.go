package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fermata/fermata/internal/testkit/binary"
)

func TestABackupSaysHowManyMessagesItLeavesWaiting(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	l := newLedger(t, s.NATSURL, nats.Token(s.AdminToken))
	s.Publish(tally("orders", "orders.*"))
	file := filepath.Join(t.TempDir(), "backup.tar.gz")
	same(t, strings.Contains(s.Run("backup", file), "NATS"), false)

	s.Run("rulesets", "disable", "orders")
	l.send("orders.new", 1, 3, 0)
	running := s.Run("backup", file)
	s.Stop()
	for _, said := range []string{running, s.Run("backup", file)} {
		if !strings.Contains(said, "does not hold 3 NATS messages") {
			t.Errorf("backup says %q, and not that 3 messages wait", said)
		}
	}
}
