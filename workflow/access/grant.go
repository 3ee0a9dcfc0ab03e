package access

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
)

// A Level is how far a grant reaches into one kind of data. Empty means [None].
type Level string

// The levels. Write includes Read.
const (
	None  Level = "none"
	Read  Level = "read"
	Write Level = "write"
)

func (l Level) includes(needed Level) bool { return l == Write || l == Read && needed == Read }

var rulesetName = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// A Grant is what a connection token or an OAuth authorization may reach.
type Grant struct {
	// AllRulesets includes those published later.
	AllRulesets bool     `json:"all_rulesets,omitempty"`
	Rulesets    []string `json:"rulesets,omitempty"`
	Logs        Level    `json:"logs,omitempty"`
	LogFiles    Level    `json:"log_files,omitempty"`
	Storage     Level    `json:"storage,omitempty"`
	// StoragePrefix is the folder that Storage applies to; empty is all of storage.
	StoragePrefix string `json:"storage_prefix,omitempty"`
	ContextFiles  Level  `json:"context_files,omitempty"`
	Prompts       bool   `json:"prompts,omitempty"`
	// RelayLinks gives it bearer links to the forms that are for people, with which it could answer them.
	RelayLinks bool `json:"relay_links,omitempty"`
	// Projects are those whose issues it may read and change.
	Projects []string `json:"projects,omitempty"`
	// Tools is [DefaultSelector] when empty.
	Tools Selector `json:"tools,omitempty"`
	// Replay is set by Clean if Tools names the tool replay, and not a rule set that has this name.
	Replay bool `json:"replay,omitempty"`
}

func (g Grant) selector() Selector { return cmp.Or(g.Tools, DefaultSelector) }

// Clean returns g in its stored spelling, or the fields that are wrong.
// rulesets are the names that its selector may use.
func (g Grant) Clean(rulesets []string) (Grant, error) {
	wrong := forms.Errors{}
	for name, level := range map[string]*Level{"logs": &g.Logs, "log_files": &g.LogFiles, "storage": &g.Storage, "context_files": &g.ContextFiles} {
		switch *level = cmp.Or(Level(strings.ToLower(strings.TrimSpace(string(*level)))), None); *level {
		case None, Read, Write:
		default:
			wrong[name] = fmt.Sprintf("must be none, read or write, not %q", *level)
		}
	}
	if g.AllRulesets && len(g.Rulesets) > 0 {
		wrong["rulesets"] = "name rule sets or allow all of them, not both"
	}
	names := make([]string, len(g.Rulesets))
	for i, name := range g.Rulesets {
		// The names also become NATS subjects.
		if names[i] = strings.ToLower(strings.TrimSpace(name)); !rulesetName.MatchString(names[i]) {
			wrong["rulesets"] = fmt.Sprintf("must be names of rule sets, and %.64q cannot be one", name)
		}
	}
	g.Rulesets = slices.Compact(slices.Sorted(slices.Values(names)))
	names = make([]string, len(g.Projects))
	for i, name := range g.Projects {
		var err error
		if names[i], err = ParseProject(name); err != nil {
			wrong["projects"] = err.Error()
		}
	}
	g.Projects = slices.Compact(slices.Sorted(slices.Values(names)))
	if g.StoragePrefix = strings.Trim(g.StoragePrefix, "/"); g.StoragePrefix != "" {
		if err := CheckPath(g.StoragePrefix); err != nil {
			wrong["storage_prefix"] = err.Error()
		}
	}
	var err error
	if g.Tools, err = g.selector().Clean(rulesets); err != nil {
		wrong["tools"] = err.Error()
	}
	asked := g.Replay
	g.Replay = g.Tools.selects(replayTool) && !slices.Contains(rulesets, replayTool.name)
	if asked && !g.Replay {
		wrong["replay"] = "follows from tools: name replay there"
	}
	if len(wrong) > 0 {
		return g, wrong
	}
	return g, nil
}

// CoversStorage reports whether a checked path lies in the grant's folder of storage.
func (g Grant) CoversStorage(path string) bool {
	return g.StoragePrefix == "" || strings.HasPrefix(path, g.StoragePrefix+"/")
}
