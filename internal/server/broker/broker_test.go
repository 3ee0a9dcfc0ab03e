package broker_test

import (
	"bytes"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.uber.org/goleak"

	"github.com/fermata/fermata/internal/base/relay"
	"github.com/fermata/fermata/internal/server/broker"
	"github.com/fermata/fermata/internal/testkit/ports"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// secretless returns a logger that fails the test if it is told a secret.
func secretless(t *testing.T) *slog.Logger {
	var text bytes.Buffer
	var mu sync.Mutex
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if strings.Contains(text.String(), "secret") {
			t.Errorf("the log holds a secret:\n%s", &text)
		}
	})
	return slog.New(slog.NewTextHandler(lockedWriter{&mu, &text}, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

type lockedWriter struct {
	mu   *sync.Mutex
	text *bytes.Buffer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.text.Write(p)
}

func start(t *testing.T, listen string, ended <-chan struct{}) (*broker.Broker, *nats.Conn) {
	tokens := map[string]broker.Access{
		"secret-admin": {Admin: true},
		"secret-a":     {Subjects: []string{"fermata.events.a.>"}, Ended: ended},
		"secret-all":   {Subjects: []string{relay.Subjects}},
		"secret-none":  {},
	}
	b, err := broker.Start(broker.Config{Listen: listen, StoreDir: t.TempDir(), Logger: secretless(t), Authenticate: func(token string) (broker.Access, bool) {
		access, ok := tokens[token]
		return access, ok
	}})
	must(t, err)
	t.Cleanup(b.Close)
	own, err := b.Connect()
	must(t, err)
	t.Cleanup(own.Close)
	return b, own
}

func connect(t *testing.T, b *broker.Broker, token string, options ...nats.Option) *nats.Conn {
	nc, err := nats.Connect(b.URL(), append(options, nats.Token(token), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))...)
	must(t, err)
	t.Cleanup(nc.Close)
	return nc
}

func TestOnlyKnownTokensConnect(t *testing.T) {
	b, _ := start(t, "127.0.0.1:0", nil)
	for _, option := range []nats.Option{nats.Token(""), nats.Token("secret-wrong"), nats.UserInfo("secret-admin", "secret-admin")} {
		if _, err := nats.Connect(b.URL(), option); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("got %v, want a refusal", err)
		}
	}
}

func TestASubscriberReceivesOnlyItsSubjects(t *testing.T) {
	b, own := start(t, "127.0.0.1:0", nil)
	a, other := "fermata.events.a.run.started", "fermata.events.b.run.started"
	for _, test := range []struct {
		token, subject string
		want           []string
	}{
		{"secret-a", relay.Subjects, []string{a}},
		{"secret-a", ">", []string{a}},
		{"secret-a", "fermata.events.*.run.started", []string{a}},
		{"secret-a", other, nil},
		{"secret-a", "_INBOX.>", nil},
		{"secret-none", ">", nil},
		{"secret-all", ">", []string{a, other}},
		{"secret-admin", relay.Subjects, []string{a, other}},
	} {
		nc := connect(t, b, test.token)
		messages := make(chan *nats.Msg, 10)
		_, err := nc.ChanSubscribe(test.subject, messages)
		must(t, errors.Join(err, nc.Flush()))
		for _, subject := range []string{a, other, "_INBOX.reply", "orders.created"} {
			must(t, own.Publish(subject, nil))
		}
		must(t, errors.Join(own.Flush(), nc.Flush()))
		var got []string
		for len(messages) > 0 {
			got = append(got, (<-messages).Subject)
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("%s on %s got %v, want %v", test.token, test.subject, got, test.want)
		}
	}
}

