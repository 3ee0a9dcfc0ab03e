package services_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/datadir"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/internal/testkit/logtest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

type values = map[string]any

var operator, linkHolder = access.Operator(), access.LinkHolder()

// A rig is an engine under test. Its lower-case methods fail the test on an error.
type rig struct {
	*services.All
	t   *testing.T
	ctx context.Context
	// config may be changed before a restart.
	config services.Config
	log    *tappedLog
	// hostile and site are nil on bbolt.
	hostile *logtest.Hostile
	site    *site
}

// onBothLogs runs a test on bbolt and on the hostile log, each on the fake clock of testing/synctest.
// With -cluster it runs it on a JetStream cluster instead.
func onBothLogs(t *testing.T, test func(*testing.T, *rig), configure ...func(*services.Config)) {
	t.Helper()
	if *clusterURL != "" {
		site := newSite(t)
		synctest.Test(t, func(t *testing.T) { test(t, site.newRig(t, configure...)) })
		return
	}
	for _, name := range []string{"bbolt", "hostile"} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var hostile *logtest.Hostile
				if name == "hostile" {
					hostile = logtest.NewHostile(uint64(crc32.ChecksumIEEE([]byte(t.Name()))), datadir.Index)
				}
				test(t, newRig(t, hostile, configure...))
			})
		})
	}
}

// newRig opens an engine on a hostile log or, given none, on bbolt. It also works on the real clock.
func newRig(t *testing.T, hostile *logtest.Hostile, configure ...func(*services.Config)) *rig {
	t.Helper()
	return (&rig{hostile: hostile}).begin(t, configure)
}

func (r *rig) begin(t *testing.T, configure []func(*services.Config)) *rig {
	t.Helper()
	r.t, r.ctx = t, t.Context()
	r.config = services.Config{Dir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(t.Output(), nil))}
	for _, change := range configure {
		change(&r.config)
	}
	r.open()
	t.Cleanup(func() { r.check(r.Close()) })
	return r
}

func (r *rig) open() {
	r.t.Helper()
	var err error
	r.log = new(tappedLog)
	config, path := r.config.WithLog(r.log), filepath.Join(r.config.Dir, "fermata.db")
	switch {
	case r.hostile != nil:
		r.log.Log = r.hostile.Reopen()
	case r.site != nil:
		var n *node
		n, err = r.site.join(path)
		r.log.Log, config = n, r.config.WithCluster(r.log, n)
	default:
		r.log.Log, err = eventlog.Open(path, datadir.Index)
	}
	r.check(err)
	r.All, err = services.Open(r.ctx, config)
	r.check(err)
}

// restart closes the engine, and opens another after some time, which then does the work that is due.
func (r *rig) restart(downtime time.Duration) {
	r.t.Helper()
	r.check(r.Close())
	time.Sleep(downtime)
	r.open()
	synctest.Wait()
}

