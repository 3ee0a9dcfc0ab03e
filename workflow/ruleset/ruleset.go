// Package ruleset parses, checks and compiles the rule-set language. A compiled
// [RuleSet] is immutable and safe for concurrent use.
package ruleset

import (
	"fmt"
	"iter"
	"regexp"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
	"github.com/fermata/fermata/workflow/access"
)

// A RuleSet is one compiled file.
type RuleSet struct {
	Name, Title, Description string
	Tags                     []string
	// Version is "sha256:" and the hex digest of the parsed content, so comments,
	// layout and the choice of YAML or JSON do not change it.
	Version string
	// File is the name that problems cite, and Source the text as it was given.
	File   string
	Source []byte
	// Sheets are the CSV files of its tables, by the paths that it names.
	Sheets []File

	Inputs, Outputs forms.Fields
	Expose          []string
	Internal        bool
	// Entity is what the rule set judges, and Operations what can be done to that.
	Entity     string
	Operations []string
	HasChecks  bool
	// Key is nil unless starts are keyed.
	Key        *expr.Template
	Timeout    time.Duration
	MatchFirst bool
	// ReadOnly and Destructive are hints for MCP clients.
	ReadOnly, Destructive bool
	Rules                 []*Rule
	Prompts               []*Prompt
	Triggers              []*Trigger
	Tests                 []Test

	// Calls, Effects, Vars and Secrets name, sorted, the rule sets that this one
	// calls directly, its outbound actions, and the vars and secrets that it reads.
	Calls, Effects, Vars, Secrets []string

	written *document.Node
	actions map[string]*Action
	inOrder []*Action
	secrecy secrecy
	linkage
}

// A Rule runs Do when its condition holds, and Else when it does not.
type Rule struct {
	Name, Description string
	Tags              []string
	// Operations are those that the rule applies to; empty means all.
	Operations []string
	// Version is a digest of the rule alone.
	Version string
	// Index is the rule's place in [RuleSet.Rules].
	Index, Line int
	// When is nil for a rule that always fires.
	When     *expr.Expr
	Do, Else []*Action
	// Pattern is nil unless the rule is for source files.
	Pattern *Pattern

	written *document.Node
}

// Action returns the action at a path, or nil.
func (r *RuleSet) Action(path string) *Action { return r.actions[path] }

// Walk yields the rule's actions at every depth, in file order.
func (r *RuleSet) Walk(rule *Rule) iter.Seq[*Action] {
	return func(yield func(*Action) bool) {
		from, _ := slices.BinarySearchFunc(r.inOrder, rule.Index, func(a *Action, index int) int { return a.Rule.Index - index })
		for _, a := range r.inOrder[from:] {
			if a.Rule != rule || !yield(a) {
				return
			}
		}
	}
}

var namePattern = regexp.MustCompile(`^[a-z][a-z0-9_]{0,39}$`)

// publicName is the name of a rule set or prompt.
var publicName = plainText.check(func(p *parser, n *document.Node, name string) {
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
		optional("key", &r.Key, identity.seeing(overInputs).check(checkKey),
			"A template over the inputs. A second start with the same value returns the first run."),
		optional("timeout", &r.Timeout, positiveDuration, "The budget of each active stretch. The default is 30s."),
		optional("match", &r.MatchFirst, matchFirst, "With first, the rule set ends after the first rule that fires. The default is all."),
		{name: "mcp", doc: "Hints for MCP clients.", schema: hints.schema, read: func(p *parser, n *document.Node) {
			hints.read(p, n, "mcp")
		}},
		optional("rules", &r.Rules, ruleList, "The rules, in order. Later rules see earlier writes."),
		optional("expose", &r.Expose, listOf(exposedKey), "The context keys whose values tokens and NATS may see."),
		optional("prompts", &r.Prompts, promptMap, "Message templates that MCP clients offer, by name."),
		optional("triggers", &r.Triggers, triggerList, "What starts runs from outside."),
		optional("tests", &r.Tests, listOf(goldenTest), "Golden tests."),
	}
}

func checkOwnName(p *parser, n *document.Node, name string) {
	p.set.namedAt = n.Position
	if access.IsReserved(name) {
		p.errorf(n, "%q is the name of a built-in MCP tool; choose another", name)
	}
}

var exposedKey = plainText.check(func(p *parser, n *document.Node, name string) {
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
		optional("else", &r.Else, actionList(branchElse), "The actions to run when it does not."),
		optional("pattern", &r.Pattern, patternRule, "What to find in source files, in place of when and do."),
	}
}

// condition is an expression that must give true or false.
var condition = expression.check(func(p *parser, n *document.Node, _ *expr.Expr) {
	if _, isText := n.Scalar.(string); !isText {
		boolean.read(p, n)
	}
})

var ruleList = shape[[]*Rule]{listOf(record("a rule", (*Rule).keys)).schema, func(p *parser, n *document.Node) (rules []*Rule) {
	if !p.isList(n) {
		return nil
	}
	byName := map[string]*Rule{}
	for i, item := range n.Items {
		r := &Rule{Name: fmt.Sprintf("rule_%d", i+1), Index: i, Line: item.Line, Version: item.Digest(), written: item}
		p.rule, rules = r, append(rules, r)
		before := p.errors
		if !r.keys().read(p, item, "a rule") {
			continue
		}
		switch otherwise := item.Key("else"); {
		case otherwise != nil && item.Key("when") == nil && p.errors == before:
			p.errorf(otherwise, "else never runs, as the rule has no when")
		case otherwise == nil && item.Key("do") == nil && r.Pattern == nil && p.errors == before:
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
var operationList = listOf(plainText).check(func(p *parser, _ *document.Node, operations []string) {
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

var ruleOperation = plainText.check(func(p *parser, n *document.Node, operation string) {
	if !slices.Contains(p.set.Operations, operation) {
		p.unknown(n, operation, among(p.set.Operations...), "%q is not among the rule set's operations")
	}
})
