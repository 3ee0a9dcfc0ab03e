package expr

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode/utf8"
)

// ParseJSON reads one JSON text as a value. Errors name the place and quote none of the text.
func ParseJSON(data []byte) (any, error) {
	return parseJSON(bytes.TrimPrefix(data, []byte("\uFEFF")), 0)
}

// MaxJSONMemory bounds the values of one JSON text. Any text that fits in a run's context is under it.
const MaxJSONMemory = 48 << 20

// ErrJSONSize refuses a JSON text that holds too many values.
var ErrJSONSize = fmt.Errorf("the JSON holds too many values: they would take more than %d MiB of memory", MaxJSONMemory>>20)

// JSONMemory estimates, without decoding it, the memory of a JSON text's lists and maps, and of
// those that its strings could be read as. It fails with [ErrJSONSize] if ParseJSON would.
func JSONMemory(data []byte) (int, error) {
	if most := structureMemory(data) + mapBytes*bytes.Count(data, []byte(`\u007`)); most <= MaxJSONMemory {
		return most, nil
	}
	size, from, inText := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			if !inText {
				size += structureMemory(data[from:i])
			}
			from, inText = i, !inText
		}
	}
	if !inText {
		size += structureMemory(data[from:])
	}
	if size > MaxJSONMemory {
		return 0, ErrJSONSize
	}
	return MaxJSONMemory, nil
}

func structureMemory(data []byte) int {
	count := func(mark string) int { return bytes.Count(data, []byte(mark)) }
	return mapBytes*(count("{")-count("{}")) + (entryBytes-boxedBytes)*count(":") + boxedBytes*(count(",")+count("[")+count("{"))
}

func parseJSON(data []byte, depth int) (any, error) {
	if _, err := JSONMemory(data); err != nil {
		return nil, err
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	var v any
	err := dec.Decode(&v)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, jsonError(data, int(syntax.Offset)-1, errors.New("unexpected character"))
	}
	if err != nil {
		return nil, jsonError(data, len(data), errors.New("the text ends too early"))
	}
	if rest := bytes.TrimLeft(data[dec.InputOffset():], " \t\r\n"); len(rest) > 0 {
		return nil, jsonError(data, len(data)-len(rest), errors.New("more text follows the value"))
	}
	if v, _, err = normalize(v, depth); err != nil {
		return nil, locateRefusal(data, depth, err)
	}
	return v, nil
}

// locateRefusal finds the first number or nesting in valid JSON that is past a limit.
func locateRefusal(data []byte, depth int, refusal error) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	for {
		token, err := dec.Token()
		if err != nil {
			return refusal
		}
		end := int(dec.InputOffset())
		switch token {
		case json.Delim('['), json.Delim('{'):
			if depth++; depth > maxDepth {
				return jsonError(data, end-1, errTooDeep)
			}
		case json.Delim(']'), json.Delim('}'):
			depth--
		}
		if n, ok := token.(json.Number); ok {
			if _, err := ParseNumber(string(n)); err != nil {
				return jsonError(data, end-len(n), err)
			}
		}
	}
}

func jsonError(data []byte, offset int, cause error) error {
	before := data[:max(offset, 0)]
	line := 1 + bytes.Count(before, []byte("\n"))
	column := 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	return fmt.Errorf("invalid JSON at line %d, column %d: %w", line, column, cause)
}

func encodeJSON(v any) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(v) // every value has a JSON form
	return strings.TrimSuffix(b.String(), "\n")
}

// Size is the length in bytes of a value's JSON without HTML escaping. It never underestimates.
func Size(v any) int { return sizeWithin(v, math.MaxInt) }

// sizeWithin stops counting once it is past limit, so its time is bounded even when v holds the
// same list many times over.
func sizeWithin(v any, limit int) int {
	switch x := v.(type) {
	case nil:
		return len("null")
	case bool:
		if x {
			return len("true")
		}
		return len("false")
	case json.Number:
		return len(x)
	case string:
		return quotedSize(x)
	case []any:
		size := 1 + max(len(x), 1)
		for _, item := range x {
			if size += sizeWithin(item, limit-size); size > limit {
				break
			}
		}
		if x == nil {
			return len("null")
		}
		return size
	case map[string]any:
		size := 1 + max(2*len(x), 1)
		for key, item := range x {
			if size += quotedSize(key) + sizeWithin(item, limit-size); size > limit {
				break
			}
		}
		if x == nil {
			return len("null")
		}
		return size
	case optional:
		return sizeWithin(x.value, limit)
	}
	return len(Text(v)) + len(`""`)
}

func quotedSize(s string) int {
	size := len(s) + len(`""`)
	for _, r := range s {
		switch {
		case r == '"', r == '\\', r == '\n', r == '\r', r == '\t', r == '\b', r == '\f':
			size++
		case r < ' ', r == utf8.RuneError:
			size += 5
		case r == '\u2028', r == '\u2029':
			size += 3
		}
	}
	return size
}
