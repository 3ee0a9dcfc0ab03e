package services_test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/files"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/effect"
	"github.com/fermata/fermata/workflow/fault"
)

const (
	filingSource = `{name: filing, inputs: {paper: {type: file}}, rules: [{do: [{log: {message: filed, attach: "{{ paper }}"}}]}]}`
	oneDay       = 24 * time.Hour
)

func (r *rig) uploadPaper(content string) values {
	r.t.Helper()
	paper, err := r.Runs.Upload(r.ctx, operator, "", "paper.txt", "", strings.NewReader(content))
	r.check(err)
	return values{"paper": paper}
}

func contentPath(dir, content string) string {
	return filepath.Join(dir, "files", fmt.Sprintf("%x", sha256.Sum256([]byte(content))))
}

// onDisk lists those of the contents that are stored.
func (r *rig) onDisk(contents ...string) (found []string) {
	for _, content := range contents {
		if _, err := os.Stat(contentPath(r.config.Dir, content)); err == nil || slices.Contains(r.objects(), content) {
			found = append(found, content)
		}
	}
	return found
}

func (r *rig) attachedPaper(run runs.Result) string {
	r.t.Helper()
	_, content, err := r.Runs.OpenRunFile(r.ctx, operator, run.RunID, "paper.txt")
	r.check(err)
	defer content.Close()
	text, err := io.ReadAll(content)
	r.check(err)
	return string(text)
}

func (r *rig) erase(run runs.Result) {
	r.t.Helper()
	r.check(r.Runs.EraseRun(r.ctx, operator, run.RunID))
}

func (r *rig) runsLeft() (ids []string) {
	page, err := r.Runs.List(r.ctx, operator, runs.RunFilter{})
	r.check(err)
	for _, run := range page.Runs {
		ids = append(ids, run.RunID)
	}
	return ids
}

func (r *rig) tidy(retention time.Duration) {
	ctx, cancel := context.WithCancel(r.ctx)
	var running sync.WaitGroup
	running.Go(func() { r.Upkeep.Tidy(ctx, retention) })
	r.t.Cleanup(func() { cancel(); running.Wait() })
}

func TestAnErasedRunIsGoneForGood(t *testing.T) {
	onBothLogs(t, func(t *testing.T, r *rig) {
		r.publish(askSource, `{name: keyed, key: "{{ id }}", inputs: {id: {}}, rules: [{do: [{stop: {}}]}]}`)
		first := runs.StartRequest{Ruleset: "ask", IdempotencyKey: "once"}
		paused, err := r.Runs.Start(r.ctx, operator, first)
		r.check(err)
		r.refused(fault.Conflict, r.Runs.EraseRun(r.ctx, operator, paused.RunID))
		r.answer(paused, values{"word": "confidential"})
		r.refused(fault.Forbidden, r.Runs.EraseRun(r.ctx, r.agent(access.Grant{AllRulesets: true, Tools: "*"}), paused.RunID))
		r.erase(paused)
		r.erase(r.start("keyed", values{"id": "confidential"}))
		for range 2 {
			r.refused(fault.NotFound, errOf(r.Runs.Run(r.ctx, operator, paused.RunID, 0)))
			r.refused(fault.NotFound, errOf(r.submit(linkHolder, paused, sayYes)))
			r.refused(fault.NotFound, r.Runs.EraseRun(r.ctx, operator, paused.RunID))
			r.refused(fault.Conflict, errOf(r.Runs.Start(r.ctx, operator, first)))
			r.refused(fault.Conflict, errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "keyed", Inputs: values{"id": "confidential"}})))
			r.same(r.runsLeft(), nil)
			r.restart(0)
		}
		for _, c := range r.commits() {
			if strings.HasPrefix(c.Stream, "run/") && !c.Tombstone {
				t.Errorf("version %d of %s is still in the log", c.Version, c.Stream)
			}
		}
	})
}

