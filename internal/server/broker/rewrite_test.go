package broker

import (
	"log/slog"
	"os"
	"path/filepath"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/base/relay"
)

func TestARewriteThatWasCutShortLosesNoStream(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir := t.TempDir()
	use := func(f func(jetstream.JetStream) error) {
		b, err := Start(Config{Listen: "127.0.0.1:0", StoreDir: dir, Logger: slog.New(slog.DiscardHandler)})
		must(err)
		defer b.Close()
		conn, err := b.Connect()
		must(err)
		defer conn.Close()
		js, err := jetstream.New(conn)
		must(err)
		must(f(js))
	}
	use(func(js jetstream.JetStream) error {
		_, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: relay.Stream})
		return err
	})
	// The old stream has gone, and the new one is not yet in its place.
	finished := filepath.Join(dir, finishedFolder)
	must(os.MkdirAll(streamsIn(finished), 0o700))
	must(os.Rename(filepath.Join(streamsIn(dir), relay.Stream), filepath.Join(streamsIn(finished), relay.Stream)))
	use(func(js jetstream.JetStream) error {
		_, err := js.Stream(t.Context(), relay.Stream)
		return err
	})
	if exists(finished) {
		t.Error("the rewrite's folder is still there")
	}
}
