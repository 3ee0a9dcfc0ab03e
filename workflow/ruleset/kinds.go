package ruleset

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/fermata/fermata/internal/core/document"
)

// An actionKind is one action of the language.
type actionKind struct {
	name, doc string
	// order is its place in the list of actions.
	order int
	// pauses keeps it out of a read-only rule set.
	pauses bool
	// loops makes its do the list that next and break act on.
	loops bool
	// jumps and fails mark the actions that never go on to the next one. A handler must end in one.
	jumps, fails bool
	// guard is what a reviewer's notices call it, if it can hold a run up until someone, or something, agrees.
	guard string

	step   shape[Step]
	effect *EffectSpec
}

// builtIns are in order, and fixed once the package is initialised.
var builtIns []actionKind

// register adds a control action to the language. Package run must define what it does.
func register[S Step](step shape[S], kind actionKind) {
	kind.step = asStep(step)
	builtIns = append(builtIns, kind)
	slices.SortFunc(builtIns, func(a, b actionKind) int { return a.order - b.order })
}

func asStep[S Step](step shape[S]) shape[Step] { return convert(step, func(s S) Step { return s }) }

// actionKinds lists the control actions, then the outbound ones.
func actionKinds(effects []EffectSpec) []actionKind {
	kinds := slices.Clone(builtIns)
	for _, spec := range effects {
		// A program's own action keeps its name when the language gains one like it.
		kinds = slices.DeleteFunc(kinds, func(k actionKind) bool { return k.name == spec.Name })
		kinds = append(kinds, actionKind{name: spec.Name, doc: spec.Description, step: asStep(effectStep(spec)), effect: &spec})
	}
	return kinds
}

// modifiers are the keys that stand beside an action's own.
var modifiers = []string{"when", "on_error", "retry"}

func (a *Action) keys(kind actionKind) table {
	keys := table{
		required(kind.name, &a.Step, kind.step, kind.doc),
		optional("when", &a.When, condition, "An expression. The action is skipped unless it holds."),
		optional("on_error", &a.OnError, handler(BranchOnError).seeing(adding(errorLocal)),
			"The actions to run if this one fails. They see error, and end in stop, fail, continue, next, break or resume."),
	}
	const retryDoc = "Try an outbound action again after a failure."
	return append(keys, key{name: "retry", doc: retryDoc, schema: retryPolicy.schema, read: func(p *parser, n *document.Node) {
		if effect, ok := a.Step.(*Effect); ok {
			effect.Retry = *retryPolicy.read(p, n)
		} else {
			p.errorf(n, "retry is only for outbound actions")
		}
	}})
}

func actionList(branch Branch) shape[[]*Action] {
	return shape[[]*Action]{refer("actions"), func(p *parser, n *document.Node) (list []*Action) {
		if !p.isList(n) {
			return nil
		}
		parent, prefix := p.action, strconv.Itoa(p.rule.Index)
		if parent != nil {
			prefix = parent.Path
		}
		for i, item := range n.Items {
			a := &Action{
				Path: fmt.Sprintf("%s.%s.%d", prefix, branch, i), Line: item.Line,
				Rule: p.rule, Parent: parent, Branch: branch, written: item,
			}
			p.action, p.set.actions[a.Path] = a, a
			p.set.inOrder = append(p.set.inOrder, a)
			p.readAction(item)
			if i > 0 {
				list[i-1].Next = a
			}
			list = append(list, a)
		}
		p.action = parent
		return list
	}}
}

func (p *parser) readAction(n *document.Node) {
	kind, ok := p.kindOf(n)
	if !ok {
		for _, item := range n.Items {
			if into := item.Get("into"); into != nil { // or each use of it would be reported too
				p.declare(into.Text).open = true
			}
		}
		return
	}
	p.action.Name, p.action.kind = kind.name, kind
	p.action.keys(kind).read(p, n, "an item with "+kind.name)
	if kind.effect != nil {
		p.set.Effects = append(p.set.Effects, kind.name)
	}
	if kind.pauses || kind.effect != nil && !kind.effect.ReadOnly {
		p.changesOrPauses(n.Key(kind.name), kind.name)
	}
}

func (p *parser) changesOrPauses(at *document.Node, what string) {
	if p.set.notReadOnly = what; p.set.ReadOnly {
		p.errorf(at, "a read_only rule set cannot use %s", what)
	}
}

func (p *parser) kind(name string) (actionKind, bool) {
	if i := slices.IndexFunc(p.kinds, func(k actionKind) bool { return k.name == name }); i >= 0 {
		return p.kinds[i], true
	}
	return actionKind{}, false
}

// kindOf finds the one action key of a list item.
func (p *parser) kindOf(n *document.Node) (found actionKind, ok bool) {
	defer p.unreadable()()
	if n.Kind != document.Map {
		p.mismatchOf(n, "an action", "a map such as stop: {}")
		return found, false
	}
	for _, k := range n.Keys {
		kind, isAction := p.kind(k.Text)
		if isAction && ok {
			p.errorf(k, `an item holds one action, but this has %s and %s; start a new item with "-", or indent this key`,
				found.name, kind.name)
			return found, false
		}
		if isAction {
			found, ok = kind, true
		}
	}
	if ok {
		return found, true
	}
	i := slices.IndexFunc(n.Keys, func(k *document.Node) bool { return !slices.Contains(modifiers, k.Text) })
	if i < 0 {
		p.errorf(n, "this item has no action")
		return found, false
	}
	p.unknown(n.Keys[i], n.Keys[i].Text, p.actionNames, "unknown action %q")
	p.respell(n, n.Keys[i], p.actionNames())
	return p.kind(n.Keys[i].Text)
}

func (p *parser) actionNames() []string {
	names := make([]string, len(p.kinds))
	for i, k := range p.kinds {
		names[i] = k.name
	}
	return names
}
