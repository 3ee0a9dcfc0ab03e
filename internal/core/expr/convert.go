package expr

import (
	"cmp"
	"encoding/json"
	"errors"
	"math/bits"
	"strconv"
	"strings"
	"time"
)

var conversions = map[string]function{
	"int":       {usage: "int(value)", params: []param{{aNumber | aText | aTime, toWhole}}, run: converted},
	"double":    {usage: "double(value)", params: []param{{aNumber | aText, toNumber}}, run: converted},
	"bool":      {usage: "bool(value)", params: []param{{aBool | aText, toBool}}, run: converted},
	"timestamp": {usage: "timestamp(value)", params: []param{{aNumber | aText | aTime, toTime}}, run: converted},
	"duration":  {usage: "duration(text)", params: []param{{aText | aDuration, toDuration}}, run: converted},
	"dyn":       {usage: "dyn(value)", params: takes(anything), run: converted},
	"string":    {usage: "string(value)", params: takes(anything), secrecy: writes, run: toText},
	"type":      {usage: "type(value)", params: takes(anything), run: typeOf},
	"to_json":   {usage: "to_json(value)", params: takes(anything), secrecy: writes, run: toJSON},
	"from_json": {usage: "from_json(text)", params: takes(aText), run: fromJSON},
}

func toNumber(v any) (any, error) {
	if text, ok := v.(string); ok {
		return ParseNumber(text)
	}
	return v, nil
}

func toWhole(v any) (any, error) {
	if t, ok := v.(time.Time); ok {
		return number(t.Unix()), nil
	}
	n, err := toNumber(v)
	if err != nil {
		return nil, err
	}
	return wholePart(n.(json.Number)), nil
}

func toBool(v any) (any, error) {
	b, err := strconv.ParseBool(strings.TrimSpace(Text(v)))
	if err != nil {
		return nil, errors.New(`the text is neither "true" nor "false"`)
	}
	return b, nil
}

// toTime reads a number as seconds since 1970.
func toTime(v any) (any, error) {
	n, ok := v.(json.Number)
	if !ok {
		return asTime(v)
	}
	whole, fraction, _ := strings.Cut(string(n), ".")
	seconds, ok := smallInt(json.Number(whole))
	if !ok || len(whole) > len("253402300799") { // the end of the year 9999
		return nil, errTimeRange
	}
	nanos, _ := smallInt(json.Number((fraction + "000000000")[:9]))
	if n[0] == '-' {
		nanos = -nanos
	}
	return timeInRange(time.Unix(seconds, nanos))
}

func toDuration(v any) (any, error) { return asDuration(v) }

func toText(ev *evaluation, args []any) (any, error) { return ev.text(args[0]) }

func typeOf(_ *evaluation, args []any) (any, error) {
	return kindNames[bits.TrailingZeros(uint(kindOf(args[0])))].cel, nil
}

func toJSON(ev *evaluation, args []any) (any, error) {
	if err := ev.spend(sizeWithin(args[0], maxMemory), 1); err != nil {
		return nil, err
	}
	v, err := Normalize(args[0])
	if err != nil {
		return nil, err
	}
	return encodeJSON(v), nil
}

func fromJSON(ev *evaluation, args []any) (any, error) {
	text := args[0].(string)
	// Marks inside strings are counted too, so the estimate errs on the high side.
	if err := cmp.Or(
		ev.build(len(text), 2),
		ev.build(strings.Count(text, ",")+strings.Count(text, "["), entryBytes),
		ev.build(strings.Count(text, "{"), mapBytes),
	); err != nil {
		return nil, err
	}
	return ParseJSON([]byte(text))
}
