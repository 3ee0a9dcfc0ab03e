package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/internal/base/permit"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

// RulesetInfo describes a published rule set.
type RulesetInfo struct {
	Name        string   `json:"name"`
	Version     string   `json:"version"`
	Title       string   `json:"title,omitempty"`
	Description string   `json:"description,omitempty"`
	Tags        []string `json:"tags,omitempty"`
	Enabled     bool     `json:"enabled"`
	Internal    bool     `json:"internal,omitempty"`
	// Inputs and Outputs are described as by [forms.Fields.Describe].
	Inputs  []map[string]any `json:"inputs"`
	Outputs []map[string]any `json:"outputs"`
	Calls   []string         `json:"calls,omitempty"`
	// Source is given only by [Service.Ruleset], and to a token only with the tool get_ruleset.
	Source string `json:"source,omitempty"`
}

// DescribeRuleset describes a rule set, without its source, as if it were published and enabled.
func DescribeRuleset(rs *ruleset.RuleSet) RulesetInfo {
	return RulesetInfo{
		Name: rs.Name, Version: rs.Version, Title: rs.Title, Description: rs.Description, Tags: slices.Clone(rs.Tags),
		Enabled: true, Internal: rs.Internal, Inputs: rs.Inputs.Describe(), Outputs: rs.Outputs.Describe(), Calls: slices.Clone(rs.Calls),
	}
}

// Matches reports whether each word of a query is in the name, title, description or tags, in any letter case.
func (info RulesetInfo) Matches(query string) bool {
	text := strings.ToLower(strings.Join(append([]string{info.Name, info.Title, info.Description}, info.Tags...), " "))
	return !slices.ContainsFunc(strings.Fields(strings.ToLower(query)), func(word string) bool { return !strings.Contains(text, word) })
}

// A RulesetVersion is one publication of a rule set.
type RulesetVersion struct {
	Version     string       `json:"version"`
	PublishedAt time.Time    `json:"published_at"`
	By          access.Actor `json:"by"`
}

func (en *Entry) info() RulesetInfo {
	info := DescribeRuleset(en.Set)
	info.Enabled = !en.Disabled
	return info
}

// NoSuchRuleset suggests only from the caller's scope, so it reads the same for a rule set outside it.
func (c *Snapshot) NoSuchRuleset(p access.Principal, name string) error {
	var names []string
	for _, en := range c.ReachedBy(p) {
		names = append(names, en.Set.Name)
	}
	return fault.New(fault.NotFound, "there is no rule set %.64q%s", name, suggest.Hint(name, names))
}

func (c *Snapshot) entry(p access.Principal, name string) (*Entry, error) {
	switch en := c.Entries[name]; {
	case en == nil || en.Deleted || !p.Reaches(name):
		return nil, c.NoSuchRuleset(p, name)
	case en.Set == nil:
		return nil, fault.New(fault.NotFound, "%s is out of service, because this server cannot load it", name).
			WithHint("The server's log says why.")
	default:
		return en, nil
	}
}

// Entry returns a published rule set in p's scope. Any other looks as if it did not exist.
func (svc *Service) Entry(ctx context.Context, p access.Principal, name string) (*Entry, error) {
	c, err := svc.Current(ctx)
	if err != nil {
		return nil, err
	}
	return c.entry(p, name)
}

// Unstartable says why no run can start, or is nil.
func (en *Entry) Unstartable() error {
	switch name := en.Set.Name; {
	case en.Set.Internal:
		return fault.New(fault.Forbidden, "%s is internal: only other rule sets can call it", name).
			WithHint("Start a rule set that calls it.")
	case en.Disabled:
		return fault.New(fault.Disabled, "%s is disabled", name)
	case en.Closure == nil:
		return fault.New(fault.Disabled, "%s calls a rule set that is out of service", name).WithHint("The server's log names it.")
	}
	return nil
}

// Callable lists the rule sets that p may start by their own tools, by name. They must not be changed.
func (svc *Service) Callable(p access.Principal) (sets []*ruleset.RuleSet) {
	for _, en := range svc.Latest().ReachedBy(p) {
		if en.Unstartable() == nil && p.CanCall(en.Set.Name) {
			sets = append(sets, en.Set)
		}
	}
	return sets
}

// describedTo reports whether p may see a rule set's description: whoever can start it needs its inputs.
func (en *Entry) describedTo(p access.Principal, tool string) bool {
	return p.CanUse(tool) || p.CanStart(en.Set.Name) && !en.Set.Internal
}

// Rulesets lists the rule sets that match a query, by name; see [RulesetInfo.Matches].
func (svc *Service) Rulesets(ctx context.Context, p access.Principal, query string) ([]RulesetInfo, error) {
	c, err := svc.Current(ctx)
	if err != nil {
		return nil, err
	}
	found := []RulesetInfo{}
	for _, en := range c.ReachedBy(p) {
		if info := en.info(); en.describedTo(p, "list_rulesets") && info.Matches(query) {
			found = append(found, info)
		}
	}
	return found, nil
}

// Ruleset describes a rule set's current version.
func (svc *Service) Ruleset(ctx context.Context, p access.Principal, name string) (RulesetInfo, error) {
	en, err := svc.Entry(ctx, p, name)
	switch {
	case err != nil:
		return RulesetInfo{}, err
	case !en.describedTo(p, "get_ruleset"):
		return RulesetInfo{}, permit.Tool(p, "get_ruleset")
	}
	info := en.info()
	if p.CanUse("get_ruleset") {
		info.Source = string(en.Set.Source)
	}
	return info, nil
}

// Versions lists a rule set's publications, newest first.
func (svc *Service) Versions(ctx context.Context, p access.Principal, name string) ([]RulesetVersion, error) {
	en, err := svc.Entry(ctx, p, name)
	if err := cmp.Or(err, permit.Tool(p, "get_ruleset")); err != nil {
		return nil, err
	}
	versions := slices.Clone(en.history)
	slices.Reverse(versions)
	return versions, nil
}
