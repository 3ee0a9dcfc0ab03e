package catalog

import (
	"context"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// Definition returns a compiled version of a rule set, named as for [Service.Sources]. It must not be changed.
func (svc *Service) Definition(ctx context.Context, p access.Principal, name, version string) (*ruleset.RuleSet, error) {
	return svc.publishedVersion(ctx, p, name, version)
}

// PublishOver is [Service.Publish] for one rule set with its tables, if its current version is
// still base, which is empty for a new one. Otherwise it refuses with [fault.Conflict].
func (svc *Service) PublishOver(ctx context.Context, p access.Principal, base string, files ...ruleset.File) (result Published, err error) {
	if err := permit.Admin(p, "edit a rule set"); err != nil {
		return result, err
	}
	sets, parsed, err := svc.Parse(files)
	if err != nil {
		return result, err
	}
	err = svc.Change(ctx, func(c *Snapshot) ([]Event, error) {
		if result = (Published{Warnings: svc.Judge(c, p, sets, parsed)}); result.Warnings.Failed() {
			return nil, fault.From(result.Warnings)
		}
		for _, rs := range sets {
			switch current := c.VersionOf(rs.Name); {
			case current == base:
			case base == "":
				return nil, fault.New(fault.Conflict, "there is already a rule set %s", rs.Name)
			case current == "":
				return nil, fault.New(
					fault.Conflict,
					"no rule set %s is published: the draft has another name now, or it was deleted",
					rs.Name,
				)
			default:
				return nil, fault.New(fault.Conflict, "%s is no longer at the version that this draft started from", rs.Name)
			}
		}
		return svc.Stage(ctx, c, p, sets, &result)
	})
	return result, err
}
