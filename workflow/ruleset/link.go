package ruleset

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/suggest"
)

// linkage is what a rule set keeps for Link.
type linkage struct {
	broken     bool
	namedAt    document.Position
	promptsAt  []document.Position
	callSites  []callSite
	resultUses []resultUse
	// The inputs by name, and those that a call must give.
	input        map[string]*forms.Field
	neededInputs []string
	// notReadOnly names an action of its own that pauses or changes something.
	notReadOnly string
}

// A callSite is the values of one rule action. With may be nil.
type callSite struct{ callee, with *document.Node }

// A resultUse selects a field from a key that holds a callee's outputs.
type resultUse struct {
	at  document.Place
	ref expr.Ref
	key *declaration
}

// Link checks the calls of sets, among themselves and to others, which sets replace by name.
// Rule sets may call each other in a circle. Where sets break a call that one of the others makes
// to them, that is a warning.
func Link(sets []*RuleSet, others map[string]*RuleSet) Problems { return link(sets, others, nil) }

type linker struct {
	all map[string]*RuleSet
	// nearby are further names to offer in hints.
	nearby []string
}

func link(sets []*RuleSet, others map[string]*RuleSet, nearby []string) (problems Problems) {
	given := map[string]*RuleSet{}
	for _, set := range slices.Backward(sets) {
		given[set.Name] = set
	}
	l := linker{map[string]*RuleSet{}, nearby}
	maps.Copy(l.all, others)
	maps.Copy(l.all, given)

	prompts := map[string]string{}
	var callers []*RuleSet
	for name, other := range others {
		if given[name] != nil {
			continue
		}
		for _, prompt := range other.Prompts {
			prompts[prompt.Name] = name
		}
		if slices.ContainsFunc(other.Calls, func(callee string) bool { return given[callee] != nil }) {
			callers = append(callers, other)
		}
	}
	for _, set := range sets {
		r := &reporter{file: set.File, source: set.Source}
		if first := given[set.Name]; first != set && set.Name != "" {
			r.errorf(set.namedAt, "the rule set in %s is named %q too", first.File, set.Name)
		}
		for i, prompt := range set.Prompts {
			if owner, taken := prompts[prompt.Name]; taken && owner != set.Name {
				r.errorf(set.promptsAt[i], "the rule set %s has a prompt named %q too", owner, prompt.Name)
			}
			prompts[prompt.Name] = set.Name
		}
		l.checkCalls(r, set)
		problems = append(problems, r.result()...)
	}
	slices.SortFunc(callers, func(a, b *RuleSet) int { return cmp.Compare(a.Name, b.Name) })
	for _, caller := range callers {
		r := &reporter{file: cmp.Or(caller.File, caller.Name), source: caller.Source}
		l.checkCalls(r, caller)
		for _, problem := range r.result() {
			problem.Warning = true
			problems = append(problems, problem)
		}
	}
	return problems
}

func (l linker) names() []string {
	names := slices.AppendSeq(slices.Clone(l.nearby), maps.Keys(l.all))
	slices.Sort(names)
	return slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
}

func (l linker) checkCalls(r *reporter, set *RuleSet) {
	seen := map[string]bool{set.Name: true}
	for _, call := range set.callSites {
		callee := l.all[call.callee.Text]
		if callee == nil {
			// Only a near name is offered: a list of all might show more than the caller may see.
			name := call.callee.Text
			r.errorf(call.callee, "unknown rule set %q%s", name, suggest.Hint(name, r.candidates(name, l.names)))
			continue
		}
		if !callee.broken {
			checkInputs(r, call.callee, call.with, callee)
		}
		if !set.ReadOnly {
			continue
		}
		if culprit := l.findNotReadOnly(callee, seen); culprit != nil {
			r.errorf(call.callee, "a read_only rule set cannot call %s: %s uses %s", callee.Name, culprit.Name, culprit.notReadOnly)
		}
	}
	for _, use := range set.resultUses {
		l.checkResultUse(r, use)
	}
}

func (l linker) findNotReadOnly(set *RuleSet, seen map[string]bool) *RuleSet {
	if set == nil || seen[set.Name] {
		return nil
	}
	if seen[set.Name] = true; set.notReadOnly != "" {
		return set
	}
	for _, name := range set.Calls {
		if culprit := l.findNotReadOnly(l.all[name], seen); culprit != nil {
			return culprit
		}
	}
	return nil
}

func (l linker) checkResultUse(r *reporter, use resultUse) {
	for name := range use.key.callees {
		if callee := l.all[name]; callee == nil || callee.broken || callee.Outputs.Get(use.ref.Field) != nil {
			return
		}
	}
	r.unknown(use.at, use.ref.Field, func() []string {
		fields := use.key.fieldNames()
		for _, name := range slices.Sorted(maps.Keys(use.key.callees)) {
			fields = append(fields, l.all[name].Outputs.Names()...)
		}
		return fields
	}, "unknown field %q of %s", use.ref.Name)
}
