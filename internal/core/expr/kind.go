package expr

import (
	"encoding/json"
	"strings"
	"time"
)

// A kind is a set of types. Timestamps, durations and optionals exist only during evaluation.
type kind uint

const (
	aNull kind = 1 << iota
	aBool
	aNumber
	aText
	aList
	aMap
	aTime
	aDuration
	anOptional
	aStranger
	anything = aStranger - 1
)

var kindNames = [...]struct{ plain, cel string }{
	{"null", "null_type"}, {"a boolean", "bool"}, {"a number", "number"}, {"text", "string"},
	{"a list", "list"}, {"a map", "map"}, {"a timestamp", "timestamp"}, {"a duration", "duration"},
	{"an optional value", "optional_type"}, {"an unsupported value", "unsupported"},
}

func kindOf(v any) kind {
	switch v.(type) {
	case nil:
		return aNull
	case bool:
		return aBool
	case json.Number:
		return aNumber
	case string:
		return aText
	case []any:
		return aList
	case map[string]any:
		return aMap
	case time.Time:
		return aTime
	case time.Duration:
		return aDuration
	case optional:
		return anOptional
	}
	return aStranger
}

func (k kind) String() string {
	var names []string
	for i, name := range kindNames {
		if k&(1<<i) != 0 {
			names = append(names, name.plain)
		}
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
