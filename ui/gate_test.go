package ui_test

import (
	"testing"

	"github.com/fermata/fermata/workflow/access"
)

func TestAGateAsksOnAnOrdinaryForm(t *testing.T) {
	t.Parallel()
	s, tab := serve(t), chromium.NewTab(t)
	s.user.Store(new(access.User("lee@example.com", "finance")))
	quote := s.start("sales_discount", map[string]any{"operation": "send", "customer": "*Acme*", "list_price": 1000, "percent": 30})
	tab.Visit(quote.link)
	wantText(t, tab.Text(), "Accept this risk?", "*Acme* would get 30% off 1000.", "holds for 90d")
	look(t, tab, "gate")
	tab.Type(named("reason"), "A three-year deal")
	tab.Press("[value=accept]")
	wantEqual(t, quote.result().Decision, "allow")
}
