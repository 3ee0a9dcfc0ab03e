// Package expr evaluates the expressions and templates of rule sets: CEL with one kind of
// number, an exact decimal.
//
// A value is nil, bool, string, json.Number, []any or map[string]any, and is never changed once
// made. Its numbers are canonical (see [ParseNumber]), so equal numbers are equal strings.
//
// Expressions are parsed by cel-go and compiled to closures that work on values directly, so
// nothing in a scope is converted or copied to be read.
package expr

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const maxDepth = 64

var errTooDeep = fmt.Errorf("lists and maps are nested more than %d deep", maxDepth)

// Normalize turns any Go value that has a JSON form into a value. What already is one is not copied.
func Normalize(v any) (any, error) {
	v, _, err := normalize(v, 0)
	return v, err
}

func normalize(v any, depth int) (out any, changed bool, err error) {
	switch x := v.(type) {
	case nil, bool:
		return v, false, nil
	case string:
		if utf8.ValidString(x) {
			return v, false, nil
		}
		return strings.ToValidUTF8(x, "\uFFFD"), true, nil
	case json.Number:
		n, err := ParseNumber(string(x))
		if n == x {
			return v, false, err
		}
		return n, true, err
	case int:
		return number(x), true, nil
	case time.Time:
		return formatTime(x), true, nil
	case time.Duration:
		return FormatDuration(x), true, nil
	case optional:
		out, _, err = normalize(x.value, depth)
		return out, true, err
	case []any:
		if out, changed, err = normalizeList(x, depth+1); !changed && err == nil {
			out = v
		}
		return out, changed, err
	case map[string]any:
		return normalizeMap(x, depth+1)
	}
	data, err := json.Marshal(v)
	if err != nil {
		return nil, false, fmt.Errorf("a Go %T has no JSON form: %w", v, err)
	}
	out, err = parseJSON(data, depth)
	return out, true, err
}

// normalizeList returns nil when nothing changes.
func normalizeList(list []any, depth int) (any, bool, error) {
	if depth > maxDepth {
		return nil, false, errTooDeep
	}
	if list == nil {
		return []any{}, true, nil
	}
	var out []any
	for i, item := range list {
		v, changed, err := normalize(item, depth)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if out == nil {
				out = slices.Clone(list)
			}
			out[i] = v
		}
	}
	if out == nil {
		return nil, false, nil
	}
	return out, true, nil
}

func normalizeMap(m map[string]any, depth int) (any, bool, error) {
	if depth > maxDepth {
		return nil, false, errTooDeep
	}
	if m == nil {
		return map[string]any{}, true, nil
	}
	out, copied := m, false
	for key, item := range m {
		if !utf8.ValidString(key) {
			return nil, false, errors.New("a map key is not valid UTF-8")
		}
		v, changed, err := normalize(item, depth)
		if err != nil {
			return nil, false, err
		}
		if changed {
			if !copied {
				out, copied = maps.Clone(m), true
			}
			out[key] = v
		}
	}
	return out, copied, nil
}

// Equal reports whether two values are the same. It is quick when they share a map or slice.
func Equal(a, b any) bool {
	ev := evaluation{ctx: context.Background()}
	return ev.equal(a, b)
}

// Text gives a value as it reads inside a template: null is empty, lists and maps are JSON.
func Text(v any) string {
	switch x := v.(type) {
	case nil:
		return ""
	case string:
		return x
	case json.Number:
		return string(x)
	case bool:
		return strconv.FormatBool(x)
	case time.Time:
		return formatTime(x)
	case time.Duration:
		return FormatDuration(x)
	}
	return encodeJSON(v)
}

// TypeName names a value's type for a message: "a number", "text", "null".
func TypeName(v any) string { return kindOf(v).String() }
