package ruleset

import (
	"fmt"
	"slices"
	"strconv"
)

func actionList(branch Branch) shape[[]*Action] {
	return shape[[]*Action]{refer("actions"), func(p *parser, n *node) (list []*Action) {
		if !p.isList(n) {
			return nil
		}
		parent, prefix := p.action, strconv.Itoa(p.rule.Index)
		if parent != nil {
			prefix = parent.Path
		}
		for i, item := range n.items {
			a := &Action{Path: fmt.Sprintf("%s.%s.%d", prefix, branch, i), Line: item.line, Rule: p.rule, Parent: parent, Branch: branch, written: item}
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

func (p *parser) readAction(n *node) {
	kind, ok := p.kindOf(n)
	if !ok {
		for _, item := range n.items {
			if into := item.get("into"); into != nil { // or each use of it would be reported too
				p.declare(into.text).open = true
			}
		}
		return
	}
	p.action.Name = kind.name
	p.action.keys(kind).read(p, n, "an item with "+kind.name)
	if kind.effect != nil {
		p.set.Effects = append(p.set.Effects, kind.name)
	}
	if kind.pauses || kind.effect != nil && !kind.effect.ReadOnly {
		p.changesOrPauses(n.key(kind.name), kind.name)
	}
}

func (p *parser) changesOrPauses(at *node, what string) {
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
func (p *parser) kindOf(n *node) (found actionKind, ok bool) {
	defer p.unreadable()()
	if n.kind != mapNode {
		p.mismatchOf(n, "an action", "a map such as stop: {}")
		return found, false
	}
	for _, k := range n.keys {
		kind, isAction := p.kind(k.text)
		if isAction && ok {
			p.errorf(k, `an item holds one action, but this has %s and %s; start a new item with "-", or indent this key`, found.name, kind.name)
			return found, false
		}
		if isAction {
			found, ok = kind, true
		}
	}
	if ok {
		return found, true
	}
	i := slices.IndexFunc(n.keys, func(k *node) bool { return !slices.Contains(modifiers, k.text) })
	if i < 0 {
		p.errorf(n, "this item has no action")
		return found, false
	}
	p.unknown(n.keys[i], n.keys[i].text, p.actionNames, "unknown action %q")
	p.respell(n, n.keys[i], p.actionNames())
	return p.kind(n.keys[i].text)
}

func (p *parser) actionNames() []string {
	names := make([]string, len(p.kinds))
	for i, k := range p.kinds {
		names[i] = k.name
	}
	return names
}
