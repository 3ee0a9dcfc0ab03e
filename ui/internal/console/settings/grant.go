package settings

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/web"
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
			Projects: web.CommaList(text("projects")),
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

// A grantView holds the controls of grantFields, by section.
type grantView struct {
	details, rulesets, levels, data, tools []*web.Control
	prompts                                *web.Control
	problems                               []web.Pointer
}

func newGrantView(published []catalog.RulesetInfo, inputs url.Values, wrong map[string]string) *grantView {
	v := &grantView{}
	fill := func(c web.Control) *web.Control {
		c.ID, c.Value, c.InputType = "grant-"+c.Name, inputs.Get(c.Name), cmp.Or(c.InputType, "text")
		if problem := wrong[c.Name]; problem != "" {
			c.Problem = web.Capitalize(problem)
			v.problems = append(v.problems, web.Pointer{ID: c.ID, Text: c.Label + ": " + problem})
		}
		return &c
	}
	level := func(name, label, description string) *web.Control {
		return fill(web.Control{
			Widget: web.RadiosWidget, Segmented: true, Required: true, Name: name, Label: label, Description: description,
			Choices: web.Choices([]any{"none", "read", "write"}, cmp.Or(inputs.Get(name), "none")),
		})
	}
	v.details = []*web.Control{
		fill(web.Control{Name: "name", Label: "Name", Required: true, Note: "Shown in runs and in the list of tokens."}),
		fill(web.Control{Name: "owner", Label: "Owner", InputType: "email", Note: "Lets it answer forms as this person."}),
		fill(web.Control{Name: "expires", Label: "Expires", Note: "Such as 90d, or a date. Blank is never."}),
		fill(web.Control{Name: "rate", Label: "Calls a minute", InputMode: "numeric", Required: true, Note: "0 is no limit."}),
	}
	sets := web.Control{Widget: web.CheckboxesWidget, Name: "rulesets", Label: "Rule sets", Required: true, QuietLabel: true}
	for _, set := range published {
		sets.Choices = append(sets.Choices, web.Choice{
			Value: set.Name, Label: set.Name, Chosen: slices.Contains(inputs["rulesets"], set.Name),
		})
	}
	if len(published) == 0 {
		sets.Note = "None is published yet."
	}
	v.rulesets = []*web.Control{
		fill(sets),
		fill(web.Control{Widget: web.CheckboxWidget, Name: "all_rulesets", Label: "All rule sets, also those published later"}),
	}
	v.prompts = fill(web.Control{Widget: web.CheckboxWidget, Name: "prompts", Label: "Offer the prompts of these rule sets"})
	v.levels = []*web.Control{
		level("logs", "Logs", "Everyone’s runs of these rule sets"),
		level("log_files", "Log files", "Files attached to those runs"),
		level("context_files", "Context files", "These rule sets’ reference data"),
		level("storage", "Storage", "Files shared by the whole server"),
	}
	v.data = []*web.Control{fill(web.Control{
		Name: "storage_prefix", Label: "Storage folder", Note: "Such as invoices/2025. Blank is all of storage.",
	})}
	v.tools = []*web.Control{
		fill(web.Control{
			Name: "tools", Label: "Tools", Required: true, QuietLabel: true,
			Note: "Tool names or categories: rulesets, forms, runs, files, authoring, scan. " +
				"A leading “-” excludes. Add manage or actions only for a client that you trust as an operator.",
		}),
		fill(web.Control{Name: "projects", Label: "Projects", Note: "Names, with commas. Their issues need scan among the tools."}),
		fill(web.Control{
			Widget: web.CheckboxWidget, Name: "elicit", Label: "Let the client show forms to its user",
			Note: "Only forms that allow agents, if the client can.",
		}),
	}
	return v
}