func TestARunWithUnfinishedBusinessIsKept(t *testing.T) {
	var delivered chan struct{}
	onBothLogs(t, func(_ *testing.T, r *rig) {
		delivered = make(chan struct{})
		r.publish(askSource, `{name: telling, rules: [{do: [{human: {title: Well, fields: {word: {}}, into: a, notify: [{post: {}}]}}]}]}`)
		shared := r.start("ask", values{"uses": 2})
		r.answer(shared, sayYes)
		r.refused(fault.Conflict, r.Runs.EraseRun(r.ctx, operator, shared.RunID))

		r.refuseAppends(func(c eventlog.Commit) error {
			if len(c.Events) > 0 && c.Events[0].Type == "run.linked" {
				return io.ErrShortWrite
			}
			return nil
		})
		linked := r.answer(shared, sayYes)
		r.refused(fault.Conflict, r.Runs.EraseRun(r.ctx, operator, shared.RunID))
		r.erase(linked)
		r.restart(0) // the first run now notes the linked one, and must not start it again
		r.erase(shared)
		r.same(r.runsLeft(), nil)

		telling := r.start("telling", nil)
		r.answer(telling, sayYes)
		r.refused(fault.Conflict, r.Runs.EraseRun(r.ctx, operator, telling.RunID))
		close(delivered)
		r.pass(0)
		r.erase(telling)
	}, func(c *services.Config) {
		post := effect.Action{Perform: func(context.Context, effect.Call) (any, error) { <-delivered; return nil, nil }}
		post.Name = "post"
		c.Actions = []effect.Action{post}
	})
}

func TestErasingRemovesTheFilesThatNothingElseRefersTo(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(filingSource)
		all := []string{"own", "shared", "saved", "uploaded again"}
		other := r.start("filing", r.uploadPaper("shared"))
		r.check(errOf(r.Files.SaveFile(r.ctx, operator, files.Storage, "a.txt", "", strings.NewReader("saved"))))
		var ended []runs.Result
		stale := r.uploadPaper("own")
		for _, content := range all {
			ended = append(ended, r.start("filing", r.uploadPaper(content)))
		}
		pending := r.uploadPaper("uploaded again")
		for _, run := range ended {
			r.erase(run)
		}
		r.same(r.onDisk(all...), all[1:])
		r.same(r.attachedPaper(r.start("filing", pending)), "uploaded again")
		r.refused(fault.InvalidValues, errOf(r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "filing", Inputs: stale})))
		r.erase(other)
		r.same(r.onDisk(all...), all[2:])
	})
}

func TestNoRunIsLeftWithoutItsFileByARivalsErasure(t *testing.T) {
	r := newRig(t, nil)
	r.publish(filingSource)
	var clients sync.WaitGroup
	for range 3 {
		clients.Go(func() {
			for range 40 {
				paper := values{"paper": values{"name": "paper.txt", "content": "the same"}}
				run, err := r.Runs.Start(r.ctx, operator, runs.StartRequest{Ruleset: "filing", Inputs: paper})
				if err == nil && len(r.onDisk("the same")) == 0 {
					t.Error("an acknowledged run has lost its file")
				}
				if err == nil {
					err = r.Runs.EraseRun(r.ctx, operator, run.RunID)
				}
				if err != nil && !fault.Is(err, fault.Unavailable) {
					t.Error(err)
				}
			}
		})
	}
	clients.Wait()
}

func TestRetentionCountsFromARunsEnd(t *testing.T) {
	t.Parallel()
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(askSource, filingSource)
		r.tidy(2 * oneDay)
		for range 200 { // more than one stretch of the view
			r.start("filing", values{"paper": values{"name": "paper.txt", "content": "early"}})
		}
		slow, open, shared := r.start("ask", values{"life": "9d"}), r.start("ask", values{"life": "9d"}), r.start("ask", values{"life": "9d", "uses": 2})
		r.answer(shared, sayYes)
		r.pass(2*oneDay - time.Hour)
		r.same(r.onDisk("early"), []string{"early"})
		r.answer(slow, sayYes)
		r.pass(2 * time.Hour)
		r.same(r.runsLeft(), []string{shared.RunID, open.RunID, slow.RunID})
		r.same(r.onDisk("early"), nil)
		r.pass(2 * oneDay)
		r.same(r.runsLeft(), []string{shared.RunID, open.RunID})
	})
}

func TestContentsThatNothingUsesAreCollected(t *testing.T) {
	onBothLogs(t, func(_ *testing.T, r *rig) {
		r.publish(filingSource)
		r.tidy(0)
		all := []string{"used", "current", "unused", "replaced"}
		run := r.start("filing", r.uploadPaper("used"))
		r.uploadPaper("unused")
		for _, content := range []string{"replaced", "current"} {
			r.check(errOf(r.Files.SaveFile(r.ctx, operator, files.Storage, "a.txt", "", strings.NewReader(content))))
		}
		r.pass(oneDay - time.Hour)
		r.same(r.onDisk(all...), all[:3])
		r.pass(8 * time.Hour)
		r.same(r.onDisk(all...), all[:2])
		r.same(r.attachedPaper(run), "used")
	})
}
