package triggers

import (
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/workflow/ruleset"
)

func TestTimetable(t *testing.T) {
	for _, c := range []struct{ name, at, zone, from, want string }{
		{"the hour holds across a change", "0 9 * * *", "Europe/Berlin", "2026-03-28T00:00Z", "03-28T09:00+01 03-29T09:00+02"},
		{"a skipped time fires at the jump", "30 2 * * *", "Europe/Berlin", "2026-03-28T12:00Z", "03-29T03:00+02 03-30T02:30+02"},
		{"skipped times fire together", "*/30 * * * *", "Europe/Berlin", "2026-03-29T00:00Z", "03-29T01:30+01 03-29T03:00+02 03-29T03:30+02"},
		{"a repeated time fires once", "30 2 * * *", "Europe/Berlin", "2026-10-24T12:00Z", "10-25T02:30+02 10-26T02:30+01"},
		{"also seen from the repeated hour", "30 2 * * *", "Europe/Berlin", "2026-10-25T01:10Z", "10-26T02:30+01"},
		{"west of Greenwich", "30 1 * * *", "America/New_York", "2026-10-31T12:00Z", "11-01T01:30-04 11-02T01:30-05"},
		{"a skipped midnight", "@daily", "America/Santiago", "2026-09-05T12:00Z", "09-06T01:00-03 09-07T00:00-03"},
		{"a change of half an hour", "15 2 * * *", "Australia/Lord_Howe", "2026-10-03T00:00Z", "10-04T02:30+11 10-05T02:15+11"},
		{"a skipped day", "0 9 * * *", "Pacific/Apia", "2011-12-29T20:00Z", "12-31T00:00+14 12-31T09:00+14"},
		{"eight years between leap days", "0 0 29 2 *", "UTC", "2096-03-01T00:00Z", "02-29T00:00+00"},
	} {
		zone, err := time.LoadLocation(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		times, _ := timetableOf(&ruleset.Cron{At: c.at, Location: zone})
		at, _ := time.Parse("2006-01-02T15:04Z", c.from)
		for want := range strings.FieldsSeq(c.want) {
			at = times.after(at)
			if got := at.In(zone).Format("01-02T15:04-07"); got != want {
				t.Errorf("%s: got %s, want %s", c.name, got, want)
			}
		}
	}
}
