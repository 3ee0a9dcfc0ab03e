package ruleset

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// ToolNames are the built-in MCP tools. A rule set is a tool too, so it cannot take one of these names.
var ToolNames = strings.Fields(`
	read_form submit_form list_forms
	run_ruleset get_run list_runs read_log cancel_run
	list_files read_file save_file add_log_entry attach_log_file
	list_rulesets get_ruleset list_rules explain_rule check_ruleset evaluate_ruleset compile_ruleset
	derive_ruleset analyze_source read_docs list_actions propose_ruleset list_proposals get_proposal
	save_ruleset delete_ruleset set_ruleset_enabled
	action_http action_email action_publish action_save action_load
	scan_files suggest_fix verify_fix list_projects report_scan get_issues resolve_issue ignore_issue`)

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// publicName is the name of a rule set or prompt.
var publicName = plainText.check(func(p *parser, n *node, name string) {
	if !namePattern.MatchString(name) {
		p.errorf(n, "%q is not a valid name: use up to 40 of a-z, 0-9 and _, with a letter first", suggest.Shorten(name))
	}
}).describedAs(func() schema { return schema{"type": "string", "pattern": namePattern.String()} })

func (r *RuleSet) keys() table {
	r.Timeout = 30 * time.Second
	matchFirst := convert(choice("all", "first"), func(match string) bool { return match == "first" })
	overInputs := func(scope) scope { return sealed("key sees only the inputs", r.Inputs.Names()...) }
	hints := table{
		optional("read_only", &r.ReadOnly, boolean, "The rule set changes nothing and never pauses."),
		optional("destructive", &r.Destructive, boolean, "The rule set may delete or overwrite something."),
	}
	return table{
		optional("$schema", new(string), plainText, "Tells an editor where this schema is."),
		required("name", &r.Name, publicName.then(checkOwnName), "The rule set's name, which is also its MCP tool's."),
		optional("title", &r.Title, plainText, "A name for people."),
		optional("description", &r.Description, plainText, "What the rule set does, for people and models."),
		optional("tags", &r.Tags, listOf(plainText), "Words to find it by."),
		optional("inputs", &r.Inputs, inputFields.then(declareSecrets), "What a start gives. Each input is a context key."),
		optional("entity", &r.Entity, plainText, "What the rule set judges, such as order."),
		optional("operations", &r.Operations, operationList, "What can be done to the entity. The input operation chooses one."),
		optional("outputs", &r.Outputs, outputFields.then(declareSecrets), "The context keys that go back to the caller."),
		optional("internal", &r.Internal, boolean, "Only other rule sets can call this one."),
		optional("key", &r.Key, identity.seeing(overInputs).check(checkKey), "A template over the inputs. A second start with the same value returns the first run."),
		optional("timeout", &r.Timeout, positiveDuration, "The budget of each active stretch. The default is 30s."),
		optional("match", &r.MatchFirst, matchFirst, "With first, the rule set ends after the first rule that fires. The default is all."),
		{name: "mcp", doc: "Hints for MCP clients.", schema: hints.schema, read: func(p *parser, n *node) { hints.read(p, n, "mcp") }},
		optional("rules", &r.Rules, ruleList, "The rules, in order. Later rules see earlier writes."),
		optional("expose", &r.Expose, listOf(exposedKey), "The context keys whose values tokens and NATS may see."),
		optional("prompts", &r.Prompts, promptMap, "Message templates that MCP clients offer, by name."),
		optional("triggers", &r.Triggers, triggerList, "What starts runs from outside."),
		optional("tests", &r.Tests, listOf(goldenTest), "Golden tests."),
	}
}

func checkOwnName(p *parser, n *node, name string) {
	p.set.namedAt = n.position
	if slices.Contains(ToolNames, name) {
		p.errorf(n, "%q is the name of a built-in MCP tool; choose another", name)
	}
}

var exposedKey = plainText.check(func(p *parser, n *node, name string) {
	if p.declared[name] == nil {
		p.unknown(n, name, p.declaredNames, "cannot expose %q: no such key is declared")
	}
})

func (r *Rule) keys() table {
	return table{
		optional("name", &r.Name, plainText, "Names the rule in logs. The default is its place, as in rule_1."),
		optional("description", &r.Description, plainText, "Why the rule exists."),
		optional("tags", &r.Tags, listOf(plainText), "Words to find it by."),
		optional("operations", &r.Operations, listOf(ruleOperation), "The operations that the rule applies to. The default is all."),
		optional("when", &r.When, condition, "An expression. Without it the rule always fires."),
		optional("do", &r.Do, actionList(BranchDo), "The actions to run when the rule fires."),
		optional("else", &r.Else, actionList(BranchElse), "The actions to run when it does not."),
		optional("pattern", &r.Pattern, patternRule, "What to find in source files, in place of when and do."),
	}
}

// condition is an expression that must give true or false.
var condition = expression.check(func(p *parser, n *node, _ *expr.Expr) {
	if _, isText := n.scalar.(string); !isText {
		boolean.read(p, n)
	}
})

var ruleList = shape[[]*Rule]{listOf(record("a rule", (*Rule).keys)).schema, func(p *parser, n *node) (rules []*Rule) {
	if !p.isList(n) {
		return nil
	}
	byName := map[string]*Rule{}
	for i, item := range n.items {
		r := &Rule{Name: fmt.Sprintf("rule_%d", i+1), Index: i, Line: item.line, Version: item.digest(), written: item}
		p.rule, rules = r, append(rules, r)
		before := p.errors
		if !r.keys().read(p, item, "a rule") {
			continue
		}
		switch otherwise := item.key("else"); {
		case otherwise != nil && item.key("when") == nil && p.errors == before:
			p.errorf(otherwise, "else never runs, as the rule has no when")
		case otherwise == nil && item.key("do") == nil && r.Pattern == nil && p.errors == before:
			p.errorf(item, `a rule needs "do"`)
		}
		if first := byName[r.Name]; first != nil {
			p.errorf(item, "the rule at line %d is named %q too", first.Line, suggest.Shorten(r.Name))
		}
		byName[r.Name] = r
	}
	return rules
}}

// operationList declares the input that chooses among the operations, unless the rule set has.
var operationList = listOf(plainText).check(func(p *parser, _ *node, operations []string) {
	if p.set.input["operation"] != nil || len(operations) == 0 {
		return
	}
	f := &forms.Field{Name: "operation", Type: forms.String, Required: true, Description: "What is being done."}
	for _, operation := range operations {
		f.Options = append(f.Options, operation)
	}
	p.set.Inputs, p.set.input[f.Name], p.set.neededInputs = append(p.set.Inputs, f), f, append(p.set.neededInputs, f.Name)
	p.declare(f.Name).open = true
})

var ruleOperation = plainText.check(func(p *parser, n *node, operation string) {
	if !slices.Contains(p.set.Operations, operation) {
		p.unknown(n, operation, among(p.set.Operations...), "%q is not among the rule set's operations")
	}
})
