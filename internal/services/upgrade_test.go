package services_test

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/base/archive"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/projects"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/upkeep"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

// A busyFolder is a data folder of format 1 in the middle of its work, opened where it lies.
// Its members are what its users held when it was written.
type busyFolder struct {
	*rig
	// RunIDs and Links are by the run's part in the test, and Versions by rule set.
	RunIDs                                   map[string]string `json:"Runs"`
	Links, Versions                          map[string]string
	Token, Session, Refresh, Proposal, Issue string
}

func inBusyFolder(t *testing.T, name string, test func(*testing.T, busyFolder)) {
	t.Run(name, func(t *testing.T) {
		synctest.Test(t, func(t *testing.T) {
			time.Sleep(time.Hour)
			f, dir := busyFolder{rig: &rig{t: t, ctx: t.Context()}}, t.TempDir()
			text, err := os.ReadFile("testdata/formats/1-busy.json")
			f.check(cmp.Or(err, json.Unmarshal(text, &f)))
			packed, err := os.Open("testdata/formats/1-busy.tar.gz")
			f.check(err)
			defer packed.Close()
			f.check(errOf(archive.Read(f.ctx, packed, func(int64, int64) {}, func(name string, content io.Reader) error {
				data, err := io.ReadAll(content)
				return cmp.Or(err, os.WriteFile(filepath.Join(dir, name), data, 0o600))
			})))
			charge := effect.New("charge", "Gives its key as the receipt.", forms.Fields{{Name: "amount", Type: forms.Number}},
				func(_ context.Context, call effect.Call, _ struct{}) (string, error) { return call.IdempotencyKey, nil })
			f.All, err = services.Open(f.ctx, services.Config{Dir: dir, Actions: []effect.Action{charge}})
			f.check(err)
			test(t, f)
			f.check(f.Close())
			verified, err := upkeep.Verify(f.ctx, dir, nil)
			f.check(err)
			f.same(len(verified.Damage), 0)
		})
	})
}

func (f busyFolder) run(part string) runs.Result { return runs.Result{RunID: f.RunIDs[part]} }

func (f busyFolder) answerAs(p access.Principal, part string, v values) (runs.Result, error) {
	return f.Runs.Submit(f.ctx, p, f.Links[part], runs.Submission{Values: v})
}

func TestABusyFolderOfTheFirstFormatGoesOn(t *testing.T) {
	kim := access.User("kim@example.com", "legal")
	inBusyFolder(t, "every version is in service, with its digest", func(_ *testing.T, f busyFolder) {
		serving := map[string]string{}
		for _, rs := range f.Catalog.Callable(operator) {
			if f.Versions[rs.Name] != "" {
				serving[rs.Name] = rs.Version
			}
		}
		f.same(serving, f.Versions)
	})
	inBusyFolder(t, "a link that a token was given", func(_ *testing.T, f busyFolder) {
		agent, err := f.Identity.Authenticate(f.ctx, f.Token)
		f.check(err)
		f.check(errOf(f.answerAs(linkHolder, "refund", values{"grant": true})))
		result, err := f.Runs.Run(f.ctx, agent, f.RunIDs["refund"], 0)
		f.check(err)
		f.same(result.Outputs, values{"granted": true})
	})
	inBusyFolder(t, "a half-met quorum and a session", func(_ *testing.T, f busyFolder) {
		f.refused(fault.AlreadyAnswered, errOf(f.answerAs(kim, "board", values{"sign": true})))
		lee, err := f.Identity.AuthenticateSession(f.ctx, f.Session)
		f.check(err)
		f.check(errOf(f.answerAs(lee, "board", values{"sign": true})))
		f.same(f.expect(f.run("board"), runs.Completed).Outputs["by"], []string{"kim@example.com", "lee@example.com"})
	})
	inBusyFolder(t, "a many-use link", func(_ *testing.T, f busyFolder) {
		for _, word := range []string{"second", "third"} {
			linked, err := f.answerAs(operator, "shared", values{"word": word})
			f.check(err)
			f.same(linked.Outputs["said"], word)
		}
		f.refused(fault.UsedUp, errOf(f.answerAs(operator, "shared", sayYes)))
	})
	inBusyFolder(t, "a wait in a loop with continue", func(_ *testing.T, f busyFolder) {
		f.pass(2 * time.Hour)
		f.same(f.expect(f.run("looping"), runs.Completed).Outputs["seen"], []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11})
	})
	inBusyFolder(t, "a failed run keeps its key", func(_ *testing.T, f busyFolder) {
		retried, err := f.Runs.Retry(f.ctx, operator, f.RunIDs["pay"])
		f.check(err)
		f.same(retried.Outputs["receipt"], f.RunIDs["pay"]+"-1")
	})
	inBusyFolder(t, "a callee's secret output stays masked", func(_ *testing.T, f busyFolder) {
		done, err := f.answerAs(operator, "guarded", nil)
		f.check(err)
		f.same(done.Outputs["got"], values{"pin": forms.Masked, "owner": "Kim"})
	})
	inBusyFolder(t, "an accepted risk stands", func(_ *testing.T, f busyFolder) {
		f.same(f.start("risky", values{"amount": 500}).Decision, "allow")
	})
	inBusyFolder(t, "users and an authorization", func(_ *testing.T, f busyFolder) {
		f.check(errOf(f.Identity.SignIn(f.ctx, "root@example.com", fixturePassword)))
		credentials, err := f.Identity.Exchange(f.ctx, identity.ExchangeRequest{ClientID: "editor", RefreshToken: f.Refresh})
		f.check(err)
		client, err := f.Identity.Authenticate(f.ctx, credentials.AccessToken)
		f.check(err)
		f.same(f.startAs(client, "refund", values{"amount": 1}).Status, runs.Paused)
	})
	inBusyFolder(t, "a proposal", func(_ *testing.T, f busyFolder) {
		f.same(f.proposal(operator, f.Proposal).Replay.Replayed > 0, true)
		f.check(errOf(f.Review.AcceptProposal(f.ctx, operator, f.Proposal)))
		f.same(f.start("refund", values{"amount": 1}).Form.Title, "Pay back 1?")
	})
	inBusyFolder(t, "a project", func(_ *testing.T, f busyFolder) {
		s := shop{f.rig, f.agent(coder)}
		s.report("billing.py", weakSource)
		s.has(1, 0, 0)
		resolved, err := s.Projects.ResolveIssue(f.ctx, s.coder, "shop", projects.Claim{Fingerprint: f.Issue, File: scan.File{Content: []byte(soundSource)}})
		f.check(err)
		f.same(resolved.Status, projects.IssueResolved)
	})
}
