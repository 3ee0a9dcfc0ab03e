package ui_test

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/fermata/fermata/examples"
	"github.com/fermata/fermata/internal/review"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

const nightly = `
name: nightly
title: Nightly report
description: <img src=x onerror=alert(1)> is only text
tags: [reports]
triggers:
  - cron: {at: "0 3 * * *", timezone: Asia/Tokyo}
  - webhook: {secret: "{{ secrets.HOOK }}", signature: github}
prompts:
  explain:
    description: Explain the last report
    messages: [{role: user, text: Explain the last report.}]
rules: [{name: report, do: [{log: {message: done}}]}]
`

func expenseText() string { return string(must(examples.Files.ReadFile("expense_approval.yaml"))) }

func expenseWith(old, replacement string) ruleset.File {
	return ruleset.File{Path: "expense_approval.yaml", Content: []byte(strings.Replace(expenseText(), old, replacement, 1))}
}

func (c console) publishedExpense() string {
	return must(c.engine.Catalog.Ruleset(c.t.Context(), access.Operator(), "expense_approval")).Source
}

func exploresARuleset(c console) {
	t := c.t
	c.visit("/rulesets")
	c.inspect("rulesets", "Expense approval", "is only text")
	c.visit("/rulesets?q=" + url.QueryEscape(markup))
	wantText(t, c.tab.Text(), "No rule set matches “"+markup)

	c.visit("/rulesets/expense_approval/start")
	c.tab.Type(named("employee"), markup)
	wantEqual(t, c.tab.Press("#answer .primary"), 422)
	c.inspect("start", "No run was started")
	c.tab.Type(named("amount"), "900")
	c.tab.Press("#answer .primary")
	id := evaluate[string](c.tab, `location.pathname.split("/").pop()`)
	result := must(c.engine.Runs.Run(t.Context(), access.Operator(), id, 0))
	for result.Status == runs.Running {
		result = must(c.engine.Runs.Run(t.Context(), access.Operator(), id, time.Minute))
	}
	wantEqual(t, result.Form.Title, "Pay 900 to "+markup+"?")

	must(c.engine.Catalog.Publish(t.Context(), access.Operator(), expenseWith("name: ask_reviewer", "name: ask_someone")))
	c.visit("/rulesets/expense_approval?run=" + id)
	c.inspect("diagram-path", "on the earlier version", "If it expires")
	wantEqual(t, evaluate[string](c.tab, `[...document.querySelectorAll("[data-rule]")]
		.map(li => li.dataset.rule + ":" + [...li.querySelectorAll(".badge")].map(b => b.textContent)).join(" ")`),
		"score:Fired approve_low_risk:Did not fire ask_reviewer:Fired,Paused")
	c.fetch("/rulesets/expense_risk?run="+id).want(200, "Fired")
	c.fetch("/rulesets/nightly?run="+id).want(404, "did not use nightly")

	c.visit("/rulesets/expense_approval/versions")
	c.inspect("versions", "Current", "ask_someone")
	line := 1 + strings.Count(strings.Split(expenseText(), "name: ask_reviewer")[0], "\n")
	wantEqual(t, evaluate[string](c.tab, `document.querySelector(".diff-removed").textContent`),
		fmt.Sprint(line, "−  - name: ask_reviewer"))
	c.fetch("/rulesets/expense_approval/versions?from=x").want(404, "expense_approval has no version")
	c.agree("roll-back-1", "")
	wantEqual(t, c.publishedExpense(), expenseText())

	c.visit("/rulesets/nightly/mcp")
	c.inspect("ruleset-mcp", `"type": "object"`, `"name": "nightly_explain"`)
	c.visit("/rulesets/nightly/triggers")
	c.inspect("triggers", "Asia/Tokyo", "/hooks/nightly")
	wantEqual(t, evaluate[int](c.tab, `document.querySelectorAll('time[datetime$="T18:00:00Z"]').length`), 5)
	c.agree("disable", "")
	c.fetch("/rulesets/nightly/start").want(200, "Nightly is disabled")
	c.tab.Press("#enable")
	wantText(t, c.tab.Text(), "Runs can start again")
	c.agree("delete", "")
	c.fetch("/rulesets/nightly").want(404)
}

