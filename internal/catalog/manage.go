package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

// SetEnabled lets a rule set start runs, or stops that. Runs under way go on, and other rule sets can still call it.
func (svc *Service) SetEnabled(ctx context.Context, p access.Principal, name string, on bool) (RulesetInfo, error) {
	event := Event{Kind: disabled, Name: name, By: p.Actor}
	if on {
		event.Kind = enabled
	}
	var info RulesetInfo
	err := svc.Change(ctx, func(c *Snapshot) ([]Event, error) {
		en, err := c.entry(p, name)
		if err := cmp.Or(err, permit.Tool(p, "set_ruleset_enabled")); err != nil {
			return nil, err
		}
		if info = en.info(); info.Enabled == on && !en.orphaned {
			return nil, nil
		}
		info.Enabled = on
		return []Event{event}, nil
	})
	return info, err
}

// DeleteRuleset removes a rule set that no other calls. Runs under way finish on their own version.
func (svc *Service) DeleteRuleset(ctx context.Context, p access.Principal, name string) error {
	return svc.Change(ctx, func(c *Snapshot) ([]Event, error) {
		_, err := c.entry(p, name)
		if err := cmp.Or(err, permit.Tool(p, "delete_ruleset")); err != nil {
			return nil, err
		}
		for _, en := range c.ReachedBy(access.Operator()) {
			if caller := en.Set.Name; caller != name && slices.Contains(en.Set.Calls, name) {
				if !p.Reaches(caller) {
					caller = "another rule set"
				}
				return nil, fault.New(fault.Conflict, "%s is called by %s", name, caller).WithHint("Change or delete the caller first.")
			}
		}
		return []Event{{Kind: deleted, Name: name, By: p.Actor}}, nil
	})
}

// Rollback publishes an earlier version again: the one whose digest starts with
// version or, if that is empty, the one before the current.
func (svc *Service) Rollback(ctx context.Context, p access.Principal, name, version string) (RulesetInfo, error) {
	en, err := svc.Entry(ctx, p, name)
	if err := cmp.Or(err, permit.Tool(p, "save_ruleset")); err != nil {
		return RulesetInfo{}, err
	}
	if version, err = en.earlier(version); err != nil {
		return RulesetInfo{}, err
	}
	files, _, err := svc.source(ctx, version)
	if err == nil {
		files[0].Path = name + ".yaml"
		_, err = svc.Publish(ctx, p, files...)
	}
	if err == nil {
		en, err = svc.Entry(ctx, p, name)
	}
	if err != nil {
		return RulesetInfo{}, err
	}
	return en.info(), nil
}

func (en *Entry) earlier(start string) (version string, _ error) {
	if start = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(start)), "sha256:"); start == "" {
		if len(en.history) < 2 {
			return "", fault.New(fault.Conflict, "%s has no earlier version", en.Set.Name)
		}
		return en.history[len(en.history)-2].Version, nil
	}
	for _, v := range en.history {
		switch {
		case !strings.HasPrefix(v.Version, "sha256:"+start):
		case version != "" && version != v.Version:
			return "", fault.New(fault.InvalidValues, "several versions start with %.64q", start).WithHint("Give more of the version.")
		default:
			version = v.Version
		}
	}
	if version == "" {
		return "", fault.New(fault.NotFound, "%s has no version %.64q", en.Set.Name, start)
	}
	return version, nil
}
