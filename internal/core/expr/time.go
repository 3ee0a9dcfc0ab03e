package expr

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

var (
	errNotDuration   = errors.New("not a duration; write one like 500ms, 90s, 15m, 48h, 30d or 1h30m")
	errDurationRange = errors.New("a duration can be at most 292 years")
	errNotTime       = errors.New("not a date or time; write one like 2026-01-02 or 2026-01-02T15:04:05Z")
	errTimeRange     = errors.New("a timestamp must lie in the years 1 to 9999")

	durationPart = regexp.MustCompile(`^(\d+(?:\.\d+)?|\.\d+) ?(ns|us|µs|ms|s|m|h|d) ?`)
)

// ParseDuration reads 500ms, 90s, 15m, 48h, 30d and sums such as 1d12h. A day is 24 hours.
// Negative durations are refused.
func ParseDuration(text string) (time.Duration, error) {
	text = strings.TrimSpace(text)
	switch {
	case text == "0":
		return 0, nil
	case text == "":
		return 0, errNotDuration
	case text[0] == '-':
		return 0, errors.New("a duration cannot be negative")
	}
	var total time.Duration
	for text != "" {
		part := durationPart.FindStringSubmatch(text)
		if part == nil {
			return 0, errNotDuration
		}
		unit, times := part[2], time.Duration(1)
		if unit == "d" {
			unit, times = "h", 24
		}
		d, err := time.ParseDuration(part[1] + unit)
		if err != nil || d > (math.MaxInt64-total)/times {
			return 0, errDurationRange
		}
		total += d * times
		text = text[len(part[0]):]
	}
	return total, nil
}

// FormatDuration writes a duration as [ParseDuration] reads it, largest unit first: 1d12h.
func FormatDuration(d time.Duration) string {
	if d == 0 {
		return "0s"
	}
	var text []byte
	rest := uint64(d)
	if d < 0 {
		text, rest = append(text, '-'), -rest
	}
	for _, unit := range [...]struct {
		size time.Duration
		name string
	}{{day, "d"}, {time.Hour, "h"}, {time.Minute, "m"}, {time.Second, "s"}, {time.Millisecond, "ms"}, {time.Microsecond, "us"}, {1, "ns"}} {
		if n := rest / uint64(unit.size); n > 0 {
			text = append(strconv.AppendUint(text, n, 10), unit.name...)
			rest %= uint64(unit.size)
		}
	}
	return string(text)
}

// ParseTime reads RFC 3339, or a date as midnight UTC. The result is in UTC.
func ParseTime(text string) (time.Time, error) {
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	layout := time.RFC3339
	if len(text) == len(time.DateOnly) {
		layout = time.DateOnly
	}
	t, err := time.ParseInLocation(layout, text, time.UTC)
	if err != nil {
		return time.Time{}, errNotTime
	}
	return timeInRange(t)
}

func timeInRange(t time.Time) (time.Time, error) {
	if t = t.UTC(); t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, errTimeRange
	}
	return t, nil
}

func formatTime(t time.Time) string { return t.UTC().Format(time.RFC3339Nano) }

// asTime reads a timestamp, or text as one.
func asTime(v any) (time.Time, error) {
	if text, ok := v.(string); ok {
		return ParseTime(text)
	}
	return v.(time.Time), nil
}

// asDuration reads a duration, or text as one. Inside an expression it may be negative.
func asDuration(v any) (time.Duration, error) {
	text, ok := v.(string)
	if !ok {
		return v.(time.Duration), nil
	}
	text, negative := strings.CutPrefix(text, "-")
	d, err := ParseDuration(text)
	if negative {
		d = -d
	}
	return d, err
}
