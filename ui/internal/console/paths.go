package console

import "net/url"

// RulesetPath leads to a rule set's diagram, and begins the paths of its other pages.
func RulesetPath(name string) string { return "/rulesets/" + url.PathEscape(name) }

// ProposalPath leads to a proposal's page.
func ProposalPath(id string) string { return "/proposals/" + url.PathEscape(id) }

// NewTokenPath leads to the form that makes a token.
const NewTokenPath = "/settings/mcp/tokens/new"
