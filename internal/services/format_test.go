package services_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/internal/base/archive"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

var writeFixture = flag.String("write-fixture", "", "write a data folder of this build to testdata/formats/`NAME`.*; a stored one is never replaced")

// A fixture is what the holders of a stored data folder knew when it was written.
// It is written and read on the clock of testing/synctest, so today's date plays no part.
type fixture struct {
	// Runs and Links are by the run's part in the test.
	Runs, Links    map[string]string
	Token, Revoked string
}

const fixtureUser, fixturePassword = "approver@example.com", "the fixture's password"

var fixtureSources = []string{`
name: inner
inputs: {amount: {type: number}}
outputs: {paid: {type: number}}
rules: [{do: [{human: {title: "Pay {{ amount }}?", fields: {part: {type: number}}, into: a, allow_agents: true}}, {set: {paid: "{{ amount * a.part }}"}}]}]
`, `
name: nested
inputs: {amount: {type: number}, paper: {type: file}}
outputs: {paid: {type: number}}
rules:
  - do:
      - log: {message: filed, attach: "{{ paper }}"}
      - rule: {ruleset: inner, with: {amount: "{{ amount }}"}, into: inner}
      - set: {paid: "{{ inner.paid }}"}
`, `
name: shared
outputs: {said: {}}
rules: [{do: [{human: {title: Well, max_uses: 3, fields: {word: {}}, into: a}}, {set: {said: "{{ a.word }}"}}]}]
`, `
name: assigned
key: only
rules: [{do: [{human: {title: Well, assignees: ["role:finance"], fields: {word: {}}, into: a}}]}]
`, `
name: waiting
outputs: {rates: {}}
rules: [{do: [{wait: {for: 12h}}, {load: {path: rates.txt, into: rates}}]}]
`}

func TestStoredFormatsOpenAndResume(t *testing.T) {
	if *writeFixture != "" {
		synctest.Test(t, func(t *testing.T) { storeFixture(newRig(t, nil), filepath.Join("testdata", "formats", *writeFixture)) })
	}
	for _, name := range []string{"1"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { resumeFixture(t, filepath.Join("testdata", "formats", name)) })
		})
	}
}

func resumeFixture(t *testing.T, base string) {
	time.Sleep(time.Hour)
	r, dir := &rig{t: t, ctx: t.Context()}, t.TempDir()
	var f fixture
	text, err := os.ReadFile(base + ".json")
	r.check(cmp.Or(err, json.Unmarshal(text, &f)))
	stored, err := os.Open(base + ".tar.gz")
	r.check(err)
	defer stored.Close()
	// This also fails if the index has changed and viewLayout has not.
	restored, err := upkeep.Restore(r.ctx, dir, stored, upkeep.RestoreOptions{})
	r.check(err)
	r.same(len(restored.Links), 3)
	r.same(len(restored.Tokens), 1)
	r.same(len(restored.DamagedFiles), 0)
	r.All, err = services.Open(r.ctx, services.Config{Dir: dir})
	r.check(err)
	defer r.Close()
	r.refused(fault.Held, errOf(r.Identity.Authenticate(r.ctx, f.Token)))
	r.same(r.releaseAll(), upkeep.Released{Users: 1, Tokens: 1, Runs: 3})
	run := func(part string) runs.Result { return runs.Result{RunID: f.Runs[part]} }
	answer := func(p access.Principal, part string, v values) (runs.Result, error) {
		return r.Runs.Submit(r.ctx, p, f.Links[part], runs.Submission{Values: v})
	}

	r.refused(fault.Unauthorized, errOf(r.Identity.Authenticate(r.ctx, f.Revoked)))
	agent, err := r.Identity.Authenticate(r.ctx, f.Token)
	r.check(err)
	r.refused(fault.KeyReused, errOf(r.Runs.Start(r.ctx, agent, runs.StartRequest{Ruleset: "nested", IdempotencyKey: "once"})))
	r.check(errOf(answer(agent, "nested", values{"part": 0.5})))
	r.same(r.expect(run("nested"), runs.Completed).Outputs, values{"paid": 450.05})
	r.same(r.attachedPaper(run("nested")), "a receipt")

	last, err := answer(operator, "shared", values{"word": "third"})
	r.check(err)
	r.same(last.Outputs["said"], "third")
	r.same(r.expect(run("linked"), runs.Completed).Outputs["said"], "second")
	r.refused(fault.UsedUp, errOf(answer(operator, "shared", sayYes)))

	r.same(r.start("assigned", nil).RunID, f.Runs["assigned"])
	r.refused(fault.SignInRequired, errOf(answer(linkHolder, "assigned", sayYes)))
	session, err := r.Identity.SignIn(r.ctx, fixtureUser, fixturePassword)
	r.check(err)
	person, err := r.Identity.AuthenticateSession(r.ctx, session.Secret)
	r.check(err)
	r.check(errOf(answer(person, "assigned", sayYes)))
	r.expect(run("assigned"), runs.Completed)

	r.expect(run("waiting"), runs.Waiting)
	r.pass(12 * time.Hour)
	r.same(r.expect(run("waiting"), runs.Completed).Outputs["rates"], "1.25")
	r.refused(fault.NotFound, errOf(r.Runs.Run(r.ctx, operator, f.Runs["erased"], 0)))
}

