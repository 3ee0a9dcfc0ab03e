package ui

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

// humanize turns request_changes into "Request changes".
func humanize(name string) string { return capitalize(strings.ReplaceAll(name, "_", " ")) }

// optionLabel leaves alone whatever is not a plain identifier, such as eu-west-1 or an address.
func optionLabel(option any) string {
	switch text := expr.Text(option); {
	case option == true:
		return "Yes"
	case option == false:
		return "No"
	case snakeCase.MatchString(text):
		return humanize(text)
	default:
		return text
	}
}

// capitalize leaves alone a text that starts with a name such as expense_approval.
func capitalize(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if word, _, _ := strings.Cut(text, " "); size == 0 || strings.Contains(word, "_") {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

func sentence(message string) string {
	if strings.HasSuffix(message, ".") || strings.HasSuffix(message, "?") {
		return capitalize(message)
	}
	return capitalize(message) + "."
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func byteSize(n int64) string {
	unit, size := "KiB", float64(n)/(1<<10)
	switch {
	case n < 1<<10:
		return count(int(n), "byte")
	case n >= 1<<20:
		unit, size = "MiB", float64(n)/(1<<20)
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", size), ".0") + " " + unit
}

// actorName never lets an agent pass for its owner.
func actorName(a access.Actor) string {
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

// assigneeNames turns role:finance into "the role finance".
// awaited says whom a form waits for. One without assignees waits for anyone, in the caller's words.
func awaited(form runs.FormSummary, anyone string) string {
	switch {
	case len(form.WaitingFor) > 0:
		return assigneeNames(form.WaitingFor)
	case form.Assigned:
		return "an escalation or a new assignee"
	}
	return anyone
}

func assigneeNames(assignees []string) string {
	names := make([]string, len(assignees))
	for i, name := range assignees {
		if role, isRole := strings.CutPrefix(name, "role:"); isRole {
			name = "the role " + role
		}
		names[i] = name
	}
	return strings.Join(names, ", ")
}
