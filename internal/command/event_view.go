package command

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
)

func parseEvent(data []byte) (map[string]any, error) {
	var event map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&event); err != nil || event == nil {
		return nil, errors.New("a message under fermata.events is not a CloudEvent; something else publishes there")
	}
	return event, nil
}

// eventJSON prints a CloudEvent on one line, with its cursor as an extension attribute.
func (p printer) eventJSON(cursor string, data []byte) error {
	event, err := parseEvent(data)
	if err != nil {
		return err
	}
	if cursor != "" {
		event["cursor"] = cursor
	}
	return p.encode(event, "")
}

// event prints a CloudEvent for people.
func (p printer) event(_ string, data []byte) error {
	event, err := parseEvent(data)
	if err != nil {
		return err
	}
	fields, _ := event["data"].(map[string]any)
	kind := strings.TrimPrefix(expr.Text(event["type"]), "fermata.")
	at, _ := time.Parse(time.RFC3339, expr.Text(event["time"])) // a bad time shows as midnight
	_, err = fmt.Fprintln(p.w, strings.TrimSpace(strings.Join([]string{
		p.paint(faint, at.Local().Format(time.TimeOnly)+"  "+expr.Text(event["subject"])),
		escapeLine(expr.Text(fields["ruleset"])),
		p.paint(styleOf(kind), fmt.Sprintf("%-16s", kind)),
		escapeLine(summarize(fields, "ruleset", "version", "versions", "pause", "into", "spent_ms")),
	}, "  ")))
	return err
}

func styleOf(eventType string) string {
	subject, verb, _ := strings.Cut(eventType, ".")
	switch {
	case slices.Contains([]string{"failed", "timed_out", "expired", "cancelled"}, verb):
		return red
	case verb == "completed", verb == "submitted":
		return green
	case subject == "form", subject == "wait":
		return yellow
	}
	return cyan
}

// summarize writes an event's fields as key=value, without the skipped and the empty ones.
func summarize(fields map[string]any, skipped ...string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		value := fields[key]
		if actor, ok := value.(map[string]any); ok && key == "by" {
			value = cmp.Or(actor["email"], actor["name"], actor["kind"])
		}
		if text := formatValue(value); !slices.Contains(skipped, key) && value != nil && text != "{}" {
			pairs = append(pairs, key+"="+text)
		}
	}
	return strings.Join(pairs, " ")
}
