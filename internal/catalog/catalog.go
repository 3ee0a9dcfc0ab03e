package catalog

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
const Stream = "catalog"

// The types of the catalog's events.
const (
	published = "ruleset.published"
	enabled   = "ruleset.enabled"
	disabled  = "ruleset.disabled"
	deleted   = "ruleset.deleted"
	// conflicted records a file of the rules folder that was not published, since it would undo a change.
	conflicted = "ruleset.conflicted"
)

// A Event changes one rule set.
type Event struct {
	Kind    string
	Name    string       `json:"name,omitempty"`
	Version string       `json:"version,omitempty"`
	By      access.Actor `json:"by"`
	// File is set if the event comes from that file of the rules folder.
	File string `json:"file,omitempty"`
	// Proposal is set, in place of Name, by the decision on one.
	Proposal string `json:"proposal,omitempty"`
	Reason   string `json:"reason,omitempty"`
}

// A Snapshot is the published rule sets at one moment. It never changes.
type Snapshot struct {
	version uint64
	Entries map[string]*Entry
	// Decisions are by proposal.
	Decisions map[string]decision
}

// An Entry outlives the deletion of its rule set, whose history it keeps.
type Entry struct {
	// history ends with the current version.
	history           []RulesetVersion
	Deleted, Disabled bool
	// file and fileVersion tell what last came from the rules folder.
	file, fileVersion string
	// conflict is the latest such event, until its version, or another from the folder, is published.
	conflict Event
	// orphaned means that it was disabled because its file went away.
	orphaned bool
	// Revision and changedAt are the catalog's version and the time at its latest event.
	Revision  uint64
	ChangedAt time.Time
	// EnabledAt is when it last came into service.
	EnabledAt time.Time

	// Set is nil if the rule set was deleted or no longer compiles.
	Set *ruleset.RuleSet
	// Closure holds it and all that it can call, and callees the versions of the others.
	Closure map[string]*ruleset.RuleSet
	Callees map[string]string
}

func (en *Entry) version() string { return en.history[len(en.history)-1].Version }

func (en *Entry) apply(kind string, event Event, commit eventlog.Commit) error {
	if kind == conflicted {
		en.conflict = event
		return nil
	}
	at := commit.Time
	if en.Revision, en.ChangedAt = commit.Version, at; len(en.history) == 0 || en.Disabled || en.Deleted {
		en.EnabledAt = at
	}
	switch kind {
	case published:
		if len(en.history) == 0 || en.version() != event.Version {
			en.history = append(slices.Clip(en.history), RulesetVersion{event.Version, at, event.By})
		}
		if event.File != "" || event.Version == en.conflict.Version {
			en.file, en.fileVersion, en.conflict = cmp.Or(event.File, en.conflict.File), event.Version, Event{}
		}
		en.Disabled = en.Disabled && !en.orphaned && !en.Deleted
		en.Set, en.Deleted, en.orphaned = nil, false, false
	case enabled, disabled:
		if event.File != "" && kind == disabled {
			en.file, en.orphaned = "", !en.Disabled
		} else {
			en.file, en.orphaned = cmp.Or(event.File, en.file), false
		}
		en.Disabled = kind == disabled
	case deleted:
		en.Set, en.Deleted = nil, true
	default:
		return fmt.Errorf("the event type %q is unknown to this build; use the newer release that wrote it", kind)
	}
	return nil
}

type catalogReader struct {
	latest atomic.Pointer[Snapshot]
	// mu lets one caller compile what the others also wait for.
	mu sync.Mutex
}

// Current includes every change made before the call.
func (e *Service) Current(ctx context.Context) (*Snapshot, error) {
	c := e.reader.latest.Load()
	if stale := false; c != nil {
		err := e.Journal.Replay(ctx, Stream, c.version, func(eventlog.Commit) (bool, error) {
			stale = true
			return false, nil
		})
		if !stale {
			return c, err
		}
	}
	e.reader.mu.Lock()
	defer e.reader.mu.Unlock()
	c, err := e.readCatalog(ctx, cmp.Or(e.reader.latest.Load(), &Snapshot{}))
	if err == nil {
		e.reader.latest.Store(c)
		e.catalogChanged.Fire()
	}
	return c, err
}