func editsARuleset(c console) {
	t := c.t
	c.visit("/rulesets/expense_approval/edit")
	c.fill("#file-0", string(expenseWith("timeout: 10s", "timout: 10s # "+markup).Content))
	wantEqual(t, c.tab.Press("#publish"), 422)
	c.inspect("editor-errors", "expense_approval.yaml:4:1")
	const marked = `[...document.querySelector(".editor-text ol").children].findIndex(li => li.matches(".marked")) + 1`
	wantEqual(t, evaluate[int](c.tab, marked), 4)
	c.tab.Click(".place")
	wantEqual(t, evaluate[string](c.tab, `document.activeElement.value.substr(document.activeElement.selectionStart, 6)`), "timout")
	c.fill("#file-0", "# A line more\n"+evaluate[string](c.tab, `document.activeElement.value`))
	wantEqual(t, evaluate[int](c.tab, marked), 5)

	c.fill("#file-0", string(expenseWith("paid: 750", "paid: 751").Content))
	wantEqual(t, c.tab.Press("#publish"), 422)
	wantText(t, c.tab.Text(), "Nothing was published", "2 of 3 tests passed")

	c.fill("#file-0", expenseText())
	evaluate[bool](c.tab, `(f => { f.focus(); f.setSelectionRange(7, 7); return true })(document.getElementById("file-0"))`)
	c.tab.Load(chromedp.KeyEvent("\r", chromedp.KeyModifiers(chromedp.ModifierCtrl)))
	wantText(t, c.tab.Text(), "3 of 3 tests passed")
	wantEqual(t, evaluate[int](c.tab, `document.activeElement.selectionStart`), 7)

	mine := string(expenseWith("48h", "72h").Content)
	c.fill("#file-0", mine)
	c.fill("#inputs", fmt.Sprintf("employee: %q\namount: 900", markup))
	c.tab.Press("#dry-run")
	c.inspect("editor-preview", "3 of 3 tests passed", "Pay 900 to "+markup, "Amount to pay", "Reject")

	must(c.engine.Catalog.Publish(t.Context(), access.Operator(), expenseWith("48h", "24h")))
	wantEqual(t, c.tab.Press("#publish"), 409)
	wantText(t, c.tab.Text(), "no longer at the version", "expires_in: 24h")
	wantText(t, c.publishedExpense(), "24h")
	c.tab.Press("#publish-over")
	wantEqual(t, c.publishedExpense(), mine)
	c.inspect("diagram", "Published.")
}

func writesARuleset(c console) {
	t := c.t
	c.visit("/rulesets/_new")
	c.inspect("editor-new", "Nothing is stored")
	wantEqual(t, c.tab.Press("#publish"), 200)
	c.visit("/rulesets/_new")
	wantEqual(t, c.tab.Press("#publish"), 409)

	const table = "name: fees\ninputs: {zone: {type: string}}\nrules: [{do: [{table: {hit: first, csv: fees.csv, into: fee}}]}]\n"
	c.fill("#file-0", table)
	c.fill("#new-path", "fees.csv")
	c.fill("#new-text", "zone,then.fee\nsmall,1\n")
	wantEqual(t, c.tab.Press("#publish"), 200)
	c.visit("/rulesets/fees/edit")
	c.fill("#file-1", "zone,then.fee\nsmall,2\n")
	c.tab.Press("#publish")
	c.fetch("/rulesets/fees/versions").want(200, "fees.csv", "small,1", "small,2")
}

func reviewsProposals(c console) {
	t := c.t
	c.visit("/proposals")
	wantText(t, c.tab.Text(), "No proposals")
	c.start("expense_approval", map[string]any{"employee": "Kim", "amount": 300})
	propose := func(f ruleset.File) string {
		return must(c.engine.Review.Propose(t.Context(), access.Operator(), review.ProposalRequest{
			Files: []ruleset.File{f}, Rationale: markup, SourceRefs: []string{"Travel policy"},
		})).ID
	}
	draft := expenseWith(`risk.level == "low"`, `risk.level == "low" || amount < 500`)
	draft.Content = []byte(strings.Replace(string(draft.Content), "expose: [", "expose: [employee, ", 1))
	wider, other, broken := propose(draft), propose(expenseWith("48h", "24h")), propose(expenseWith("timeout", "timout"))
	c.visit("/proposals")
	c.inspect("proposals", markup, " notices", "Invalid")
	c.fetch("/proposals/" + broken).lacks(`id="accept"`)
	c.visit("/proposals/" + broken)
	c.inspect("proposal-invalid", "1 problem", "timout")
	wantEqual(t, evaluate[string](c.tab, `document.querySelector(".faulty").textContent`), "4timout: 10s")

	c.visit("/proposals/" + wider)
	c.inspect("proposal", "now exposes employee", "what comes before it", "amount < 500", "3 of 3 tests passed",
		"1 of 1 past run would go differently", "approve_low_risk", "Asked nobody")
	c.agree("accept", "")
	wantText(t, c.publishedExpense(), "amount < 500")

	c.visit("/proposals/" + other)
	wantText(t, c.tab.Text(), "It can no longer be accepted")
	c.agree("reject", "No: "+markup)
	wantText(t, c.tab.Text(), "Rejected by", "No: "+markup)
}

func TestTheListOfRulesetsIsPaged(t *testing.T) {
	t.Parallel()
	var sources []string
	for i := range 51 {
		sources = append(sources, fmt.Sprintf("{name: set_%02d, rules: [{do: [{stop: {}}]}]}", i))
	}
	s := serveForAdmin(t, ui.Options{}, sources...)
	s.fetch("/rulesets?q=set_").want(200, "set_49", "cursor=50&amp;q=set_").lacks("set_50")
	s.fetch("/rulesets?cursor=50&q=set_").want(200, "set_50").lacks("set_49", "Next page")
	s.fetch("/rulesets?cursor=500").want(200, "ends before this page", "First page").lacks("No rule sets yet")
	s.fetch("/rulesets/set_00/versions").want(200, "Only one version")
	s.fetch("/rulesets?cursor=-1").want(400)
}
