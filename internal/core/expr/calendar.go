package expr

import (
	"errors"
	"regexp"
	"sync"
	"time"
	_ "time/tzdata" // zones work on a machine that has none installed
)

// As in CEL, months, weekdays, getDayOfMonth and getDayOfYear count from 0.
var timeFunctions = map[string]function{
	"getFullYear":     accessor("getFullYear", time.Time.Year, 0),
	"getMonth":        accessor("getMonth", func(t time.Time) int { return int(t.Month()) - 1 }, 0),
	"getDate":         accessor("getDate", time.Time.Day, 0),
	"getDayOfMonth":   accessor("getDayOfMonth", func(t time.Time) int { return t.Day() - 1 }, 0),
	"getDayOfYear":    accessor("getDayOfYear", func(t time.Time) int { return t.YearDay() - 1 }, 0),
	"getDayOfWeek":    accessor("getDayOfWeek", func(t time.Time) int { return int(t.Weekday()) }, 0),
	"getHours":        accessor("getHours", time.Time.Hour, time.Hour),
	"getMinutes":      accessor("getMinutes", time.Time.Minute, time.Minute),
	"getSeconds":      accessor("getSeconds", time.Time.Second, time.Second),
	"getMilliseconds": accessor("getMilliseconds", func(t time.Time) int { return t.Nanosecond() / 1e6 }, time.Millisecond),
}

// accessor reads a part of a timestamp, in UTC unless a zone is given. With a unit it also
// measures a duration.
func accessor(name string, part func(time.Time) int, unit time.Duration) function {
	subject := param{aText | aTime, toTime}
	if unit != 0 {
		subject = param{aText | aTime | aDuration, toTimeOrDuration}
	}
	run := func(_ *evaluation, args []any) (any, error) {
		t, isTime := args[0].(time.Time)
		switch {
		case isTime && len(args) == 1:
			return number(part(t.UTC())), nil
		case isTime:
			return number(part(t.In(args[1].(*time.Location)))), nil
		case len(args) > 1:
			return nil, errors.New("a duration has no time zone")
		}
		return number(int64(args[0].(time.Duration) / unit)), nil
	}
	return function{usage: "time." + name + "(zone)", params: []param{subject, {aText, toZone}}, optional: 1, run: run}
}

func toTimeOrDuration(v any) (any, error) {
	if kindOf(v) != aText {
		return v, nil
	}
	if d, err := asDuration(v); err == nil {
		return d, nil
	}
	return asTime(v)
}

var (
	errNotZone = errors.New("not a time zone; write one like Europe/Berlin, UTC or +05:30")

	// The capitals keep out "localtime", which is a file among the zones on some systems.
	zoneName = regexp.MustCompile(`^[A-Z][\w+-]*(/[A-Z][\w+-]*)*$`)
	zones    sync.Map // by name; loading one reads a file
)

// toZone never gives the server's own zone.
func toZone(v any) (any, error) {
	name := v.(string)
	if zone, ok := zones.Load(name); ok {
		return zone, nil
	}
	if t, err := time.ParseInLocation("-07:00", name, time.UTC); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	if name == "Local" || !zoneName.MatchString(name) {
		return nil, errNotZone
	}
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, errNotZone
	}
	zones.Store(name, zone)
	return zone, nil
}
