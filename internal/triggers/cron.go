package triggers

import (
	"time"

	"github.com/robfig/cron/v3"

	"github.com/fermata/fermata/workflow/ruleset"
)

// A timetable gives the times at which a cron trigger is due. It matches the fields
// against clock readings, which it holds as if they were UTC, so that none is skipped or repeated.
type timetable struct {
	fields cron.Schedule
	zone   *time.Location
}

func timetableOf(c *ruleset.Cron) (timetable, error) {
	fields, err := cron.ParseStandard(c.At)
	return timetable{fields, c.Location}, err
}

// NextTimes returns the first n times after t at which a cron trigger is due.
func NextTimes(c *ruleset.Cron, t time.Time, n int) (times []time.Time, _ error) {
	tt, err := timetableOf(c)
	for err == nil && len(times) < n {
		t = tt.after(t)
		times = append(times, t)
	}
	return times, err
}

// after returns the first due time after t.
func (tt timetable) after(t time.Time) time.Time {
	for reading := t.UTC().Add(tt.offset(t)); ; {
		next := tt.fields.Next(reading)
		if next.IsZero() { // the search covers five years, and leap days can be eight apart
			next = reading.AddDate(4, 0, 0)
		} else if due := tt.reached(next); due.After(t) {
			return due
		}
		reading = next
	}
}

// reached returns when the zone's clocks first show a reading, or jump past it.
func (tt timetable) reached(reading time.Time) time.Time {
	const day = 24 * time.Hour
	before, after := tt.offset(reading.Add(-day)), tt.offset(reading.Add(day))
	for _, offset := range []time.Duration{before, after} {
		if t := reading.Add(-offset); tt.offset(t) == offset {
			return t
		}
	}
	jump, _ := reading.Add(-before).In(tt.zone).ZoneBounds()
	return jump.UTC()
}

func (tt timetable) offset(t time.Time) time.Duration {
	_, seconds := t.In(tt.zone).Zone()
	return time.Duration(seconds) * time.Second
}
