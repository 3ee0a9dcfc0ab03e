package ui

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow"
	"github.com/fermata/fermata/workflow/access"
)

// A timelineItem is an event in words: before, then name in bold, then after.
type timelineItem struct {
	workflow.TimelineEntry
	tone                tone
	icon                glyph
	before, name, after string
	detail              string
}

// timelineWording holds each event's words. In them *…* is bold, and {member} is a member of the event.
var timelineWording = map[string]struct {
	tone            tone
	icon            glyph
	heading, detail string
}{
	"run.started":      {info, playGlyph, "Started by *{by}*", ""},
	"run.completed":    {success, checkGlyph, "*Completed*", ""},
	"run.failed":       {danger, alertGlyph, "*Failed*", "{error}"},
	"run.timed_out":    {danger, clockGlyph, "*Timed out*", "{error}"},
	"run.expired":      {neutral, clockGlyph, "*Expired*", "Nobody answered in time."},
	"run.cancelled":    {neutral, stopGlyph, "Cancelled by *{by}*", ""},
	"run.retried":      {info, playGlyph, "Retried by *{by}*", ""},
	"run.linked":       {info, forwardGlyph, "Started a *linked run*", ""},
	"rule.evaluated":   {info, checkGlyph, "Rule *{rule}* fired", ""},
	"rule.skipped":     {neutral, crossGlyph, "Rule *{rule}* did not fire", ""},
	"rule.wrote":       {neutral, plusGlyph, "Stored values", ""},
	"rule.read_vars":   {neutral, slidersGlyph, "Read the server's variables", ""},
	"rule.called":      {info, branchGlyph, "Called *{in}*", ""},
	"rule.returned":    {neutral, branchGlyph, "Returned from *{in}*", ""},
	"rule.caught":      {warning, alertGlyph, "Caught an error", "{error}"},
	"rule.hit":         {info, checkGlyph, "The table of *{rule}* was consulted", "Matching rows: {rows}"},
	"rule.yielded":     {neutral, clockGlyph, "Saved its progress", ""},
	"finding.added":    {warning, alertGlyph, "Check *{rule}* raised a finding: {severity}", "{message}"},
	"gate.decided":     {info, lockGlyph, "The gate decided to *{decision}*", ""},
	"form.opened":      {warning, fermataGlyph, "Asked *{title}*", ""},
	"form.submitted":   {success, personGlyph, "Answered by *{by}*", ""},
	"form.vetoed":      {danger, personGlyph, "Vetoed by *{by}*", ""},
	"form.expired":     {neutral, clockGlyph, "The link expired", ""},
	"form.closed":      {neutral, stopGlyph, "The link was closed by *{by}*", ""},
	"form.reminded":    {neutral, mailGlyph, "A reminder fell due", ""},
	"form.escalated":   {warning, forwardGlyph, "Escalated to *{to}*", ""},
	"form.handed_over": {info, forwardGlyph, "Handed over to *{to}* by {by}", ""},
	"form.taken_back":  {info, forwardGlyph, "Taken back by *{by}*", ""},
	"form.reassigned":  {warning, forwardGlyph, "Reassigned by *{by}*", ""},
	"form.extended":    {info, clockGlyph, "The deadline was moved by *{by}*", ""},
	"form.revoked":     {warning, lockGlyph, "The link was replaced by *{by}*", ""},
	"form.held":        {warning, lockGlyph, "The link was put on hold by a *restore*", ""},
	"form.released":    {info, lockGlyph, "The link was released by *{by}*", ""},
	"receive.opened":   {warning, fermataGlyph, "Waited for a *callback*", ""},
	"receive.ended":    {success, inboxGlyph, "Received the *callback*", ""},
	"wait.started":     {warning, clockGlyph, "Began to *wait*", ""},
	"wait.ended":       {neutral, clockGlyph, "The wait ended", ""},
	"effect.requested": {neutral, forwardGlyph, "Requested *{action}* (effect {effect})", ""},
	"effect.claimed":   {neutral, forwardGlyph, "A node claimed attempt {attempt} of *{action}* (effect {effect})", ""},
	"effect.completed": {success, checkGlyph, "Attempt {attempt} of *{action}* succeeded (effect {effect})", ""},
	"effect.failed":    {danger, alertGlyph, "Attempt {attempt} of *{action}* failed (effect {effect})", "{error}"},
	"log.written":      {neutral, fileGlyph, "Logged at level {level}", "{message}"},
	"file.attached":    {neutral, fileGlyph, "Attached *{name}*", ""},
}

