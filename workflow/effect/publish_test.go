package effect

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

func TestPublish(t *testing.T) {
	broker, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, MaxPayload: 1024})
	if err != nil {
		t.Fatal(err)
	}
	broker.Start()
	defer broker.Shutdown()
	conn, err := nats.Connect("", nats.InProcessServer(broker), nats.Timeout(time.Minute))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	all, err := conn.SubscribeSync(">")
	if err != nil {
		t.Fatal(err)
	}
	action := Publish(func() *nats.Conn { return conn })

	for _, subject := range []holes{
		"fermata.events.a", "«fermata».events", "$JS.API.INFO", "«$SYS».a", "_INBOX.a",
		"orders.«a.b»", "«orders.a»", "«orders.a».b", "«fermata.events.a»", "orders.«*»",
		"orders.«>»", "orders.«a b»", "orders.«a\tb»", "orders.«»", "orders..a",
		holes(strings.Repeat("a", maxSubjectBytes+1)),
	} {
		fail(t, action, params{"subject": subject}, "invalid_parameters!")
	}
	fail(t, action, params{"subject": "orders", "data": strings.Repeat("a", 1025)}, "invalid_parameters!")

	for want, data := range map[string]any{`{"n":9007199254740993}`: params{
		"n": json.Number("9007199254740993"),
	}, "text": "text", "": nil} {
		succeed(t, action, params{"subject": holes("orders.«A-7».paid"), "data": data})
		got, err := all.NextMsg(time.Minute)
		if err != nil {
			t.Fatal(err)
		}
		same(t, got.Subject+" "+got.Header.Get(nats.MsgIdHdr)+" "+string(got.Data), "orders.A-7.paid key-1 "+want)
	}

	conn.Close()
	fail(t, action, params{"subject": "orders"}, "connection_failed")
	fail(t, Publish(func() *nats.Conn { return nil }), params{"subject": "orders"}, "connection_failed")
	fail(t, Publish(nil), params{"subject": "orders"}, "not_configured!")
}

func TestPublishFailsOnASubjectThatTheUserMayNotUse(t *testing.T) {
	user := &server.User{Username: "u", Password: "p", Permissions: &server.Permissions{
		Publish: &server.SubjectPermission{Deny: []string{"closed.>"}},
	}}
	broker, err := server.NewServer(&server.Options{DontListen: true, NoSigs: true, Users: []*server.User{user}})
	if err != nil {
		t.Fatal(err)
	}
	broker.Start()
	defer broker.Shutdown()
	const each = 100
	reported := make(chan error, 2*each)
	conn, err := nats.Connect("", nats.InProcessServer(broker), nats.Timeout(time.Minute), nats.UserInfo("u", "p"),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { reported <- err }))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	action := Publish(func() *nats.Conn { return conn })
	fail(t, action, params{"subject": "closed.a"}, "publish_refused!")
	fail(t, action, params{"subject": "closed.a"}, "publish_refused!")
	succeed(t, action, params{"subject": "open.a"})
	if err := <-reported; !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("the connection's own handler got %v", err)
	}

	var all sync.WaitGroup
	for i := range each {
		for prefix, refused := range map[string]bool{"closed.": true, "open.": false} {
			all.Go(func() {
				_, err := perform(t.Context(), action, params{"subject": fmt.Sprint(prefix, i)})
				if e, failed := errors.AsType[*Error](err); failed != refused || failed && e.Code != "publish_refused" {
					t.Errorf("%s%d among others: %v", prefix, i, err)
				}
			})
		}
	}
	all.Wait()
}
