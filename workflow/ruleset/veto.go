package ruleset

import "slices"

// checkVeto refuses a veto that nothing heeds, after which the run would go on as if approved.
func checkVeto(p *parser, n *node, h *Human) {
	if h.Veto == nil || n.key("on_veto") != nil {
		return
	}
	first := len(p.uses)
	if p.action.Loop() != nil { // the next round reads it too
		first = 0
	}
	p.afterwards = append(p.afterwards, func() {
		if h.VetoUnheeded = !slices.ContainsFunc(p.uses[first:], func(u use) bool { return u.reads(h.Into, "vetoed") }); !h.VetoUnheeded {
			return
		}
		remedy := "add on_veto"
		if h.Into != "" {
			remedy += ", or test " + h.Into + ".vetoed afterwards"
		}
		p.errorf(n.key("veto"), "after a veto the run would go on as if approved; %s", remedy)
	})
}

func (u use) reads(name, field string) bool {
	for _, e := range u.exprs {
		for _, ref := range e.Refs() {
			if ref.Name == name && ref.Field == field {
				return true
			}
		}
	}
	return false
}