func timelineItemOf(entry workflow.TimelineEntry) timelineItem {
	kind := entry.Type
	switch {
	case entry.Data["fired"] == false:
		kind = "rule.skipped"
	case entry.Data["vetoed"] == true:
		kind = "form.vetoed"
	}
	words := timelineWording[kind]
	item := timelineItem{TimelineEntry: entry, tone: cmp.Or(words.tone, neutral), icon: cmp.Or(words.icon, plusGlyph)}
	before, rest, _ := strings.Cut(cmp.Or(words.heading, kind), "*")
	name, after, _ := strings.Cut(rest, "*")
	item.before, item.name, item.after, item.detail = item.fill(before), item.fill(name), item.fill(after), item.fill(words.detail)
	return item
}

func (i timelineItem) heading() string { return i.before + i.name + i.after }

func (i timelineItem) fill(words string) string {
	before, rest, hasHole := strings.Cut(words, "{")
	if !hasHole {
		return words
	}
	member, rest, _ := strings.Cut(rest, "}")
	text := i.text(member)
	switch member {
	case "by":
		text = actorName(i.actor())
	case "assignees", "to":
		text = assigneeNames(strings.Split(text, ", "))
	case "error":
		text = expr.Text(i.object(member)["message"])
	case "rows":
		text = cmp.Or(text, "none")
	}
	return before + text + i.fill(rest)
}

func (i timelineItem) text(member string) string {
	list, isList := i.Data[member].([]any)
	if !isList {
		return expr.Text(i.Data[member])
	}
	texts := make([]string, len(list))
	for n, item := range list {
		texts[n] = expr.Text(item)
	}
	return strings.Join(texts, ", ")
}

func (i timelineItem) object(member string) map[string]any {
	object, _ := i.Data[member].(map[string]any)
	return object
}

func (i timelineItem) actor() access.Actor {
	by := i.object("by")
	return access.Actor{Kind: access.Kind(expr.Text(by["kind"])), Name: expr.Text(by["name"]), Email: expr.Text(by["email"])}
}

// indent is how deep the event's rule set is nested, as far as the page shows.
func (i timelineItem) indent() string {
	depth, _ := strconv.Atoi(i.text("depth"))
	return strconv.Itoa(min(depth, 3))
}

// A timelineGroup is a labelled line of values.
type timelineGroup struct {
	label  string
	values []runValue
}

func (i timelineItem) groups() (groups []timelineGroup) {
	add := func(label string, values map[string]any) {
		if len(values) > 0 {
			groups = append(groups, timelineGroup{label, runValues(values, literalValue)})
		}
	}
	add("Read", i.Read)
	for _, part := range [][2]string{{"Inputs", "inputs"}, {"Read", "vars"}, {"Answer", "values"}, {"Set", "set"}, {"Added", "append"}, {"Outputs", "outputs"}} {
		add(part[0], i.object(part[1]))
	}
	for _, member := range []string{"result", "body"} {
		if value := i.Data[member]; value != nil {
			add("Got", map[string]any{i.text("into"): value})
		}
	}
	return groups
}

// notes are the small print under an event.
func (i timelineItem) notes() (notes []string) {
	for _, note := range [][2]string{{"assignees", "For {assignees}"}, {"quorum", "Needs {quorum} answers"}, {"fix", "Fix: {fix}"}, {"took_ms", "Took {took_ms} ms"}} {
		if i.text(note[0]) != "" {
			notes = append(notes, i.fill(note[1]))
		}
	}
	if i.Data["by"] != nil && !strings.Contains(timelineWording[i.Type].heading, "{by}") && i.actor().Kind != "" {
		notes = append(notes, i.fill("By {by}"))
	}
	if i.Budget > 0 {
		notes = append(notes, "Spent "+roughDuration(i.Spent)+" of a budget of "+expr.FormatDuration(i.Budget))
	}
	return notes
}

// deadline is the time that the event set, if any.
func (i timelineItem) deadline() (label string, at time.Time) {
	for _, named := range [][2]string{{"Expires", "expires_at"}, {"Until", "until"}, {"Next attempt", "retry_at"}} {
		if at, err := time.Parse(time.RFC3339, i.text(named[1])); err == nil {
			return named[0], at
		}
	}
	return "", time.Time{}
}
