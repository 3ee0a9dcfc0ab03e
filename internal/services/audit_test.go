package services_test

import (
	"fmt"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

func (r *rig) auditTrail() (lines []string) {
	for page := (journal.Page{Limit: 3}); ; {
		got, err := r.Console.Audit(r.ctx, operator, page)
		r.check(err)
		for _, entry := range got.Entries {
			lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %s %s %.7s", entry.By, entry.Type, entry.Subject, entry.Detail)))
		}
		if page.Cursor = got.NextCursor; page.Cursor == "" {
			return lines
		}
	}
}

func administer(r *rig) (trail []string) {
	admin := access.User("ada@x.test", access.AdminRole)
	r.publish("{name: a, rules: [{do: [{save: {path: a/b.txt, content: a}}]}]}")
	r.expect(r.start("a", nil), runs.Completed)
	r.check(errOf(r.Catalog.SetEnabled(r.ctx, admin, "a", false)))
	r.check(r.Identity.SetMCPEnabled(r.ctx, admin, true))
	r.check(r.Identity.SetMCPEnabled(r.ctx, admin, false))
	r.check(errOf(r.Identity.SaveUser(r.ctx, admin, "kim@x.test", identity.UserRequest{Roles: []string{"finance"}})))
	r.check(r.Identity.RemoveUser(r.ctx, admin, "kim@x.test"))
	r.check(errOf(r.Files.SaveFile(r.ctx, admin, files.Storage, "a/b.txt", "", strings.NewReader("b"))))
	r.check(r.Files.DeleteFile(r.ctx, admin, files.Storage, "a/b.txt"))
	return []string{
		"ada@x.test file.deleted a/b.txt storage",
		"ada@x.test file.saved a/b.txt storage", "ada@x.test user.removed kim@x.test",
		"ada@x.test user.password_link_issued kim@x.test finance", "ada@x.test user.saved kim@x.test finance",
		"ada@x.test switch.set mcp off", "ada@x.test switch.set mcp on", "ada@x.test ruleset.disabled a", "operator ruleset.published a sha256:",
	}
}

func TestTheAuditTrailKeepsEveryChange(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		want := administer(r)
		r.same(r.auditTrail(), want)
		r.refused(fault.Forbidden, errOf(r.Console.Audit(r.ctx, access.User("kim@x.test"), journal.Page{})))
	})
}

func TestTheAuditTrailIsRebuiltFromTheLog(t *testing.T) {
	r, dir := &rig{t: t, ctx: t.Context()}, t.TempDir()
	var err error
	r.All, err = services.Open(r.ctx, services.Config{Dir: dir})
	r.check(err)
	want := administer(r)
	r.check(r.Close())
	verified, err := upkeep.Verify(r.ctx, dir, nil)
	r.check(err)
	r.same(strings.Join(verified.Damage, "\n"), "")
	r.check(datadir.RebuildViews(r.ctx, dir, nil))
	r.All, err = services.Open(r.ctx, services.Config{Dir: dir})
	r.check(err)
	defer r.Close()
	r.same(r.auditTrail(), want)
}

func TestLastUseIsStoredOffTheCall(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		token, err := r.Identity.CreateToken(r.ctx, operator, identity.TokenRequest{Name: "agent"})
		r.check(err)
		use := func() time.Time {
			r.pass(time.Second)
			r.check(errOf(r.Identity.Authenticate(r.ctx, token.Secret)))
			return time.Now()
		}
		lastUse := func() int64 {
			page, err := r.Identity.Tokens(r.ctx, operator, journal.Page{})
			r.check(err)
			return page.Tokens[0].LastUsedAt.Unix()
		}
		r.refused(fault.Unauthorized, errOf(r.Identity.Authenticate(r.ctx, token.Secret+"x")))
		r.same(lastUse(), time.Time{}.Unix())
		before := len(r.commits())
		use()
		r.same(use().Unix(), lastUse())
		r.same(len(r.commits()), before)
		r.pass(time.Hour)
		r.same(len(r.commits()), before+1)
		at := use()
		r.restart(time.Minute)
		r.same(lastUse(), at.Unix())
	})
}

func TestAPasswordLinkIsAuditedWithItsIssuer(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		ada := r.addAdmin("ada")
		r.saveKim(identity.UserRequest{Password: kimsPassword})
		issue := func() string {
			saved, err := r.Identity.SaveUser(r.ctx, ada, kimsAddress, identity.UserRequest{})
			r.check(err)
			return path.Base(saved.PasswordURL)
		}
		r.check(errOf(r.Identity.SetPassword(r.ctx, issue(), "chosen by anyone")))
		r.saveKim(identity.UserRequest{Password: kimsPassword})
		r.check(errOf(r.Identity.SignInLink(r.ctx, ada, kimsAddress)))
		r.same(r.auditTrail()[:4], []string{
			"ada@x.test user.sign_in_link_issued kim@example.com", "operator user.password_set kim@example.com",
			"a password link from ada@x.test user.password_set kim@example.com", "ada@x.test user.password_link_issued kim@example.com",
		})

		kept := issue()
		r.check(r.Identity.RemoveUser(r.ctx, operator, ada.Email))
		r.refused(fault.Expired, errOf(r.Identity.SetPassword(r.ctx, kept, "a way back in")))
	})
}
