package console

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/ui/internal/web"
)

// roughDuration uses one unit, as in "3 hours".
func roughDuration(d time.Duration) string {
	const day = 24 * time.Hour
	in := func(unit time.Duration, name string) string {
		return web.Count(int(math.Round(float64(d)/float64(unit))), name)
	}
	switch {
	case d < time.Millisecond:
		return fmt.Sprintf("%.2f ms", max(0, d.Seconds())*1000)
	case d < time.Second:
		return fmt.Sprint(d.Milliseconds(), " ms")
	case d < 90*time.Second:
		return in(time.Second, "second")
	case d < 90*time.Minute:
		return in(time.Minute, "minute")
	case d < 36*time.Hour:
		return in(time.Hour, "hour")
	}
	return in(day, "day")
}

// thousands writes 12345 as "12,345".
func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

// A runValue is one of a run's values, cut to fit a line or two.
type runValue struct{ name, text string }

func runValues(values map[string]any, write func(any) string) (list []runValue) {
	const maxRunes = 280
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text := write(values[name])
		if cut := fmt.Sprintf("%.*s", maxRunes, text); cut != text {
			text = cut + "…"
		}
		list = append(list, runValue{name, text})
	}
	return list
}

// literalValue is JSON, so that "1" differs from 1.
func literalValue(value any) string {
	list := expr.Text([]any{value})
	return list[1 : len(list)-1]
}

// plainValue is for people who do not read JSON.
func plainValue(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "—"
	case bool:
		return web.OptionLabel(value)
	case []any:
		for _, item := range value {
			parts = append(parts, plainValue(item))
		}
		return strings.Join(parts, "; ")
	case map[string]any:
		if value["digest"] != nil && value["name"] != nil {
			return expr.Text(value["name"])
		}
		for _, member := range runValues(value, plainValue) {
			parts = append(parts, member.name+": "+member.text)
		}
		return strings.Join(parts, ", ")
	}
	return expr.Text(value)
}

// VersionLabel shortens a version for display.
func VersionLabel(version string) string {
	digest := strings.TrimPrefix(version, "sha256:")
	return digest[:min(len(digest), 12)]
}
