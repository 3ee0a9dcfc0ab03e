package catalog

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/ruleset"
)

// SyncFolder makes the published rule sets follow a folder, given all its files.
//
// A file is published only if it differs from the last version that came from a
// file, so a change made since by other means stays. A file that is broken, or
// would undo such a change, is an error among the Warnings, and the current
// version keeps serving. The rule set of a file that has gone is disabled until it is back.
func (svc *Service) SyncFolder(ctx context.Context, files []ruleset.File) (result Published, err error) {
	var sets []*ruleset.RuleSet
	var parsed ruleset.Problems
	broken := map[string]bool{}
	for _, file := range ruleset.Bundle(files) {
		rs, problems := ruleset.Parse(file, svc.specs)
		if parsed = append(parsed, problems...); rs == nil {
			broken[filepath.Base(file.Path)] = true
		}
		switch i := slices.IndexFunc(sets, func(other *ruleset.RuleSet) bool { return rs != nil && other.Name == rs.Name }); {
		case i >= 0:
			parsed = append(parsed, problemIn(rs, "%s already holds the rule set %q", sets[i].File, rs.Name))
		case rs != nil:
			sets = append(sets, rs)
		}
	}
	folder := access.Operator()
	folder.Name = "rules folder"
	err = svc.Change(ctx, func(c *Snapshot) ([]Event, error) {
		changed := slices.DeleteFunc(slices.Clone(sets), c.hasSeen)
		conflicts, events := c.conflicts(changed, folder.Actor)
		fresh, problems := svc.soundAmong(c, slices.DeleteFunc(changed, c.wouldUndo))
		result = Published{Warnings: slices.Concat(parsed, conflicts, problems)}
		if _, err := svc.Stage(ctx, c, folder, fresh, &result); err != nil {
			return nil, err
		}
		for _, rs := range sets {
			event := Event{Name: rs.Name, By: folder.Actor, File: filepath.Base(rs.File)}
			switch en := c.Entries[rs.Name]; {
			case slices.Contains(fresh, rs):
				event.Kind, event.Version = published, rs.Version
			case en == nil || en.Deleted || en.file == event.File || !c.hasSeen(rs):
				continue
			case en.Disabled && !en.orphaned:
				continue
			default: // the file is back, or has another name
				event.Kind = enabled
			}
			events = append(events, event)
		}
		for _, en := range c.ReachedBy(folder) {
			inFolder := slices.ContainsFunc(sets, func(rs *ruleset.RuleSet) bool { return rs.Name == en.Set.Name })
			if en.file != "" && !inFolder && !broken[en.file] {
				events = append(events, Event{Kind: disabled, Name: en.Set.Name, By: folder.Actor, File: en.file})
			}
		}
		return events, nil
	})
	return result, err
}

func (c *Snapshot) hasSeen(rs *ruleset.RuleSet) bool {
	en := c.Entries[rs.Name]
	return en != nil && en.fileVersion == rs.Version
}

// wouldUndo reports whether a changed file's rule set has a current version that the folder never held.
func (c *Snapshot) wouldUndo(rs *ruleset.RuleSet) bool {
	en := c.Entries[rs.Name]
	return en != nil && en.Set != nil && en.version() != en.fileVersion && en.version() != rs.Version
}

// conflicts names both versions for each file that would undo a change, and records those that are new.
func (c *Snapshot) conflicts(changed []*ruleset.RuleSet, by access.Actor) (problems ruleset.Problems, events []Event) {
	for _, rs := range changed {
		if !c.wouldUndo(rs) {
			continue
		}
		en := c.Entries[rs.Name]
		current := en.history[len(en.history)-1]
		problems = append(problems, problemIn(rs,
			"conflict: this file holds the version %.19s of %s, which would undo %.19s, published by %s at %s; "+
				`run "fermata pull" and make the edit again, or "fermata publish" this file to replace that version`,
			rs.Version, rs.Name, current.Version, current.By, current.PublishedAt.Format(time.RFC3339)))
		if en.conflict.Version != rs.Version {
			events = append(events, Event{Kind: conflicted, Name: rs.Name, Version: rs.Version, By: by, File: filepath.Base(rs.File)})
		}
	}
	return problems, events
}

// soundAmong drops the rule sets that cannot be published, then those that needed them.
func (svc *Service) soundAmong(c *Snapshot, sets []*ruleset.RuleSet) (_ []*ruleset.RuleSet, problems ruleset.Problems) {
	for {
		found, before := svc.Judge(c, access.Operator(), sets, nil), len(sets)
		sets = slices.DeleteFunc(sets, func(rs *ruleset.RuleSet) bool {
			return slices.ContainsFunc(found, func(p ruleset.Problem) bool { return !p.Warning && p.File == rs.File })
		})
		if len(sets) == before {
			return sets, append(problems, found...)
		}
		problems = append(problems, slices.DeleteFunc(found, func(p ruleset.Problem) bool { return p.Warning })...)
	}
}
