package access

import "slices"

// ActionToolPrefix starts the name of the tool that runs one outbound action.
const ActionToolPrefix = "action_"

type tool struct {
	name, category string
	// needs is nil if selecting the tool is enough.
	needs func(Grant) bool
}

// trusted tools amount to the operator's trust, so no wildcard grants them.
func (t tool) trusted() bool {
	return t.category == "manage" || t.category == "actions" || t.category == replayTool.category
}

// replayTool shows what a draft makes of stored runs, which can spell out any of their values.
// No word selects its category, so only its name does.
var replayTool = tool{"replay", "by name", func(g Grant) bool { return g.Replay }}

var categories = []string{"rulesets", "forms", "runs", "files", "authoring", "scan", "manage", "actions"}

// tools declares each built-in tool: for selectors, for the engine's checks, and as a name
// that no rule set can take. Package mcp serves it, and a test there holds the two together.
var tools = []tool{
	{"read_form", "forms", nil},
	{"submit_form", "forms", nil},
	{"list_forms", "forms", nil},
	{"run_ruleset", "runs", nil},
	{"get_run", "runs", nil},
	{"list_runs", "runs", nil},
	{"read_log", "runs", func(g Grant) bool { return g.Logs.includes(Read) }},
	{"cancel_run", "runs", nil},
	{"list_files", "files", func(g Grant) bool { return g.hasFiles(Read) }},
	{"read_file", "files", func(g Grant) bool { return g.hasFiles(Read) }},
	{"save_file", "files", func(g Grant) bool { return g.hasFiles(Write) }},
	{"add_log_entry", "files", func(g Grant) bool { return g.Logs.includes(Write) }},
	{"attach_log_file", "files", func(g Grant) bool { return g.LogFiles.includes(Write) }},
	{"list_rulesets", "authoring", nil},
	{"get_ruleset", "authoring", nil},
	{"check_ruleset", "authoring", nil},
	{"evaluate_ruleset", "authoring", nil},
	{"list_actions", "authoring", nil},
	{"read_docs", "authoring", nil},
	{"list_rules", "authoring", nil},
	{"explain_rule", "authoring", nil},
	{"compile_ruleset", "authoring", nil},
	{"derive_ruleset", "authoring", nil},
	{"analyze_source", "authoring", nil},
	{"propose_ruleset", "authoring", nil},
	{"list_proposals", "authoring", nil},
	{"get_proposal", "authoring", nil},
	replayTool,
	{"scan_files", "scan", nil},
	{"suggest_fix", "scan", nil},
	{"verify_fix", "scan", nil},
	{"list_projects", "scan", Grant.hasProjects},
	{"report_scan", "scan", Grant.hasProjects},
	{"get_issues", "scan", Grant.hasProjects},
	{"resolve_issue", "scan", Grant.hasProjects},
	{"save_ruleset", "manage", nil},
	{"delete_ruleset", "manage", nil},
	{"set_ruleset_enabled", "manage", nil},
}

// reserved are kept from rule sets too, though no row of tools has them.
var reserved = []string{"action_http", "action_email", "action_publish", "action_save", "action_load", "ignore_issue"}

// IsReserved reports whether a name belongs to a built-in tool. A rule set is a tool too, so it
// cannot take such a name. Only replay gives way to a rule set.
func IsReserved(name string) bool {
	_, isTool := toolNamed(name)
	return isTool && name != replayTool.name || slices.Contains(reserved, name)
}

func (g Grant) hasFiles(needed Level) bool {
	return g.Storage.includes(needed) || g.ContextFiles.includes(needed)
}

func toolNamed(name string) (tool, bool) {
	if i := slices.IndexFunc(tools, func(t tool) bool { return t.name == name }); i >= 0 {
		return tools[i], true
	}
	return tool{}, false
}

// BuiltInTools names the built-in tools that p may use.
func (p Principal) BuiltInTools() []string {
	var names []string
	for _, t := range tools {
		if p.CanUse(t.name) {
			names = append(names, t.name)
		}
	}
	return names
}
