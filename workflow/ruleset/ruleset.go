// Package ruleset parses, checks and compiles the rule-set language. A compiled
// [RuleSet] is immutable and safe for concurrent use.
package ruleset

import (
	"iter"
	"slices"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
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

	written *node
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

	written *node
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
