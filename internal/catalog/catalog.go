package catalog

import (
	"cmp"
	"context"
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

// Stream holds every change to the published rule sets, so that several change at once or not at all.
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
func (svc *Service) Current(ctx context.Context) (*Snapshot, error) {
	c := svc.reader.latest.Load()
	if c != nil {
		if behind, err := svc.streamAt(c).Behind(ctx); !behind {
			return c, err
		}
	}
	svc.reader.mu.Lock()
	defer svc.reader.mu.Unlock()
	c, err := svc.readCatalog(ctx, cmp.Or(svc.reader.latest.Load(), &Snapshot{}))
	if err == nil {
		svc.reader.latest.Store(c)
		svc.catalogChanged.Fire()
	}
	return c, err
}

// streamAt is the catalog's stream as far as c has read it. It folds nothing, since a snapshot never changes.
func (svc *Service) streamAt(c *Snapshot) *journal.Aggregate[Event] {
	return &journal.Aggregate[Event]{Journal: svc.Journal, Stream: Stream, Version: c.version}
}

// fold is for a snapshot that is still being read.
func (c *Snapshot) fold(commit eventlog.Commit, events []journal.Event[Event]) error {
	for _, stored := range events {
		event := stored.Data
		if isDecision(stored.Type) {
			status := ProposalStatus(strings.TrimPrefix(stored.Type, "proposal."))
			c.Decisions[event.Proposal] = decision{status, event.By, commit.Time, event.Reason}
			continue
		}
		c.Entries[event.Name] = cmp.Or(c.Entries[event.Name], &Entry{})
		if err := c.Entries[event.Name].apply(stored.Type, event, commit); err != nil {
			return err
		}
	}
	c.version = commit.Version
	return nil
}

func emptySnapshot() *Snapshot {
	return &Snapshot{Entries: map[string]*Entry{}, Decisions: map[string]decision{}}
}

func (svc *Service) readCatalog(ctx context.Context, old *Snapshot) (*Snapshot, error) {
	c := emptySnapshot()
	c.version = old.version
	maps.Copy(c.Decisions, old.Decisions)
	for name, en := range old.Entries {
		c.Entries[name] = new(*en)
	}
	stream := svc.streamAt(c)
	stream.Fold = c.fold
	err := stream.CatchUp(ctx)
	if err != nil {
		return nil, err
	}
	for name, en := range c.Entries {
		if en.Set != nil || en.Deleted {
			continue
		}
		en.Set, err = svc.compile(ctx, en.version())
		if _, broken := errors.AsType[ruleset.Problems](err); broken {
			svc.Logger().Error("a rule set is out of service until it passes its checks again", "ruleset", name, "error", err)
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

// ClosureOf gives a rule set and all that it can call, or nil if one of them is not among sets.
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
func (svc *Service) Change(ctx context.Context, propose func(*Snapshot) ([]Event, error)) error {
	err := journal.Retry(func() error {
		c, err := svc.Current(ctx)
		if err != nil {
			return err
		}
		events, err := propose(c)
		if err != nil || len(events) == 0 {
			return err
		}
		typed := make([]journal.Event[Event], len(events))
		for i, event := range events {
			typed[i] = journal.Event[Event]{Type: event.Kind, Data: event}
		}
		return svc.streamAt(c).Append(ctx, nil, typed...)
	})
	if err != nil {
		return err
	}
	_, err = svc.Current(context.WithoutCancel(ctx)) // those who watch must hear, even if the caller has left
	svc.awaitListener(ctx)
	return err
}

// Changed returns a channel that is closed when a rule set is next published, switched or deleted.
func (svc *Service) Changed() <-chan struct{} { return svc.catalogChanged.Next() }

// Latest returns the catalog as it was last read, which in a cluster may lack what other nodes have published.
func (svc *Service) Latest() *Snapshot { return svc.reader.latest.Load() }

// NeedPublished fails unless the rule set is published and in p's scope.
func (svc *Service) NeedPublished(ctx context.Context, p access.Principal, name string) error {
	_, err := svc.Entry(ctx, p, name)
	return err
}

// VersionOf is empty unless the rule set is published.
func (c *Snapshot) VersionOf(name string) string {
	if en := c.Entries[name]; en != nil && !en.Deleted {
		return en.version()
	}
	return ""
}

// CheckEvents reports whether this build can read a commit of the catalog's stream.
func CheckEvents(c eventlog.Commit) error {
	events, err := journal.EventsOf[Event](c)
	if err != nil {
		return err
	}
	return emptySnapshot().fold(c, events)
}
