package ui_test

import (
	"fmt"
	"testing"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui"
	"github.com/fermata/fermata/workflow/access"
)

func TestOnlyItsOwnBoxMakesAnAdministrator(t *testing.T) {
	t.Parallel()
	s := serveForAdmin(t, ui.Options{})
	s.addUser("root@example.com", identity.UserRequest{Roles: []string{access.AdminRole}})
	s.addUser("kim@example.com", identity.UserRequest{Roles: []string{"legal"}})
	save := func(inputs string) page { return s.postInputs("/settings/users", "email=kim@example.com&"+inputs) }
	roles := func() string {
		return fmt.Sprint(must(s.engine.Identity.Users(t.Context(), access.Operator(), journal.Page{})).Users[0].Roles)
	}
	for _, form := range []string{"", "change=&"} {
		save(form+"roles=HR+admin").want(422, `value="HR admin"`, "up to 64 letters")
		save(form+"roles=HR,+Admin").want(422, `value="HR, Admin"`, "tick Administrator")
		wantEqual(t, roles(), "[legal]")
	}
	save("change=&roles=HR+admin").lacks("Add the user")
	save("change=&roles=HR,,+finance&admin=true")
	wantEqual(t, roles(), "[admin finance hr]")
	s.fetch("/settings/users").want(200, `value="finance, hr"`, " checked")
	save("change=&roles=hr")
	wantEqual(t, roles(), "[hr]")
}

func TestAPageFromBeforeARemovalBringsNobodyBack(t *testing.T) {
	t.Parallel()
	s := serveForAdmin(t, ui.Options{})
	for _, button := range []string{"existing=", "change=&roles=legal"} {
		s.postInputs("/settings/users", "email=gone@example.com&"+button).want(404, "There is no user gone@example.com")
	}
}
