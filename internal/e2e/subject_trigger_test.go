package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fermata/fermata/internal/testkit/binary"
)

const orderIntake = `
name: intake
inputs: {n: {type: integer, required: true}}
rules: [{do: [{publish: {subject: taken, data: "{{ n }}"}}]}]
triggers: [{nats: {subject: orders.*, when: subject != "orders.test", inputs: {n: "{{ body.n }}"}}}]`

func jetStreamAt(t *testing.T, url string, options ...nats.Option) jetstream.JetStream {
	t.Helper()
	conn, err := nats.Connect(url, options...)
	noError(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	noError(t, err)
	return js
}

func eventStreamOf(t *testing.T, js jetstream.JetStream) jetstream.Consumer {
	t.Helper()
	events, err := js.OrderedConsumer(t.Context(), "FERMATA", jetstream.OrderedConsumerConfig{})
	noError(t, err)
	return events
}

// An orderDesk sends orders, and hears which of them intake took.
type orderDesk struct {
	jetstream.JetStream
	t     *testing.T
	taken *nats.Subscription
}

func newOrderDesk(t *testing.T, js jetstream.JetStream) orderDesk {
	taken, err := js.Conn().SubscribeSync("taken")
	noError(t, err)
	return orderDesk{js, t, taken}
}

func (d orderDesk) send(subject, id, body string) {
	message := &nats.Msg{Subject: subject, Data: []byte(body), Header: nats.Header{}}
	if id != "" {
		message.Header.Set(nats.MsgIdHdr, id)
	}
	noError(d.t, d.Conn().PublishMsg(message))
	noError(d.t, d.Conn().Flush())
}

// took waits for an order's run, and wants it to be the last of so many.
func (d orderDesk) took(s *binary.Server, n string, runs int) {
	d.t.Helper()
	for got := ""; got != n; {
		message, err := d.taken.NextMsg(time.Minute)
		noError(d.t, err)
		got = string(message.Data)
	}
	same(d.t, len(binary.JSON[struct{ Runs []json.RawMessage }](s, "runs", "list").Runs), runs)
}

func (d orderDesk) keepOrders() jetstream.Stream {
	stream, err := d.CreateStream(d.t.Context(), jetstream.StreamConfig{Name: "ORDERS", Subjects: []string{"orders.>"}})
	noError(d.t, err)
	return stream
}

func TestASubjectStartsRunsBeforeAndAfterItHasAStream(t *testing.T) {
	t.Parallel()
	s := binary.Serve(t, binary.Options{})
	desk := newOrderDesk(t, jetStreamAt(t, s.NATSURL, nats.Token(s.AdminToken)))
	s.Publish(orderIntake)
	desk.send("orders.new", "a", `{"n": 1}`)
	desk.send("orders.new", "a", `{"n": 1}`)
	desk.send("orders.test", "", `{"n": 0}`)
	desk.send("orders.new", "", `{"n": 2}`)
	desk.took(s, "2", 2)

	stream := desk.keepOrders()
	desk.send("orders.new", "", `{"n": 3}`)
	name := s.Await(`listens through a stream.*consumer\W+(\w+)`)[1]
	for _, bad := range []string{`{"n": "confidential"}`, `{"confidential": `, "confidential", "\xff"} {
		desk.send("orders.new", "", bad)
	}
	desk.send("orders.new", "", `{"n": 4}`)
	desk.took(s, "4", 4)
	same(t, strings.Count(s.Log(), "dropped a NATS message"), 4)
	same(t, strings.Contains(s.Log(), "confidential"), false)
	consumer, err := stream.Consumer(t.Context(), name)
	noError(t, err)
	same(t, consumer.CachedInfo().NumAckPending, 0)
	same(t, consumer.CachedInfo().NumRedelivered, 0)

	removed, err := desk.Conn().SubscribeSync("$JS.EVENT.ADVISORY.CONSUMER.DELETED.ORDERS." + name)
	noError(t, err)
	noError(t, desk.Conn().Flush())
	s.Publish("name: intake")
	_, err = removed.NextMsg(time.Minute)
	noError(t, err)
}

func TestAStreamKeepsMessagesWhileTheServerIsDownOrTheRuleSetDisabled(t *testing.T) {
	t.Parallel()
	address := externalNATS(t)
	desk := newOrderDesk(t, jetStreamAt(t, address))
	stream := desk.keepOrders()
	desk.send("orders.new", "", `{"n": 0}`) // older than the trigger

	s := binary.Serve(t, binary.Options{Flags: []string{"--nats-url", address}})
	s.Publish(orderIntake)
	desk.send("orders.new", "", `{"n": 1}`)
	desk.took(s, "1", 1)
	name := s.Await(`listens through a stream.*consumer\W+(\w+)`)[1]

	s.Kill()
	noError(t, stream.DeleteConsumer(t.Context(), name)) // so 1 comes again, as if its acknowledgement were lost
	desk.send("orders.new", "", `{"n": 2}`)
	s.Restart()
	desk.took(s, "2", 2)

	s.Run("rulesets", "disable", "intake")
	desk.send("orders.new", "", `{"n": 3}`)
	same(t, s.Stop(), 0)
	s.Restart()
	s.Run("rulesets", "enable", "intake")
	desk.took(s, "3", 3)
}
