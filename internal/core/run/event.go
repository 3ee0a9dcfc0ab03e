package run

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"
)

// An Event is one fact about a run. Its type and its JSON are stored for good.
type Event interface {
	apply(s *State, at time.Time)
}

// eventsByType names every event. Types that start with "rule." are the trace.
var eventsByType = map[string]Event{
	"run.started":      (*Started)(nil),
	"run.completed":    (*Finished)(nil),
	"run.failed":       (*Broke)(nil),
	"run.timed_out":    (*RanOut)(nil),
	"run.expired":      (*Lapsed)(nil),
	"run.cancelled":    (*CalledOff)(nil),
	"run.retried":      (*Retried)(nil),
	"run.linked":       (*Linked)(nil),
	"rule.evaluated":   (*RuleEvaluated)(nil),
	"rule.wrote":       (*RuleWrote)(nil),
	"rule.read_vars":   (*VarsRead)(nil),
	"rule.called":      (*Called)(nil),
	"rule.returned":    (*Returned)(nil),
	"rule.caught":      (*Caught)(nil),
	"rule.hit":         (*TableHit)(nil),
	"finding.added":    (*FindingAdded)(nil),
	"gate.decided":     (*GateDecided)(nil),
	"rule.yielded":     (*Yielded)(nil),
	"form.opened":      (*FormOpened)(nil),
	"form.submitted":   (*FormSubmitted)(nil),
	"form.expired":     (*FormExpired)(nil),
	"form.closed":      (*FormClosed)(nil),
	"form.reminded":    (*FormReminded)(nil),
	"form.escalated":   (*FormEscalated)(nil),
	"form.handed_over": (*FormHandedOver)(nil),
	"form.taken_back":  (*FormTakenBack)(nil),
	"form.reassigned":  (*FormReassigned)(nil),
	"form.extended":    (*FormExtended)(nil),
	"form.revoked":     (*FormRevoked)(nil),
	"form.held":        (*FormHeld)(nil),
	"form.released":    (*FormReleased)(nil),
	"receive.opened":   (*ReceiveOpened)(nil),
	"receive.ended":    (*Received)(nil),
	"wait.started":     (*WaitStarted)(nil),
	"wait.ended":       (*WaitEnded)(nil),
	"effect.requested": (*EffectRequested)(nil),
	"effect.claimed":   (*EffectClaimed)(nil),
	"effect.completed": (*EffectCompleted)(nil),
	"effect.failed":    (*EffectFailed)(nil),
	"log.written":      (*LogWritten)(nil),
	"file.attached":    (*FileAttached)(nil),
}

var typesByEvent = func() map[reflect.Type]string {
	types := map[reflect.Type]string{}
	for name, e := range eventsByType {
		types[reflect.TypeOf(e)] = name
	}
	return types
}()

// TypeOf returns an event's stable name.
func TypeOf(e Event) string { return typesByEvent[reflect.TypeOf(e)] }

// IsTrace reports whether events of a type belong to the per-rule trace.
func IsTrace(eventType string) bool { return strings.HasPrefix(eventType, "rule.") }

// Encode returns an event's stored form.
func Encode(e Event) ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false) // limits are counted on unescaped text
	err := encoder.Encode(e)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// Decode reads an event's stored form.
func Decode(eventType string, data []byte) (Event, error) {
	prototype, known := eventsByType[eventType]
	if !known {
		return nil, fmt.Errorf("the event type %q is unknown to this build; use the newer release that wrote it", eventType)
	}
	e := reflect.New(reflect.TypeOf(prototype).Elem()).Interface().(Event)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(e); err != nil {
		return nil, fmt.Errorf("read a %s event: %w", eventType, err)
	}
	return e, nil
}
