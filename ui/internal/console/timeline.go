package console

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui/internal/web"
	"github.com/fermata/fermata/workflow/access"
)

// A timelineItem is an event in words: before, then name in bold, then after.
type timelineItem struct {
	runs.TimelineEntry
	tone                web.Tone
	icon                web.Glyph
	before, name, after string
	detail              string
}

// Glyphs draw the icons that actions and events choose.
var Glyphs = map[look.Icon]web.Glyph{
	look.Alert:   web.AlertGlyph,
	look.Branch:  web.BranchGlyph,
	look.Check:   web.CheckGlyph,
	look.Clock:   web.ClockGlyph,
	look.Cross:   web.CrossGlyph,
	look.Equals:  web.EqualsGlyph,
	look.Fermata: web.FermataGlyph,
	look.File:    web.FileGlyph,
	look.Forward: web.ForwardGlyph,
	look.Grid:    web.GridGlyph,
	look.Inbox:   web.InboxGlyph,
	look.Lock:    web.LockGlyph,
	look.Loop:    web.LoopGlyph,
	look.Mail:    web.MailGlyph,
	look.Pause:   web.PauseGlyph,
	look.Person:  web.PersonGlyph,
	look.Play:    web.PlayGlyph,
	look.Plus:    web.PlusGlyph,
	look.Sliders: web.SlidersGlyph,
	look.Stop:    web.StopGlyph,
}

func timelineItemOf(entry runs.TimelineEntry) timelineItem {
	words := run.WordingOf(entry.Type, entry.Data)
	item := timelineItem{
		TimelineEntry: entry, tone: cmp.Or(web.Tone(words.Tone), web.Neutral), icon: cmp.Or(Glyphs[words.Icon], web.PlusGlyph),
	}
	before, rest, _ := strings.Cut(words.Heading, "*")
	name, after, _ := strings.Cut(rest, "*")
	item.before, item.name, item.after, item.detail = item.fill(before), item.fill(name), item.fill(after), item.fill(words.Detail)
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
		text = web.ActorName(i.actor())
	case "assignees", "to":
		text = web.AssigneeNames(strings.Split(text, ", "))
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
	for _, part := range [][2]string{
		{"Inputs", "inputs"}, {"Read", "vars"}, {"Answer", "values"}, {"Set", "set"}, {"Added", "append"}, {"Outputs", "outputs"},
	} {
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
	for _, note := range [][2]string{
		{"assignees", "For {assignees}"}, {"quorum", "Needs {quorum} answers"}, {"fix", "Fix: {fix}"}, {"took_ms", "Took {took_ms} ms"},
	} {
		if i.text(note[0]) != "" {
			notes = append(notes, i.fill(note[1]))
		}
	}
	if i.Data["by"] != nil && !strings.Contains(run.WordingOf(i.Type, i.Data).Heading, "{by}") && i.actor().Kind != "" {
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
