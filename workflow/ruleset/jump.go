package ruleset

// Stop ends the rule set well.
type Stop struct{}

// Continue goes to the next rule.
type Continue struct{}

// Next goes on with the next item or round of the innermost loop.
type Next struct{}

// Break leaves the innermost loop.
type Break struct{}

// Resume goes on after the action whose on_error it stands in.
type Resume struct{}

// Loop returns the innermost each or repeat whose do holds the action, or nil.
func (a *Action) Loop() *Action {
	for ; a.Parent != nil; a = a.Parent {
		if a.Branch == BranchDo && (a.Parent.Name == "each" || a.Parent.Name == "repeat") {
			return a.Parent
		}
	}
	return nil
}

// Handled returns the action whose on_error is the innermost handler around this one, or nil.
func (a *Action) Handled() *Action {
	for a.Parent != nil && a.Branch == BranchDo {
		a = a.Parent
	}
	if a.Branch != BranchOnError {
		return nil
	}
	return a.Parent
}

var continueStep = bare[Continue]().then(func(p *parser, n *node, _ *Continue) {
	if loop := p.action.Loop(); loop != nil {
		p.errorf(n, "continue goes to the next rule, and would drop the rest of this %s; "+
			"use next for its next round, break to leave it, or resume to go on after a failed action", loop.Name)
	}
})

func inLoop[S any]() shape[*S] {
	return bare[S]().then(func(p *parser, n *node, _ *S) {
		if p.action.Loop() == nil {
			p.errorf(n, "%s stands only inside each or repeat", p.setting)
		}
	})
}

var resumeStep = bare[Resume]().then(func(p *parser, n *node, _ *Resume) {
	if failed := p.action.Handled(); failed != nil {
		failed.Resumes = true
	} else {
		p.errorf(n, "resume stands only in on_error: after an expiry or a veto the run would go on as if approved")
	}
})

// handler is a list that cannot fall through to the action after the one that it handles.
func handler(branch Branch) shape[[]*Action] {
	return actionList(branch).then(func(p *parser, n *node, list []*Action) {
		endings := []string{"stop", "fail", "continue"}
		if p.action.Loop() != nil {
			endings = []string{"stop", "fail", "next", "break"}
		}
		if branch == BranchOnError {
			endings = append(endings, "resume")
		}
		const ending = "%s must end in %s"
		if len(list) == 0 {
			if n.kind == listNode || n.isNull() {
				p.errorf(n, ending, branch, oneOf(endings))
			}
			return
		}
		last, item := list[len(list)-1], n.items[len(list)-1]
		switch last.Step.(type) {
		case nil: // already reported
		case *Stop, *Fail, *Continue, *Next, *Break, *Resume:
			if when := item.key("when"); when != nil {
				p.errorf(when, ending+" without a when", branch, oneOf(endings))
			}
			if last.Resumes {
				p.errorf(item.key("on_error"), "nothing follows the last action of %s, so it cannot be resumed", branch)
			}
		default:
			p.errorf(item, ending, branch, oneOf(endings))
		}
	})
}
