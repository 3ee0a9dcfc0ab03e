package ui

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/workflow/access"
)

// defaultGrant is what the inputs of a new token hold at first: it reaches nothing, and expires.
func defaultGrant(name string) url.Values {
	return url.Values{"name": {name}, "tools": {string(access.DefaultSelector)}, "expires": {"90d"}, "rate": {"6000"}}
}

// readGrant reads the inputs of grantFields, which are named as the engine names a token's fields.
// It finds only the problems that the engine cannot.
func readGrant(inputs url.Values) (identity.TokenRequest, forms.Errors) {
	text := func(name string) string { return strings.TrimSpace(inputs.Get(name)) }
	r := identity.TokenRequest{
		Name: text("name"), Owner: text("owner"), Expires: text("expires"), Elicit: text("elicit") == "true",
		Grant: access.Grant{
			AllRulesets: text("all_rulesets") == "true", Prompts: text("prompts") == "true", Tools: access.Selector(text("tools")),
			Logs: access.Level(text("logs")), LogFiles: access.Level(text("log_files")), ContextFiles: access.Level(text("context_files")),
			Storage: access.Level(text("storage")), StoragePrefix: text("storage_prefix"),
			Projects: commaList(text("projects")),
		},
	}
	if !r.AllRulesets {
		r.Rulesets = inputs["rulesets"]
	}
	wrong := forms.Errors{}
	if rate, err := strconv.Atoi(text("rate")); err == nil {
		r.Rate = &rate
	} else if text("rate") != "" {
		wrong["rate"] = "must be a whole number, in digits only"
	}
	needsRulesets := cmp.Or(r.Storage, access.None) == access.None && cmp.Or(r.Tools, access.DefaultSelector) == access.DefaultSelector
	if needsRulesets && !r.AllRulesets && len(r.Rulesets) == 0 {
		wrong["rulesets"] = "choose at least one, or there is nothing to use"
	}
	return r, wrong
}

// commaList splits at commas alone, so that a name with a space in it does not become two. It is never nil.
func commaList(text string) []string {
	items := []string{}
	for item := range strings.SplitSeq(text, ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// A grantView holds the controls of grantFields, by section.
type grantView struct {
	details, rulesets, levels, data, tools []*control
	prompts                                *control
	problems                               []pointer
}

func newGrantView(published []catalog.RulesetInfo, inputs url.Values, wrong map[string]string) *grantView {
	v := &grantView{}
	fill := func(c control) *control {
		c.id, c.value, c.inputType = "grant-"+c.name, inputs.Get(c.name), cmp.Or(c.inputType, "text")
		if problem := wrong[c.name]; problem != "" {
			c.problem = capitalize(problem)
			v.problems = append(v.problems, pointer{c.id, c.label + ": " + problem})
		}
		return &c
	}
	level := func(name, label, description string) *control {
		return fill(control{
			widget: radiosWidget, segmented: true, required: true, name: name, label: label, description: description,
			choices: choices([]any{"none", "read", "write"}, cmp.Or(inputs.Get(name), "none")),
		})
	}
	v.details = []*control{
		fill(control{name: "name", label: "Name", required: true, note: "Shown in runs and in the list of tokens."}),
		fill(control{name: "owner", label: "Owner", inputType: "email", note: "Lets it answer forms as this person."}),
		fill(control{name: "expires", label: "Expires", note: "Such as 90d, or a date. Blank is never."}),
		fill(control{name: "rate", label: "Calls a minute", inputMode: "numeric", required: true, note: "0 is no limit."}),
	}
	sets := control{widget: checkboxesWidget, name: "rulesets", label: "Rule sets", required: true, quietLabel: true}
	for _, set := range published {
		sets.choices = append(sets.choices, choice{set.Name, set.Name, slices.Contains(inputs["rulesets"], set.Name)})
	}
	if len(published) == 0 {
		sets.note = "None is published yet."
	}
	v.rulesets = []*control{
		fill(sets),
		fill(control{widget: checkboxWidget, name: "all_rulesets", label: "All rule sets, also those published later"}),
	}
	v.prompts = fill(control{widget: checkboxWidget, name: "prompts", label: "Offer the prompts of these rule sets"})
	v.levels = []*control{
		level("logs", "Logs", "Everyone’s runs of these rule sets"),
		level("log_files", "Log files", "Files attached to those runs"),
		level("context_files", "Context files", "These rule sets’ reference data"),
		level("storage", "Storage", "Files shared by the whole server"),
	}
	v.data = []*control{fill(control{name: "storage_prefix", label: "Storage folder", note: "Such as invoices/2025. Blank is all of storage."})}
	v.tools = []*control{
		fill(control{
			name: "tools", label: "Tools", required: true, quietLabel: true,
			note: "Tool names or categories: rulesets, forms, runs, files, authoring, scan. A leading “-” excludes. Add manage or actions only for a client that you trust as an operator.",
		}),
		fill(control{name: "projects", label: "Projects", note: "Names, with commas. Their issues need scan among the tools."}),
		fill(control{widget: checkboxWidget, name: "elicit", label: "Let the client show forms to its user", note: "Only forms that allow agents, if the client can."}),
	}
	return v
}
