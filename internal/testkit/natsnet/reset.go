package natsnet

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/base/cluster"
)

// JetStream lets a test do what an operator's tools can.
func JetStream(t testing.TB, conn *nats.Conn) jetstream.JetStream {
	t.Helper()
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(2*time.Second))
	if err != nil {
		t.Fatal(err)
	}
	return js
}

// DeleteLog deletes a Fermata cluster's log and files, so that the next node founds a new one.
// It waits for servers that are still choosing their leader.
func DeleteLog(t testing.TB, conn *nats.Conn) {
	t.Helper()
	js, deadline := JetStream(t, conn), time.Now().Add(time.Minute)
	for _, stream := range []string{cluster.Stream, "OBJ_" + cluster.Bucket} {
		for err := nats.ErrTimeout; err != nil && !errors.Is(err, jetstream.ErrStreamNotFound); {
			if err = js.DeleteStream(context.Background(), stream); time.Now().After(deadline) {
				t.Fatal(err)
			}
		}
	}
}
