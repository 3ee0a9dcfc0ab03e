package ui_test

import (
	"fmt"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
)

func TestAHandOverSaysWhoWasToldAndCanBeTakenBack(t *testing.T) {
	t.Parallel()
	c := openConsole(t)
	r := c.start("release", nil)
	c.signIn("kim@example.com")
	c.tab.Visit(r.link)
	c.tab.Click("summary")
	c.tab.Type(named("to"), "sma@example.com")
	wantEqual(t, c.tab.Press("details button"), 200)
	c.inspect("handed-over", "waits for sma@example.com", "Nobody has told them", r.link)
	r.postTo("/hand-over", "to=sma@example.com").want(200, "waits for sma@example.com") // a double click

	c.visit("/inbox/handed-over")
	c.inspect("inbox-handed-over", "Release 4.2", "sma@example.com")
	c.tab.Press(".row-link")
	wantEqual(t, c.tab.Press("[action$=take-back] button"), 200)
	c.inspect("taken-back", "yours again")
	c.tab.Press(".outcome .button")
	wantText(t, c.tab.Text(), "Release 4.2", "Waiting for kim@example.com, lee@example.com")
	r.postTo("/take-back", "").want(200, "yours again").lacks("<button")
	c.signIn("sma@example.com")
	r.postTo("/take-back", "").want(403, "for someone else")
}

func TestAnAdministratorReassignsAFormOnTheConsole(t *testing.T) {
	t.Parallel()
	c := openConsole(t)
	r := c.start("release", nil)
	reassign := func(people string) int {
		c.visit("/runs/" + r.id)
		c.tab.Click("[popovertarget$=-reassign]")
		c.fill(named("assignees"), people)
		c.inspect("reassign", "Who is to answer this form?")
		return c.tab.Press("[id$=-reassign] .primary")
	}
	wantEqual(t, reassign("ana@example.com"), 422)
	wantText(t, c.tab.Text(), "ana@example.com", "needs 2 more answers")
	wantEqual(t, reassign("ana@example.com, bo@example.com"), 200)
	c.inspect("reassigned", "Nobody was told", "Reassigned by")
	wantEqual(t, fmt.Sprint(r.result().Form.WaitingFor), "[ana@example.com bo@example.com]")
}

func TestTheConsoleChoosesWhichLinksATokenGets(t *testing.T) {
	t.Parallel()
	c := openConsole(t)
	tokens := func() []identity.Token {
		return must(c.engine.Identity.Tokens(t.Context(), access.Operator(), journal.Page{})).Tokens
	}
	c.visit("/settings/mcp/tokens/new")
	c.tab.Type(named("name"), "Backend")
	c.tab.Click("[type=checkbox]" + named("all_rulesets"))
	c.tab.Click("[type=checkbox]" + named("relay_links"))
	wantEqual(t, c.tab.Press("#create"), 200)
	wantText(t, c.tab.Text(), "need no sign-in")
	for _, relays := range []bool{true, false} {
		token := tokens()[0]
		wantEqual(t, token.RelayLinks, relays)
		c.visit("/settings/mcp")
		wantEqual(t, c.agree("links-"+token.ID, ""), 200)
	}
	c.inspect("tokens-relaying", "now gets links that need no sign-in", "relays links")
}