func storeFixture(r *rig, base string) {
	r.publish(fixtureSources...)
	r.check(errOf(r.Identity.SaveUser(r.ctx, operator, fixtureUser, identity.UserRequest{Roles: []string{"finance"}, Password: fixturePassword})))
	r.check(errOf(r.Files.SaveFile(r.ctx, operator, files.Storage, "rates.txt", "", strings.NewReader("1.25"))))
	request := identity.TokenRequest{Name: "agent", Grant: access.Grant{Rulesets: []string{"nested"}}, Expires: "30d"}
	token, err1 := r.Identity.CreateToken(r.ctx, operator, request)
	revoked, err2 := r.Identity.CreateToken(r.ctx, operator, request)
	agent, err3 := r.Identity.Authenticate(r.ctx, token.Secret)
	r.check(cmp.Or(err1, err2, err3, errOf(r.Identity.RevokeToken(r.ctx, operator, revoked.ID))))

	inputs := r.uploadPaper("a receipt")
	inputs["amount"] = 900.1
	nested, err := r.Runs.Start(r.ctx, agent, runs.StartRequest{Ruleset: "nested", Inputs: inputs, IdempotencyKey: "once"})
	r.check(err)
	runs := map[string]runs.Result{"nested": nested}
	for _, name := range []string{"shared", "assigned", "waiting"} {
		runs[name] = r.start(name, nil)
	}
	r.answer(runs["shared"], values{"word": "first"})
	runs["linked"] = r.answer(runs["shared"], values{"word": "second"})
	runs["erased"] = r.answer(r.start("inner", values{"amount": 1}), values{"part": 1})
	r.erase(runs["erased"])
	r.publish(strings.Replace(fixtureSources[0], "amount * a.part", "0", 1)) // the paused run keeps the version before
	r.pass(0)
	r.check(r.Close())
	r.check(errOf(upkeep.Compact(r.ctx, r.config.Dir, nil)))

	f := fixture{map[string]string{}, map[string]string{}, token.Secret, revoked.Secret}
	for part, run := range runs {
		if f.Runs[part] = run.RunID; run.Form != nil {
			f.Links[part] = run.Form.URL
		}
	}
	var entries []archive.Entry // the files as they lie: unlike a backup, the log has its views
	contents, _ := filepath.Glob(filepath.Join(r.config.Dir, "files", "[0-9a-f]*"))
	for _, path := range append(contents, filepath.Join(r.config.Dir, "key"), filepath.Join(r.config.Dir, "fermata.db")) {
		entries = append(entries, archive.Entry{Name: filepath.ToSlash(path[len(r.config.Dir)+1:]), Path: path})
	}
	create := func(extension string) io.Writer {
		file, err := os.OpenFile(base+extension, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		r.check(err)
		r.t.Cleanup(func() { r.check(file.Close()) })
		return file
	}
	r.check(cmp.Or(archive.Write(create(".tar.gz"), entries, 0), json.NewEncoder(create(".json")).Encode(f)))
}
