package settings

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/identity"
	"github.com/fermata/fermata/ui/internal/console"
	"github.com/fermata/fermata/workflow/access"
	"github.com/fermata/fermata/workflow/fault"
)

const previewPath = console.NewTokenPath + "/tools"

// A grantPreview is what a token could do and would be offered, or why that cannot be told.
type grantPreview struct {
	abilities, tools []string
	problem          string
}

func (s *Pages) previewGrant(w http.ResponseWriter, r *http.Request, who access.Principal, inputs url.Values) {
	s.Render(w, r, http.StatusOK, grantSummary(s.preview(r.Context(), who, inputs, inputs.Get("_group"))))
}

// preview looks only at what decides the token's reach, so it works before the rest of the form is filled in.
func (s *Pages) preview(ctx context.Context, who access.Principal, inputs url.Values, group string) grantPreview {
	request, _ := readGrant(inputs)
	request.RelayLinks = inputs.Get("relay_links") == "true"
	t, err := s.Identity.CheckToken(ctx, who, identity.TokenRequest{Name: "preview", Grant: request.Grant, Owner: request.Owner})
	p := agentWith(t)
	if err == nil && group != "" {
		p, err = s.Identity.Narrow(ctx, p, group)
	}
	if err != nil {
		return grantPreview{problem: console.RefusalDetails(fault.From(err))[0].Text}
	}
	return s.previewOf(p)
}

func agentWith(t identity.Token) access.Principal {
	return access.Principal{Actor: access.Actor{Kind: access.KindAgent, Email: t.Owner}, Grant: t.Grant}
}

func (s *Pages) previewOf(p access.Principal) grantPreview {
	a := abilities{Principal: p, tools: s.Catalog.Tools(p), scope: strings.Join(p.Grant.Rulesets, ", ")}
	if p.Grant.AllRulesets {
		a.scope = "every rule set, also those published later"
	}
	if a.scope != "" {
		a.starting()
		a.answering()
		a.watching()
		a.authoring()
	}
	a.elsewhere()
	return grantPreview{abilities: a.lines, tools: a.tools}
}

// abilities words what the engine would let a token do, on any surface.
type abilities struct {
	access.Principal
	tools, lines []string
	// scope names its rule sets.
	scope string
}

func (a *abilities) say(holds bool, line string) {
	if holds {
		a.lines = append(a.lines, line)
	}
}

func (a *abilities) usesAny(tools ...string) bool { return slices.ContainsFunc(tools, a.CanUse) }

func (a *abilities) reads(level access.Level) bool { return a.Has(level, access.Read) }

func (a *abilities) saves(level access.Level) bool {
	return a.Has(level, access.Write) && a.CanUse("save_file")
}

func (a *abilities) starting() {
	startable := strings.Join(slices.DeleteFunc(slices.Clone(a.Grant.Rulesets), func(name string) bool { return !a.CanStart(name) }), ", ")
	if a.Grant.AllRulesets {
		startable = strings.Join(slices.DeleteFunc(slices.Clone(a.tools), func(name string) bool {
			return !a.CanCall(name) || a.CanUse(name)
		}), ", ")
		if a.CanStart("") { // so also one of any other name
			startable = "every rule set that its tools do not exclude, also those published later"
		}
	}
	a.say(startable != "", "Start "+startable+", and read the results of its own runs.")
	a.say(startable != "" && a.Grant.RelayLinks,
		"Get links to its own runs’ forms that need no sign-in, and so answer those that name no assignees.")
	a.say(startable != "" && a.CanUse("cancel_run"), "Cancel its own runs.")
	a.say(a.Grant.Prompts, "Offer the prompts of "+a.scope+".")
}

func (a *abilities) answering() {
	whose := " that allow agents, in anyone’s runs of " + a.scope + "."
	a.say(a.CanUse("list_forms"), "List the forms"+whose)
	a.say(a.CanUse("submit_form"), "Answer the forms"+whose)
	a.say(a.CanUse("submit_form") && a.Email != "",
		"Answer or hand over, as "+a.Email+", those of them that are assigned to that person or their roles.")
	a.say(a.CanUse("read_form"), "Read a form of those runs, given its link, unless it is assigned to someone else.")
}

func (a *abilities) watching() {
	g, anyones := a.Grant, " anyone’s runs of "+a.scope
	a.say(a.reads(g.Logs), "Read"+anyones+", with their events and exposed values, also over NATS.")
	a.say(a.CanUse("add_log_entry"), "Write in the logs of those runs.")
	if !a.reads(g.Logs) {
		anyones = " its own runs"
	}
	a.say(a.reads(g.LogFiles), "Read the files attached to"+anyones+".")
	a.say(a.CanUse("attach_log_file"), "Attach files to those runs.")
	a.say(a.reads(g.ContextFiles), "Read the context files of "+a.scope+".")
	a.say(a.saves(g.ContextFiles), "Change those context files.")
}

func (a *abilities) authoring() {
	a.say(a.usesAny("get_ruleset", "compile_ruleset", "list_rules", "explain_rule"), "Read the rules of "+a.scope+".")
	a.say(a.usesAny("check_ruleset", "evaluate_ruleset"), "Check drafts and make dry runs, which change nothing.")
	a.say(a.CanUse("propose_ruleset"), "Propose changes to "+a.scope+", for an administrator to accept.")
	a.say(a.usesAny("list_proposals", "get_proposal"), "Read the proposals for "+a.scope+".")
	a.say(a.CanUse("replay"), "Replay anyone’s past runs through its drafts, which can reveal any of their values, secrets included.")
	a.say(a.CanUse("save_ruleset"), "Change "+a.scope+" at once, with no review.")
	a.say(a.usesAny("delete_ruleset", "set_ruleset_enabled"), "Disable or delete "+a.scope+".")
}

func (a *abilities) elsewhere() {
	g, folder := a.Grant, "all of storage."
	if g.StoragePrefix != "" {
		folder = "the storage folder " + g.StoragePrefix + "."
	}
	a.say(a.reads(g.Storage), "Read the files in "+folder)
	a.say(a.saves(g.Storage), "Change the files in "+folder)
	a.say(a.usesAny("scan_files", "suggest_fix", "verify_fix"), "Check code against pattern rules.")
	projects := strings.Join(g.Projects, ", ") + "."
	a.say(a.usesAny("list_projects", "get_issues"), "Read the issues of the projects "+projects)
	a.say(a.usesAny("report_scan", "resolve_issue"), "Report and resolve issues in the projects "+projects)
	for _, tool := range a.tools {
		action, isAction := strings.CutPrefix(tool, access.ActionToolPrefix)
		a.say(isAction && a.CanPerform(action), "Perform the action "+action+" as this server, with no rule set and no review.")
	}
}
