package console

import (
	"fmt"
	"slices"
	"time"

	"github.com/fermata/fermata/internal/runs"
)

// chartOrder stacks the statuses: what went well, what is under way, then the rest.
var chartOrder = []runs.Status{
	runs.Completed, runs.Running, runs.Paused, runs.Waiting, runs.Failed, runs.TimedOut, runs.Expired, runs.Cancelled,
}

// chartCounts are by status. A bar that is not about outcomes has one count, under the empty status.
type chartCounts map[runs.Status]int

func (c chartCounts) total() (n int) {
	for _, count := range c {
		n += count
	}
	return n
}

// A chartRow is one bar or column.
type chartRow struct {
	label  string
	counts chartCounts
}

func chartPeak(rows []chartRow) int {
	peak := 1
	for _, row := range rows {
		peak = max(peak, row.counts.total())
	}
	return peak
}

// A chartSegment is one colour of a bar. start and length are shares of the longest bar.
type chartSegment struct {
	status        runs.Status
	title         string
	start, length float64
}

func (r chartRow) segments(peak int) (segments []chartSegment) {
	var start float64
	for _, status := range append(slices.Clip(chartOrder), "") {
		if n := r.counts[status]; n > 0 {
			length := float64(n) / float64(peak)
			segments = append(segments, chartSegment{status, fmt.Sprint(r.label, ": ", thousands(n), " ", status), start, length})
			start += length
		}
	}
	return segments
}

func chartPercent(share float64) string { return fmt.Sprintf("%.2f%%", 100*share) }

// chartOfDurations takes them sorted.
func chartOfDurations(durations []time.Duration) []chartRow {
	limits := []time.Duration{time.Minute, time.Hour, 24 * time.Hour, 7 * 24 * time.Hour}
	var rows []chartRow
	for i, label := range []string{"Under a minute", "Under an hour", "Under a day", "Under a week", "Longer"} {
		n := len(durations)
		if i < len(limits) {
			n, _ = slices.BinarySearch(durations, limits[i])
		}
		rows, durations = append(rows, chartRow{label, chartCounts{"": n}}), durations[n:]
	}
	return rows
}
