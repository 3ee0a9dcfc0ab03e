package command

import (
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/runs"
)

func (d *details) addForm(form runs.FormSummary) {
	d.add("form", form.Title)
	d.add("link", form.URL)
	if form.PersonOnly {
		d.add("opens for", "a person who signs in")
	}
	d.add("waits for", strings.Join(form.WaitingFor, ", "))
	d.add("expires", deadline(form))
	if form.UsesLeft > 1 {
		d.add("uses left", strconv.Itoa(form.UsesLeft))
	}
	if form.AllowAgents {
		d.add("agents", "may answer")
	}
}

func deadline(form runs.FormSummary) string {
	if form.Held {
		return "not while held"
	}
	return formatTime(form.ExpiresAt)
}

func (p printer) openForm(form runs.OpenForm) {
	var d details
	d.add("run", form.RunID)
	d.add("rule set", form.Ruleset)
	d.addForm(form.FormSummary)
	p.table(d)
}

func (p printer) form(form runs.Form) {
	p.openForm(form.OpenForm)
	if form.Description != "" {
		p.line("")
		p.text("  ", form.Description)
	}
	p.fields(form.Described)
}

// fields prints described fields under the paths that key=value takes.
func (p printer) fields(described []map[string]any) {
	if len(described) == 0 {
		return
	}
	rows := [][]string{{"FIELD", "TYPE", "VALUE", "NOTES"}}
	for _, field := range described {
		rows = appendField(rows, expr.Text(field["name"]), field)
	}
	p.line("")
	p.table(rows)
}

func appendField(rows [][]string, path string, field map[string]any) [][]string {
	var value string
	if field["value"] != nil {
		value = formatValue(field["value"])
	}
	var notes []string
	for _, setting := range []string{
		"label", "description", "required", "readonly", "options", "min", "max", "pattern", "show_when", "require_when",
	} {
		switch v := field[setting]; {
		case v == nil:
		case v == true:
			notes = append(notes, setting)
		case setting == "label", setting == "description":
			notes = append(notes, strings.Join(strings.Fields(expr.Text(v)), " "))
		default:
			notes = append(notes, setting+" "+expr.Text(v))
		}
	}
	rows = append(rows, []string{path, expr.Text(field["type"]), value, strings.Join(notes, "; ")})
	if item, ok := field["items"].(map[string]any); ok {
		rows = appendField(rows, path+".N", item)
	}
	members, _ := field["fields"].([]any)
	for _, member := range members {
		if member, ok := member.(map[string]any); ok {
			rows = appendField(rows, path+"."+expr.Text(member["name"]), member)
		}
	}
	return rows
}
