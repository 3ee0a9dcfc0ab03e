package catalog

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/core/run"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// A version's stream holds each text that it was published with. They differ only in comments and layout.
func sourceStream(version string) string { return "source/" + version }

// source returns a version's latest files, its own text first, and how often they were stored.
func (svc *Service) source(ctx context.Context, version string) (files []ruleset.File, stored uint64, err error) {
	files = []ruleset.File{{Path: "stored.yaml"}}
	err = svc.Journal.Replay(ctx, sourceStream(version), 0, func(c eventlog.Commit) (bool, error) {
		files, stored = files[:1], c.Version
		files[0].Content = c.Events[0].Data
		for _, sheet := range c.Events[1:] {
			path, content, _ := bytes.Cut(sheet.Data, []byte{0})
			files = append(files, ruleset.File{Path: string(path), Content: content})
		}
		return true, nil
	})
	return files, stored, err
}

func sameText(a, b []ruleset.File) bool {
	return slices.EqualFunc(a, b, func(a, b ruleset.File) bool { return bytes.Equal(a.Content, b.Content) })
}

// StoreSource keeps a version's text, so that runs can be pinned to it.
func (svc *Service) StoreSource(ctx context.Context, rs *ruleset.RuleSet) error {
	events := []eventlog.Event{{Type: "source.stored", Data: rs.Source}}
	for _, sheet := range rs.Sheets {
		events = append(events, eventlog.Event{Type: "sheet.stored", Data: slices.Concat([]byte(sheet.Path), []byte{0}, sheet.Content)})
	}
	return journal.Retry(func() error {
		files, stored, err := svc.source(ctx, rs.Version)
		if err != nil || sameText(files, rs.Files()) {
			return err
		}
		return svc.Journal.Append(
			ctx,
			eventlog.Commit{Stream: sourceStream(rs.Version), Version: stored + 1, Time: journal.Now(), Events: events},
		)
	})
}

// compiledSets keeps the versions that were compiled last.
type compiledSets struct {
	mu        sync.Mutex
	byVersion map[string]*ruleset.RuleSet
	// broken holds the error of each version that does not compile, which its stuck runs ask for again and again.
	broken sync.Map
}

func (c *compiledSets) get(version string) *ruleset.RuleSet {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.byVersion[version]
}

func (c *compiledSets) put(rs *ruleset.RuleSet) {
	const kept = 1024
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byVersion == nil || len(c.byVersion) >= kept {
		c.byVersion = map[string]*ruleset.RuleSet{}
	}
	c.byVersion[rs.Version] = rs
}

// Version returns a stored rule set, whether or not it is still published.
func (svc *Service) Version(ctx context.Context, version string) (*ruleset.RuleSet, error) {
	if rs := svc.compiled.get(version); rs != nil {
		return rs, nil
	}
	if err, known := svc.compiled.broken.Load(version); known {
		return nil, err.(error)
	}
	rs, err := svc.compile(ctx, version)
	if problems, broken := errors.AsType[ruleset.Problems](err); broken { // they quote the source, and are no fault of the caller
		err = fault.New(fault.Internal, "this run's rule set no longer compiles on this server").WithCause(problems)
		svc.compiled.broken.Store(version, err)
	}
	return rs, err
}

// compile fails with [ruleset.Problems] in its chain if the text needs an action that the engine no longer has.
func (svc *Service) compile(ctx context.Context, version string) (*ruleset.RuleSet, error) {
	files, _, err := svc.source(ctx, version)
	if err != nil {
		return nil, err
	}
	rs, problems := ruleset.ParseStored(ruleset.Bundle(files)[0], svc.specs)
	if rs == nil {
		return nil, fmt.Errorf("a stored rule set no longer compiles: %w", problems)
	}
	rs.File = rs.Name + ".yaml"
	svc.compiled.put(rs)
	return rs, nil
}

// Pinned returns the rule sets of a run, by name.
func (svc *Service) Pinned(ctx context.Context, origin run.Origin) (sets map[string]*ruleset.RuleSet, err error) {
	sets = make(map[string]*ruleset.RuleSet, 1+len(origin.Versions))
	for name, version := range origin.Versions {
		if sets[name], err = svc.Version(ctx, version); err != nil {
			return nil, err
		}
	}
	if sets[origin.Ruleset], err = svc.Version(ctx, origin.Version); err != nil {
		return nil, err
	}
	return sets, nil
}
