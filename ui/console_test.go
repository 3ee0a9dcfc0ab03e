package ui_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

const vaultSource = `
name: vault
inputs: {note: {type: text}, pin: {secret: true, default: hunter2}}
outputs: {pin: {secret: true}, note: {type: text}}
rules:
  - {name: guard, when: pin != "" && note != "", do: [{log: {message: "{{ note }}"}}]}
  - {name: ask, do: [{human: {title: "{{ note }}", assignees: [kim@example.com], fields: {word: {}, code: {secret: true}}, into: a}}]}
`

const chattySource = `
name: chatty
timeout: 5m
inputs: {pages: &numbers {type: list, items: {type: integer}}, lines: *numbers}
rules:
  - do:
      - each:
          in: pages
          as: page
          do: [{each: {in: lines, as: line, do: [&log {log: {message: a line}}, *log, *log, *log, *log, *log, *log, *log, *log]}}]
      - human: {title: Done, fields: {word: {}}, into: a}
`

func TestTheApproversJourney(t *testing.T) {
	t.Parallel()
	c := openConsole(t)
	c.with(vaultSource).signIn("kim@example.com")
	wantEqual(t, c.visit("/"), 200)
	c.inspect("inbox-empty", "Nothing is waiting")
	wantEqual(t, evaluate[int](c.tab, `document.querySelectorAll(".sidebar nav a").length`), 1)

	noted, release := c.start("vault", map[string]any{"note": markup}), c.start("release", nil)
	c.await(".inbox + .inbox") // without a reload
	c.inspect("inbox", markup, "Release 4.2")

	row := evaluate[int](c.tab, `[...document.querySelectorAll(".row-link")].findIndex(a => a.textContent.startsWith("Release"))`)
	dialog := fmt.Sprint("hand-over-", row)
	c.tab.Click("[popovertarget=" + dialog + "]")
	c.inspect("hand-over", "Hand this form over?")
	c.tab.Type("#"+dialog+" .input", "ana@example.com")
	wantEqual(t, c.tab.Press("#"+dialog+" .primary"), 200)
	wantText(t, c.tab.Text(), "now waits for ana@example.com")
	wantText(t, fmt.Sprint(release.result().Form.WaitingFor), "ana@example.com")

	c.tab.Press(".row-link")
	c.tab.Type(named("word"), markup)
	c.tab.Type(named("code"), "swordfish")
	c.tab.Press(submit)
	wantEqual(t, noted.result().Status, runs.Completed)
	c.tab.Press("a.button")
	c.tab.Press(`[href$="/inbox/answered"]`)
	c.inspect("answered", markup, "********")
	c.fetch("/inbox/answered").lacks("swordfish", noted.id)
	wantEqual(t, c.visit("/runs"), 403)
	c.inspect("not-for-approvers", "for administrators")
}

func TestTheOperatorsJourney(t *testing.T) {
	t.Parallel()
	c := openConsole(t)
	c.with(vaultSource)
	c.visit("/")
	c.inspect("overview-empty", "No runs yet")
	c.visit("/runs")
	c.inspect("runs-empty", "No runs yet")
	noted := c.start("vault", map[string]any{"note": markup})
	c.await(".row-link")
	r := c.expense()
	refund := c.start("customer_refund", map[string]any{"order": "A-1", "amount": 5, "reason": "Broken"})
	agent := access.Principal{
		Actor: access.Actor{Kind: access.KindAgent, Name: markup, Email: "desk@example.com"}, Roles: []string{"support"},
		Grant: access.Grant{AllRulesets: true},
	}
	must(c.engine.Runs.Submit(t.Context(), agent, refund.link, runs.Submission{Values: map[string]any{"decision": "refund"}}))

	c.visit("/runs")
	c.inspect("runs", "Paused", "Failed")
	c.tab.Type(named("id"), markup)
	c.tab.Press("[role=search] button")
	c.inspect("runs-unknown-id", "No run has this id")
	c.tab.Type(named("id"), " "+strings.ToUpper(r.id)+" ")
	c.tab.Press("[role=search] button")
	c.inspect("run-paused", "Called expense_risk", "Rule high did not fire", "amount > 100", "amount 900", "of a budget of 10s")

	before := r.result().Form.ExpiresAt
	wantEqual(t, c.agree("link-0-extend", "2d"), 200)
	wantEqual(t, r.result().Form.ExpiresAt.Sub(before).Hours(), 48.0)
	wantEqual(t, c.agree("link-0-revoke", ""), 200)
	r.get().want(404)
	r.link = evaluate[string](c.tab, `document.querySelector("[data-copy]").dataset.copy`)
	r.post("decision=approve&amount=750").want(200)
	c.await(".badge.success")
	c.inspect("run-completed", "Answered by admin@example.com", "paid 750")
	c.tab.Press("#event-4 .timeline-number")
	c.inspect("run-event", "Context of expense_risk", "Context of expense_approval")

	c.visit("/")
	c.inspect("overview", "50%", "1 of 2 answers")
	c.tab.Press(`[href$="/runs?status=failed"]`)
	c.tab.Press(".row-link")
	wantEqual(t, c.agree("retry", ""), 200)
	c.inspect("run-failed", "Retried by admin@example.com", "PAYMENTS_API", markup)

	c.visit("/inbox/all")
	c.inspect("open-forms", markup, "kim@example.com")
	c.tab.Press(".row-link")
	wantEqual(t, c.agree("link-0-extend", markup), 422)
	c.inspect("refusal", "must be a duration")
	c.tab.Press(".outcome a")
	wantEqual(t, c.agree("cancel", ""), 200)
	c.inspect("run-cancelled", "The run is cancelled", markup)
	wantEqual(t, noted.result().Status, runs.Cancelled)
}

