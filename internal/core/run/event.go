package run

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/workflow/access"
)

// An Event is one fact about a run. Its type and its JSON are stored for good.
//
// All that is known of an event stands in its own file: [defineEvent] gives its name and wording, the show
// tags of its fields give the [Visibility] of its members, and one that comes to a pause from outside is an [Input].
type Event interface {
	apply(s *State, at time.Time)
}

// A Wording is an event in words. In them *…* is bold, and {member} is a member of the event.
type Wording struct {
	Tone            look.Tone
	Icon            look.Icon
	Heading, Detail string
}

type eventType struct {
	goType   reflect.Type
	members  map[Visibility][]string
	wording  Wording
	variants []variant
}

// A variant is the wording of the events in which a member has a certain value.
type variant struct {
	member  string
	value   bool
	wording Wording
}

// These are fixed once the package is initialised.
var (
	eventTypes = map[string]*eventType{}
	eventNames = map[reflect.Type]string{}
)

// defineEvent names an event for good. Names that start with "rule." are the trace.
func defineEvent[E Event](name string, wording Wording) *eventType {
	pointer := reflect.TypeFor[E]()
	t := &eventType{goType: pointer.Elem(), members: visibleMembers(pointer.Elem()), wording: wording}
	eventTypes[name], eventNames[pointer] = t, name
	return t
}

func (t *eventType) when(member string, value bool, wording Wording) {
	t.variants = append(t.variants, variant{member, value, wording})
}

// WordingOf words an event, given its members. The heading of an unknown type is its name.
func WordingOf(eventType string, members map[string]any) Wording {
	t := eventTypes[eventType]
	if t == nil {
		return Wording{Heading: eventType}
	}
	for _, v := range t.variants {
		if members[v.member] == v.value {
			return v.wording
		}
	}
	return t.wording
}

// An Input is an event that came to a pause from outside, and that a replay gives to a draft in turn.
type Input interface {
	Event
	Replay() Replay
}

// A Replay says how to repeat an [Input].
type Replay struct {
	Pause int
	// Assignee is whoever had to be admitted to the form to do this, if anyone.
	Assignee access.Actor
	// Command does the same at a draft's pause, as the assignee. If it is nil, only time passes.
	Command func(pause int, by access.Principal) Command
	// Instead, if set, gives the input that stands for this one, and its time, from the form as the event found it.
	Instead func(*Form) (Input, time.Time)
}

// TypeOf returns an event's stable name.
func TypeOf(e Event) string { return eventNames[reflect.TypeOf(e)] }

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
	t, known := eventTypes[eventType]
	if !known {
		return nil, fmt.Errorf("the event type %q is unknown to this build; use the newer release that wrote it", eventType)
	}
	e := reflect.New(t.goType).Interface().(Event)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(e); err != nil {
		return nil, fmt.Errorf("read a %s event: %w", eventType, err)
	}
	return e, nil
}
