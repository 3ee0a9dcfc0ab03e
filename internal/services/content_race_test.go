package services_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/fault"
)

func inlinePaper(content string) values {
	return values{"paper": values{"name": "paper.txt", "content": content}}
}

// justBefore calls f once, just before the node appends a commit that matches.
func (r *rig) justBefore(matches func(eventlog.Commit) bool, f func()) {
	r.refuseAppends(func(c eventlog.Commit) error {
		if matches(c) {
			r.log.refuse.Store(nil)
			f()
		}
		return nil
	})
}

func ofStream(prefix string) func(eventlog.Commit) bool {
	return func(c eventlog.Commit) bool { return strings.HasPrefix(c.Stream, prefix) }
}

func ofType(eventType string) func(eventlog.Commit) bool {
	return func(c eventlog.Commit) bool { return len(c.Events) > 0 && c.Events[0].Type == eventType }
}

func TestAnotherNodesErasureSparesAContentThatACommitIsAboutToBring(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, _ *remote) {
		a.publish(filingSource, `{name: loading, rules: [{do: [{load: {path: b.txt, as: file, into: paper}}, {save: {path: c.txt, content: "{{ paper }}"}}]}]}`)
		useAndErase := func(content string) func() { return func() { b.erase(b.start("filing", inlinePaper(content))) } }

		a.justBefore(ofStream("run/"), useAndErase("for a run"))
		a.same(a.attachedPaper(a.start("filing", inlinePaper("for a run"))), "for a run")

		a.justBefore(ofStream("storage/"), useAndErase("for storage"))
		a.check(a.saveFile(operator, files.Storage, "a.txt", "for storage"))

		a.check(a.saveFile(operator, files.Storage, "b.txt", "loaded"))
		a.justBefore(ofType("effect.completed"), func() {
			b.check(b.Files.DeleteFile(b.ctx, operator, files.Storage, "b.txt"))
			useAndErase("loaded")()
		})
		a.same(a.start("loading", nil).Status, runs.Completed)
		all := []string{"for a run", "for storage", "loaded"}
		a.same(a.onDisk(all...), all)
	})
}

func TestACommitIsRefusedOnceAnotherNodeHasRemovedItsContent(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, _ *remote) {
		a.publish(filingSource, `{name: plain, inputs: {paper: {type: object}}}`)
		a.justBefore(ofType("content.used"), func() { b.erase(b.start("filing", inlinePaper("gone"))) })
		upload := a.uploadPaper("gone")
		a.refused(fault.Unavailable, errOf(a.Runs.Start(a.ctx, operator, runs.StartRequest{Ruleset: "filing", Inputs: upload})))
		a.same(a.runsLeft(), nil)
		a.same(a.onDisk("gone"), nil)
		a.same(a.start("plain", upload).Status, runs.Completed) // where it is no file
	})
}

func TestErasedContentDoesNotSurviveInAnUploadThatWasCutOff(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, _ *remote) {
		a.publish(filingSource)
		dieAfterSending := func(content string) {
			a.refuseAppends(func(c eventlog.Commit) error {
				if ofType("content.begun")(c) {
					return nil
				}
				return errDiskFull
			})
			a.refused(fault.Unavailable, errOf(a.Runs.Upload(a.ctx, operator, "", "paper.txt", "", strings.NewReader(content))))
		}
		dieAfterSending("erased")
		b.erase(b.start("filing", inlinePaper("erased")))
		b.same(b.objects(), nil)

		b.start("filing", inlinePaper("kept"))
		dieAfterSending("kept")
		dieAfterSending("never used")
		b.same(len(b.objects()), 3)
		b.tidy(0)
		b.pass(2 * oneDay)
		b.same(b.objects(), []string{"kept"})
	})
}

func TestTwoNodesThatStoreOneContentLeaveOneObject(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, _ *remote) {
		a.publish(filingSource)
		a.justBefore(ofType("content.stored"), func() { b.uploadPaper("twice") })
		a.uploadPaper("twice")
		a.same(a.objects(), []string{"twice"})

		a.justBefore(ofType("content.stored"), func() { b.erase(b.start("filing", inlinePaper("twice"))) })
		run := a.start("filing", inlinePaper("twice"))
		a.same(a.attachedPaper(run), "twice")
		a.same(a.objects(), []string{"twice"})
	})
}

func TestSweepsGoOnPastADamagedCommitAndKeepWhatItMayReferTo(t *testing.T) {
	r := newRig(t, nil)
	r.publish(filingSource)
	r.start("filing", values{"paper": values{"name": "QJXZVKWB", "content": "its own"}})
	r.check(r.Close())
	path := filepath.Join(r.config.Dir, "fermata.db")
	stored, err := os.ReadFile(path)
	r.check(err)
	r.check(os.WriteFile(path, bytes.ReplaceAll(stored, []byte("QJXZVKWB"), []byte("QJXZVKWC")), 0o600))
	r.open()
	r.erase(r.start("filing", inlinePaper("its own")))

	later := r.start("filing", inlinePaper("later"))
	r.check(r.Close())
	r.open()
	r.erase(later)
	r.erase(r.start("filing", inlinePaper("its own")))
	r.same(r.onDisk("its own", "later"), []string{"its own"})
}

func TestALoadIsDoneAgainIfItsFileWentBeforeTheRunHadIt(t *testing.T) {
	onTwoNodes(t, func(a, b *rig, _ *remote) {
		a.publish(filingSource, `{name: loading, rules: [{do: [{load: {path: paper.txt, as: file, into: paper}}, {log: {message: had, attach: "{{ paper }}"}}]}]}`)
		a.check(a.saveFile(operator, files.Storage, "paper.txt", "old"))
		a.justBefore(ofType("content.used"), func() {
			b.check(b.saveFile(operator, files.Storage, "paper.txt", "new"))
			b.erase(b.start("filing", inlinePaper("old")))
		})
		run := a.start("loading", nil)
		a.pass(time.Minute)
		a.same(a.attachedPaper(a.expect(run, runs.Completed)), "new")
	})
}

func TestFilesThatABackupKeptFromErasureGoSoonAfterIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		e, err := services.Open(t.Context(), services.Config{Dir: dir}) // a rig's engine makes no backup
		r := &rig{All: e, t: t, ctx: t.Context()}
		r.check(err)
		t.Cleanup(func() { r.check(r.Close()) })
		r.publish(filingSource)
		r.tidy(0)
		r.pass(time.Hour)
		run := r.start("filing", inlinePaper("held"))
		backup, err := r.Upkeep.Backup(r.ctx, operator)
		r.check(err)
		r.erase(run)
		r.check(backup.Close())
		r.pass(10 * time.Minute)
		r.same(os.IsNotExist(errOf(os.Stat(contentPath(dir, "held")))), true)
	})
}
