package workflow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fermata/fermata/eventlog"
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// One stream holds every change to the published rule sets, so that several change at once or not at all.
const catalogStream = "catalog"

// The types of the catalog's events.
const (
	published = "ruleset.published"
	enabled   = "ruleset.enabled"
	disabled  = "ruleset.disabled"
	deleted   = "ruleset.deleted"
	// conflicted records a file of the rules folder that was not published, since it would undo a change.
	conflicted = "ruleset.conflicted"
)

// A catalogEvent changes one rule set.
type catalogEvent struct {
	kind    string
	Name    string       `json:"name,omitempty"`
	Version string       `json:"version,omitempty"`
	By      access.Actor `json:"by"`
	// File is set if the event comes from that file of the rules folder.
	File string `json:"file,omitempty"`
	// Proposal is set, in place of Name, by the decision on one.
	Proposal string `json:"proposal,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// A catalog is the published rule sets at one moment. It never changes.
type catalog struct {
	version uint64
	entries map[string]*entry
	// decisions are by proposal.
	decisions map[string]decision
}

// An entry outlives the deletion of its rule set, whose history it keeps.
type entry struct {
	// history ends with the current version.
	history           []RulesetVersion
	deleted, disabled bool
	// file and fileVersion tell what last came from the rules folder.
	file, fileVersion string
	// conflict is the latest such event, until its version, or another from the folder, is published.
	conflict catalogEvent
	// orphaned means that it was disabled because its file went away.
	orphaned bool
	// revision and changedAt are the catalog's version and the time at its latest event.
	revision  uint64
	changedAt time.Time
	// enabledAt is when it last came into service.
	enabledAt time.Time

	// set is nil if the rule set was deleted or no longer compiles.
	set *ruleset.RuleSet
	// closure holds it and all that it can call, and callees the versions of the others.
	closure map[string]*ruleset.RuleSet
	callees map[string]string
}

func (en *entry) version() string { return en.history[len(en.history)-1].Version }

func (en *entry) apply(kind string, event catalogEvent, commit eventlog.Commit) error {
	if kind == conflicted {
		en.conflict = event
		return nil
	}
	at := commit.Time
	if en.revision, en.changedAt = commit.Version, at; len(en.history) == 0 || en.disabled || en.deleted {
		en.enabledAt = at
	}
	switch kind {
	case published:
		if len(en.history) == 0 || en.version() != event.Version {
			en.history = append(slices.Clip(en.history), RulesetVersion{event.Version, at, event.By})
		}
		if event.File != "" || event.Version == en.conflict.Version {
			en.file, en.fileVersion, en.conflict = cmp.Or(event.File, en.conflict.File), event.Version, catalogEvent{}
		}
		en.disabled = en.disabled && !en.orphaned && !en.deleted
		en.set, en.deleted, en.orphaned = nil, false, false
	case enabled, disabled:
		if event.File != "" && kind == disabled {
			en.file, en.orphaned = "", !en.disabled
		} else {
			en.file, en.orphaned = cmp.Or(event.File, en.file), false
		}
		en.disabled = kind == disabled
	case deleted:
		en.set, en.deleted = nil, true
	default:
		return fmt.Errorf("the event type %q is unknown to this build; use the newer release that wrote it", kind)
	}
	return nil
}

type catalogReader struct {
	latest atomic.Pointer[catalog]
	// mu lets one caller compile what the others also wait for.
	mu sync.Mutex
}

// currentCatalog includes every change made before the call.
func (e *Engine) currentCatalog(ctx context.Context) (*catalog, error) {
	c := e.catalog.latest.Load()
	if stale := false; c != nil {
		err := e.journal.Replay(ctx, catalogStream, c.version, func(eventlog.Commit) (bool, error) {
			stale = true
			return false, nil
		})
		if !stale {
			return c, err
		}
	}
	e.catalog.mu.Lock()
	defer e.catalog.mu.Unlock()
	c, err := e.readCatalog(ctx, cmp.Or(e.catalog.latest.Load(), &catalog{}))
	if err == nil {
		e.catalog.latest.Store(c)
		e.catalogChanged.fire()
	}
	return c, err
}

func (e *Engine) readCatalog(ctx context.Context, old *catalog) (*catalog, error) {
	c := &catalog{version: old.version, entries: map[string]*entry{}, decisions: map[string]decision{}}
	maps.Copy(c.decisions, old.decisions)
	for name, en := range old.entries {
		c.entries[name] = new(*en)
	}
	err := e.journal.Replay(ctx, catalogStream, c.version, func(commit eventlog.Commit) (bool, error) {
		for _, stored := range commit.Events {
			var event catalogEvent
			if err := json.Unmarshal(stored.Data, &event); err != nil {
				return false, err
			}
			if isDecision(stored.Type) {
				c.decisions[event.Proposal] = decision{ProposalStatus(strings.TrimPrefix(stored.Type, "proposal.")), event.By, commit.Time, event.Reason}
				continue
			}
			c.entries[event.Name] = cmp.Or(c.entries[event.Name], &entry{})
			if err := c.entries[event.Name].apply(stored.Type, event, commit); err != nil {
				return false, err
			}
		}
		c.version = commit.Version
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	for name, en := range c.entries {
		if en.set != nil || en.deleted {
			continue
		}
		en.set, err = e.compile(ctx, en.version())
		if _, broken := errors.AsType[ruleset.Problems](err); broken {
			e.Logger().Error("a rule set is out of service until it is published again", "ruleset", name, "error", err)
		} else if err != nil {
			return nil, err
		}
	}
	c.link()
	return c, nil
}

// link leaves an entry without a closure if it calls a rule set that is out of service.
func (c *catalog) link() {
	sets := c.sets()
	for name, en := range c.entries {
		en.closure, en.callees = closureOf(sets, name), map[string]string{}
		for callee, rs := range en.closure {
			if callee != name {
				en.callees[callee] = rs.Version
			}
		}
	}
}

func closureOf(sets map[string]*ruleset.RuleSet, name string) map[string]*ruleset.RuleSet {
	closure := map[string]*ruleset.RuleSet{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		rs := sets[queue[0]]
		if rs == nil {
			return nil
		}
		if closure[rs.Name] == nil {
			closure[rs.Name], queue = rs, append(queue, rs.Calls...)
		}
	}
	return closure
}

// sets returns the published rule sets, by name, in a map of the caller's own.
func (c *catalog) sets() map[string]*ruleset.RuleSet {
	sets := make(map[string]*ruleset.RuleSet, len(c.entries))
	for name, en := range c.entries {
		if en.set != nil {
			sets[name] = en.set
		}
	}
	return sets
}

// reachedBy lists the published rule sets in p's scope, by name.
func (c *catalog) reachedBy(p access.Principal) (entries []*entry) {
	for _, name := range slices.Sorted(maps.Keys(c.entries)) {
		if en := c.entries[name]; en.set != nil && p.Reaches(name) {
			entries = append(entries, en)
		}
	}
	return entries
}

// changeCatalog commits what propose gives for the current catalog.
func (e *Engine) changeCatalog(ctx context.Context, propose func(*catalog) ([]catalogEvent, error)) error {
	err := journal.Retry(func() error {
		c, err := e.currentCatalog(ctx)
		if err != nil {
			return err
		}
		events, err := propose(c)
		if err != nil || len(events) == 0 {
			return err
		}
		commit := eventlog.Commit{Stream: catalogStream, Version: c.version + 1, Time: journal.Now()}
		for _, event := range events {
			data, err := json.Marshal(event)
			if err != nil {
				return err
			}
			commit.Events = append(commit.Events, eventlog.Event{Type: event.kind, Data: data})
		}
		return e.journal.Append(ctx, commit)
	})
	if err != nil {
		return err
	}
	_, err = e.currentCatalog(context.WithoutCancel(ctx)) // those who watch must hear, even if the caller has left
	e.awaitListener(ctx)
	return err
}

// CatalogChanged returns a channel that is closed when a rule set is next published, switched or deleted.
func (e *Engine) CatalogChanged() <-chan struct{} { return e.catalogChanged.next() }