func TestWhoMayPublish(t *testing.T) {
	b, _ := start(t, "127.0.0.1:0", nil)
	for _, test := range []struct {
		token, subject string
		allowed        bool
	}{
		{"secret-admin", "orders.created", true},
		{"secret-admin", "fermata.events.a.run.started", false},
		{"secret-admin", "fermata.other", false},
		{"secret-admin", "$JS.API.STREAM.DELETE.FERMATA", false},
		{"secret-admin", "$JS.API.STREAM.PURGE.FERMATA", false},
		{"secret-a", "orders.created", false},
		{"secret-a", "fermata.events.a.run.started", false},
		{"secret-a", "$JS.API.STREAM.INFO.FERMATA", false},
	} {
		nc := connect(t, b, test.token)
		must(t, errors.Join(nc.Publish(test.subject, nil), nc.Flush()))
		if refused := errors.Is(nc.LastError(), nats.ErrPermissionViolation); refused == test.allowed {
			t.Errorf("%s on %s: %v", test.token, test.subject, nc.LastError())
		}
	}
}

func TestASubscriberJoinsNoQueueGroup(t *testing.T) {
	b, _ := start(t, "127.0.0.1:0", nil)
	for _, queue := range []string{"workers", "mail.workers"} {
		nc := connect(t, b, "secret-a")
		_, err := nc.QueueSubscribeSync(relay.Subjects, queue)
		must(t, errors.Join(err, nc.Flush()))
		if !errors.Is(nc.LastError(), nats.ErrPermissionViolation) {
			t.Errorf("joining %s gave %v", queue, nc.LastError())
		}
	}
}

func TestTheAdminKeepsStreamsOfItsOwn(t *testing.T) {
	b, _ := start(t, "127.0.0.1:0", nil)
	js, err := jetstream.New(connect(t, b, "secret-admin"))
	must(t, err)
	stream, err := js.CreateStream(t.Context(), jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
	must(t, err)
	_, err = js.Publish(t.Context(), "orders.created", []byte("one"))
	must(t, err)
	consumer, err := stream.CreateConsumer(t.Context(), jetstream.ConsumerConfig{Durable: "reader"})
	must(t, err)
	msg, err := consumer.Next()
	must(t, err)
	must(t, msg.DoubleAck(t.Context()))
	must(t, js.DeleteStream(t.Context(), "ORDERS"))
}

func TestEndedAccessDisconnects(t *testing.T) {
	ended, closed := make(chan struct{}), make(chan struct{})
	b, _ := start(t, "127.0.0.1:0", ended)
	connect(t, b, "secret-a", nats.NoReconnect(), nats.ClosedHandler(func(*nats.Conn) { close(closed) }))
	bystander := connect(t, b, "secret-all", nats.NoReconnect())
	close(ended)
	select {
	case <-closed:
	case <-time.After(patience):
		t.Fatal("the client is still connected")
	}
	must(t, bystander.Flush())
	if _, err := nats.Connect(b.URL(), nats.Token("secret-a")); !errors.Is(err, nats.ErrAuthorization) {
		t.Errorf("connecting again gave %v", err)
	}
}

func TestStartSaysWhyItCannot(t *testing.T) {
	b, _ := start(t, "127.0.0.1:0", nil)
	taken := strings.TrimPrefix(b.URL(), "nats://")
	for listen, want := range map[string]string{taken: "listen tcp " + taken, "8422": "HOST:PORT", "127.0.0.1:70000": "HOST:PORT"} {
		if _, err := broker.Start(broker.Config{Listen: listen, StoreDir: t.TempDir()}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", listen, err, want)
		}
	}
}

func TestDialWaitsForAServerThatIsDown(t *testing.T) {
	address := ports.Address(t)
	nc, err := broker.Dial("nats://secret-admin@"+address, secretless(t))
	must(t, err)
	defer nc.Close()
	connected := nc.StatusChanged(nats.CONNECTED)
	start(t, address, nil)
	select {
	case <-connected:
	case <-time.After(patience):
		t.Fatal("it never connected")
	}
}

func TestDialRefusesAMalformedURLWithoutShowingIt(t *testing.T) {
	for _, url := range []string{"", "nats://kim:secret%zz@127.0.0.1", "nats://kim:secret/x@127.0.0.1", "nats://kim:secret@127.0.0.1:port"} {
		if _, err := broker.Dial(url, secretless(t)); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got %v", url, err)
		}
	}
}
