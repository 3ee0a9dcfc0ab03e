package web

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

var snakeCase = regexp.MustCompile(`^[a-z][a-z0-9]*(_[a-z0-9]+)*$`)

// Humanize turns request_changes into "Request changes".
func Humanize(name string) string { return Capitalize(strings.ReplaceAll(name, "_", " ")) }

// OptionLabel leaves alone whatever is not a plain identifier, such as eu-west-1 or an address.
func OptionLabel(option any) string {
	switch text := expr.Text(option); {
	case option == true:
		return "Yes"
	case option == false:
		return "No"
	case snakeCase.MatchString(text):
		return Humanize(text)
	default:
		return text
	}
}

// Capitalize leaves alone a text that starts with a name such as expense_approval.
func Capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if word, _, _ := strings.Cut(text, " "); size == 0 || strings.Contains(word, "_") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// Sentence gives a message a capital letter and a full stop.
func Sentence(message string) string {
	if strings.HasSuffix(message, ".") || strings.HasSuffix(message, "?") {
		return Capitalize(message)
	}
	return Capitalize(message) + "."
}

// Count gives "1 answer" or "2 answers".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// ByteSize gives "5 bytes" or "1.5 MiB".
func ByteSize(n int64) string {
	unit, size := "KiB", float64(n)/(1<<10)
	switch {
	case n < 1<<10:
		return Count(int(n), "byte")
	case n >= 1<<20:
		unit, size = "MiB", float64(n)/(1<<20)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + unit
}

// ActorName never lets an agent pass for its owner.
func ActorName(a access.Actor) string {
	switch {
	case a.Kind == access.KindLink:
		return "someone with " + cmp.Or(a.Name, "the link")
	case a.Kind == access.KindAgent:
		return strings.TrimSuffix("the agent "+a.Name+" of "+a.Email, " of ")
	case a == access.Operator().Actor:
		return "the operator"
	}
	return a.String()
}

// Awaited says whom a form waits for. One without assignees waits for anyone, in the caller's words.
func Awaited(form runs.FormSummary, anyone string) string {
	switch {
	case len(form.WaitingFor) > 0:
		return AssigneeNames(form.WaitingFor)
	case form.Assigned:
		return "an escalation or a new assignee"
	}
	return anyone
}

// AssigneeNames turns role:finance into "the role finance".
func AssigneeNames(assignees []string) string {
	names := make([]string, len(assignees))
	for i, name := range assignees {
		if role, isRole := strings.CutPrefix(name, "role:"); isRole {
			name = "the role " + role
		}
		names[i] = name
	}
	return strings.Join(names, ", ")
}
