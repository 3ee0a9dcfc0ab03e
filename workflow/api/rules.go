package api

import (
	"github.com/fermata/fermata/internal/base/journal"
	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/internal/services"
	"github.com/fermata/fermata/workflow/ruleset"
)

func ruleRoutes(e *services.All) resource {
	const one = v1 + "/rulesets/{name}"
	return resource{"rules", []route{{
		method: "GET", path: v1 + "/rules", id: "listRules", summary: "List single rules",
		parameters: paging(
			query("ruleset", "string", "Only those of this rule set."), query("entity", "string", "Only those about this entity."),
			query("operation", "string", "Only those that apply to this operation."), query("tag", "string", "Only those with this tag.")),
		endpoint: paged(func(c *call, page journal.Page) (catalog.RulePage, error) {
			return e.Catalog.Rules(c.ctx, c.by, catalog.RuleFilter{
				Ruleset: c.query("ruleset"), Entity: c.query("entity"), Operation: c.query("operation"), Tag: c.query("tag"), Page: page,
			})
		}),
	}, {
		method: "GET", path: one + "/rules/{rule}", id: "explainRule", summary: "Read one rule in full",
		endpoint: gives(func(c *call) (ruleset.Explanation, error) {
			return e.Catalog.ExplainRule(c.ctx, c.by, c.PathValue("name")+"/"+c.PathValue("rule"))
		}),
	}, {
		method: "GET", path: one + "/compiled", id: "compileRuleset", summary: "Read a checksummed bundle, and the manifest for clients",
		endpoint: gives(func(c *call) (ruleset.Compiled, error) { return e.Catalog.Compile(c.ctx, c.by, c.PathValue("name")) }),
	}, {
		method: "GET", path: one + "/sources", id: "getSources", summary: "Read a version's text and CSV files",
		parameters: []parameter{query("version", "string", "A version or its start; by default, the current one.")},
		endpoint: gives(func(c *call) (sourceList, error) {
			files, err := e.Catalog.Sources(c.ctx, c.by, c.PathValue("name"), c.query("version"))
			return sourceList{files}, err
		}),
	}}}
}

type sourceList struct {
	Files []catalog.SourceFile `json:"files"`
}