// pass moves the fake clock on, and lets the engine do the work that is due.
func (*rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// A tappedLog lets a test come between the engine and its log.
type tappedLog struct {
	eventlog.Log
	refuse atomic.Pointer[func(eventlog.Commit) error]
}

func (l *tappedLog) Append(ctx context.Context, c eventlog.Commit) error {
	if refuse := l.refuse.Load(); refuse != nil {
		if err := (*refuse)(c); err != nil {
			return err
		}
	}
	return l.Log.Append(ctx, c)
}

// refuseAppends fails the appends for which refuse gives an error, until the next restart.
func (r *rig) refuseAppends(refuse func(eventlog.Commit) error) { r.log.refuse.Store(&refuse) }

// commits returns the whole log.
func (r *rig) commits() []eventlog.Commit { return r.commitsAfter(0) }

func (r *rig) commitsAfter(after eventlog.Position) (all []eventlog.Commit) {
	r.t.Helper()
	end, err := r.log.Sync(r.ctx)
	r.check(err)
	for ; after < end; after = all[len(all)-1].Position {
		page, err := r.log.Follow(r.ctx, after, 1000)
		r.check(err)
		all = append(all, page...)
	}
	return all
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// refused wants a refusal with the code.
func (r *rig) refused(code fault.Code, err error) fault.Error {
	r.t.Helper()
	if !fault.Is(err, code) {
		r.t.Fatalf("got the error %#v, want %s", err, code)
	}
	return *fault.From(err)
}

// errOf drops the result of a call.
func errOf[T any](_ T, err error) error { return err }

// same compares two values by their JSON, so that 3 equals json.Number("3").
// Give it one thing at a time: the line then names that, and the report names the fields within it.
func (r *rig) same(got, want any) {
	r.t.Helper()
	r.sameFor("the value", got, want)
}

// sameFor is same for a line that many cases pass through.
func (r *rig) sameFor(what string, got, want any) {
	r.t.Helper()
	gotText, wantText := r.json(got), r.json(want)
	if gotText == wantText {
		return
	}
	if diff := cmp.Diff(r.decoded(wantText), r.decoded(gotText)); diff != "" {
		r.t.Fatalf("%s differs (-want +got):\n%.4000s", what, diff)
	}
	r.t.Fatalf("%s has its fields in another order:\ngot  %.2000s\nwant %.2000s", what, gotText, wantText)
}

func (r *rig) decoded(text string) (value any) {
	r.t.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	r.check(decoder.Decode(&value))
	return value
}

func (r *rig) json(value any) string {
	r.t.Helper()
	text, err := json.Marshal(value)
	r.check(err)
	return string(text)
}

func sourceFiles(sources ...string) (files []ruleset.File) {
	for i, source := range sources {
		files = append(files, ruleset.File{Path: fmt.Sprintf("%d.yaml", i), Content: []byte(source)})
	}
	return files
}

func (r *rig) publish(sources ...string) {
	r.t.Helper()
	r.check(errOf(r.Catalog.Publish(r.ctx, operator, sourceFiles(sources...)...)))
}

// agent returns the principal of a new token.
func (r *rig) agent(grant access.Grant) access.Principal {
	r.t.Helper()
	token, err := r.Identity.CreateToken(r.ctx, operator, identity.TokenRequest{Name: "agent", Grant: grant})
	r.check(err)
	p, err := r.Identity.Authenticate(r.ctx, token.Secret)
	r.check(err)
	return p
}

// start starts a run as the operator.
func (r *rig) start(name string, inputs values) runs.Result {
	r.t.Helper()
	return r.startAs(operator, name, inputs)
}

func (r *rig) startAs(p access.Principal, name string, inputs values) runs.Result {
	r.t.Helper()
	result, err := r.Runs.Start(r.ctx, p, runs.StartRequest{Ruleset: name, Inputs: inputs})
	r.check(err)
	return result
}

// answer submits, as the operator, the form that a run is paused at.
func (r *rig) answer(paused runs.Result, answer values) runs.Result {
	r.t.Helper()
	result, err := r.submit(operator, paused, answer)
	r.check(err)
	return result
}

func (r *rig) submit(p access.Principal, paused runs.Result, answer values) (runs.Result, error) {
	r.t.Helper()
	if paused.Form == nil {
		r.t.Fatalf("the run has no form: %s", r.json(paused))
	}
	return r.Runs.Submit(r.ctx, p, paused.Form.URL, runs.Submission{Values: answer})
}

// expect reads a run again, wants it to have the status, and returns it.
func (r *rig) expect(run runs.Result, status runs.Status) runs.Result {
	r.t.Helper()
	result, err := r.Runs.Run(r.ctx, operator, run.RunID, 0)
	r.check(err)
	if result.Status != status {
		r.t.Fatalf("the run is not %s: %s", status, r.json(result))
	}
	return result
}

// events returns all of a run's events, as p sees them.
func (r *rig) events(p access.Principal, run runs.Result) (all []runs.Event) {
	r.t.Helper()
	for page := (journal.Page{}); ; {
		got, err := r.Runs.Events(r.ctx, p, run.RunID, page)
		r.check(err)
		if all, page.Cursor = append(all, got.Events...), got.NextCursor; page.Cursor == "" {
			return all
		}
	}
}

// history joins the types of a run's events with spaces, leaving out the per-rule trace and a cluster's claims.
func (r *rig) history(run runs.Result) string {
	r.t.Helper()
	var types []string
	for _, event := range r.events(operator, run) {
		if !strings.HasPrefix(event.Type, "rule.") && event.Type != "effect.claimed" {
			types = append(types, event.Type)
		}
	}
	return strings.Join(types, " ")
}