func (e *Service) readCatalog(ctx context.Context, old *Snapshot) (*Snapshot, error) {
	c := &Snapshot{version: old.version, Entries: map[string]*Entry{}, Decisions: map[string]decision{}}
	maps.Copy(c.Decisions, old.Decisions)
	for name, en := range old.Entries {
		c.Entries[name] = new(*en)
	}
	err := e.Journal.Replay(ctx, Stream, c.version, func(commit eventlog.Commit) (bool, error) {
		for _, stored := range commit.Events {
			var event Event
			if err := json.Unmarshal(stored.Data, &event); err != nil {
				return false, err
			}
			if isDecision(stored.Type) {
				c.Decisions[event.Proposal] = decision{ProposalStatus(strings.TrimPrefix(stored.Type, "proposal.")), event.By, commit.Time, event.Reason}
				continue
			}
			c.Entries[event.Name] = cmp.Or(c.Entries[event.Name], &Entry{})
			if err := c.Entries[event.Name].apply(stored.Type, event, commit); err != nil {
				return false, err
			}
		}
		c.version = commit.Version
		return true, nil
	})
	if err != nil {
		return nil, err
	}
	for name, en := range c.Entries {
		if en.Set != nil || en.Deleted {
			continue
		}
		en.Set, err = e.compile(ctx, en.version())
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
func (c *Snapshot) link() {
	sets := c.Sets()
	for name, en := range c.Entries {
		en.Closure, en.Callees = ClosureOf(sets, name), map[string]string{}
		for callee, rs := range en.Closure {
			if callee != name {
				en.Callees[callee] = rs.Version
			}
		}
	}
}

func ClosureOf(sets map[string]*ruleset.RuleSet, name string) map[string]*ruleset.RuleSet {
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

// Sets returns the published rule sets, by name, in a map of the caller's own.
func (c *Snapshot) Sets() map[string]*ruleset.RuleSet {
	sets := make(map[string]*ruleset.RuleSet, len(c.Entries))
	for name, en := range c.Entries {
		if en.Set != nil {
			sets[name] = en.Set
		}
	}
	return sets
}

// ReachedBy lists the published rule sets in p's scope, by name.
func (c *Snapshot) ReachedBy(p access.Principal) (entries []*Entry) {
	for _, name := range slices.Sorted(maps.Keys(c.Entries)) {
		if en := c.Entries[name]; en.Set != nil && p.Reaches(name) {
			entries = append(entries, en)
		}
	}
	return entries
}

// Change commits what propose gives for the current catalog.
func (e *Service) Change(ctx context.Context, propose func(*Snapshot) ([]Event, error)) error {
	err := journal.Retry(func() error {
		c, err := e.Current(ctx)
		if err != nil {
			return err
		}
		events, err := propose(c)
		if err != nil || len(events) == 0 {
			return err
		}
		commit := eventlog.Commit{Stream: Stream, Version: c.version + 1, Time: journal.Now()}
		for _, event := range events {
			data, err := json.Marshal(event)
			if err != nil {
				return err
			}
			commit.Events = append(commit.Events, eventlog.Event{Type: event.Kind, Data: data})
		}
		return e.Journal.Append(ctx, commit)
	})
	if err != nil {
		return err
	}
	_, err = e.Current(context.WithoutCancel(ctx)) // those who watch must hear, even if the caller has left
	e.awaitListener(ctx)
	return err
}

// Changed returns a channel that is closed when a rule set is next published, switched or deleted.
func (e *Service) Changed() <-chan struct{} { return e.catalogChanged.Next() }

// Latest returns the catalog as it was last read, which in a cluster may lack what other nodes have published.
func (e *Service) Latest() *Snapshot { return e.reader.latest.Load() }

// NeedPublished fails unless the rule set is published and in p's scope.
func (e *Service) NeedPublished(ctx context.Context, p access.Principal, name string) error {
	_, err := e.Entry(ctx, p, name)
	return err
}

func (c *Snapshot) VersionOf(name string) string {
	if en := c.Entries[name]; en != nil && !en.Deleted {
		return en.version()
	}
	return ""
}

func CheckEvents(c eventlog.Commit) error {
	for _, stored := range c.Events {
		var event Event
		err := json.Unmarshal(stored.Data, &event)
		if err == nil && !isDecision(stored.Type) {
			err = new(Entry).apply(stored.Type, event, c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