func TestExportsAreInertAndKeepSecrets(t *testing.T) {
	t.Parallel()
	const formula = " =1+1,\"é\"\n@x"
	s := serve(t).with(vaultSource)
	r := s.start("vault", map[string]any{"note": formula})
	s.signIn("kim@example.com")
	r.post("word=hi&code=swordfish").want(200)
	s.signInAsAdmin()
	path, events := "/runs/"+r.id, r.events()
	for _, suffix := range []string{"", "/events/2", fmt.Sprint("/events/", events), "/events.csv", "/events.jsonl"} {
		s.fetch(path+suffix).want(200, "********").lacks("hunter2", "swordfish")
	}
	rows := must(csv.NewReader(strings.NewReader(s.fetch(path + "/events.csv").body)).ReadAll())
	wantEqual(t, len(rows), events+1)
	wantEqual(t, rows[3][6], "'"+formula)
	lines := strings.Split(strings.TrimSpace(s.fetch(path+"/events.jsonl").body), "\n")
	wantEqual(t, len(lines), events)
	wantEqual(t, json.Valid([]byte(lines[2])), true)

	must(s.engine.Runs.AttachFile(t.Context(), access.Operator(), r.id, "a #1.html", "text/html", strings.NewReader(markup)))
	s.fetch(path).want(200, "/files/a%20%231.html")
	wantEqual(t, s.fetch(path+"/files/a%20%231.html").want(200, markup).header.Get("Content-Type"), "application/octet-stream")
	for suffix, status := range map[string]int{"0/events.csv": 404, "/events/999": 404, "/events/x": 400, "?from=-1": 400} {
		s.fetch(path + suffix).want(status)
	}
}

func TestListsAndTimelinesArePaged(t *testing.T) {
	t.Parallel()
	s := serve(t).with(chattySource)
	s.signInAsAdmin()
	r := s.start("chatty", map[string]any{"pages": []int{0}, "lines": make([]int, 23)})
	path := "/runs/" + r.id
	s.fetch(path).want(200, `id="event-50"`, "?from=51", "?from=201", r.link).lacks(`id="event-51"`)
	s.fetch(path+"?from=201").want(200, "Asked", "?from=151").lacks(`rel="next"`)
	s.fetch(path, "If-None-Match", fmt.Sprintf(`"%d"`, r.events())).want(304)
	for range 51 {
		s.expense()
	}
	s.fetch("/runs?ruleset=expense_approval").want(200, "&amp;ruleset=expense_approval", "Next page").lacks(r.id)
	s.fetch("/runs?status=failed").want(200, "No run matches")
}

func TestASignInLinkWorksUntilSigningOut(t *testing.T) {
	t.Parallel()
	e := testkit.Serve(t, func(e *services.All) http.Handler { return ui.Handler(e, ui.Options{}) })
	must(e.Identity.SaveUser(t.Context(), access.Operator(), "root@example.com", identity.UserRequest{Roles: []string{access.AdminRole}}))
	link, tab := must(e.Identity.SignInLink(t.Context(), access.Operator(), "root@example.com")), chromium.NewTab(t)
	wantEqual(t, tab.Visit(link+"x"), 404)
	tab.Visit(link)
	wantText(t, tab.Text(), "Overview", "root@example.com")
	tab.Press(".whoami button")
	wantEqual(t, tab.Visit(link), 410)
}

// The page reads nothing from the runs that the engine keeps in memory, so each opening is a first.
func BenchmarkOpeningARun(b *testing.B) {
	e, admin := testkit.Engine(b, chattySource), access.User("admin@example.com", access.AdminRole)
	pages := ui.Handler(e, ui.Options{Principal: func(*http.Request) access.Principal { return admin }})
	for _, size := range []struct{ pages, lines int }{{1, 5}, {70, 72}} {
		inputs := map[string]any{"pages": make([]int, size.pages), "lines": make([]int, size.lines)}
		id := must(e.Runs.Start(b.Context(), admin, runs.StartRequest{Ruleset: "chatty", Inputs: inputs})).RunID
		b.Run(fmt.Sprint(must(e.Runs.RunOutline(b.Context(), admin, id)).Events, "_events"), func(b *testing.B) {
			for b.Loop() {
				response := httptest.NewRecorder()
				pages.ServeHTTP(response, httptest.NewRequestWithContext(b.Context(), http.MethodGet, "/runs/"+id, nil))
				if response.Code != http.StatusOK {
					b.Fatal(response.Body)
				}
			}
		})
	}
}
