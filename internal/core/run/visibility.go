package run

import (
	"reflect"
	"strings"
)

// A Visibility says who may see a member of an event. It is the show tag of the member's field.
// A member without one is shown to nobody.
type Visibility string

// The visibilities.
const (
	// ShowAll is for a member that holds no value of a run's context.
	ShowAll Visibility = "all"
	// ShowText is for words that were written for every reader. It is left out of a message that must be short.
	ShowText Visibility = "text"
	// ShowAdmin is for one that may quote any value.
	ShowAdmin Visibility = "admin"
	// ShowContext is for a map from context keys to values. Each is shown to those who may see its key,
	// under the masks in the member secrets.
	ShowContext Visibility = "context"
	// ShowResult is for a value that goes under the key that the member into names. It is shown to those
	// who may see that key, under the member mask. ShowAnswer is the same for one answer to a form.
	ShowResult Visibility = "result"
	ShowAnswer Visibility = "answer"
	// ShowFailure is for a [Failure], of which only administrators see the parts that may quote a value.
	ShowFailure Visibility = "failure"
	// ShowDuration is for nanoseconds, which all see as milliseconds in NAME_ms.
	ShowDuration Visibility = "duration"
)

// Members gives the JSON names of the members of an event type that have a visibility. An unknown type has none.
// The caller must not change the list.
func Members(eventType string, v Visibility) []string {
	if t := eventTypes[eventType]; t != nil {
		return t.members[v]
	}
	return nil
}

func visibleMembers(event reflect.Type) map[Visibility][]string {
	members := map[Visibility][]string{}
	for _, field := range reflect.VisibleFields(event) {
		if show := Visibility(field.Tag.Get("show")); show != "" {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			members[show] = append(members[show], name)
		}
	}
	return members
}
