package ruleset

import (
	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/internal/core/look"
)

// A Branch is the key that a list of actions stands under.
type Branch string

// The lists that an action can be in.
const (
	BranchDo       Branch = "do"
	branchElse     Branch = "else"
	BranchOnError  Branch = "on_error"
	branchOnExpire Branch = "on_expire"
	branchOnVeto   Branch = "on_veto"
	branchNotify   Branch = "notify"
	branchEscalate Branch = "escalate"
	branchSend     Branch = "send"
)

// An Action is one item of a list of actions, linked to its surroundings so
// that a run can continue from nothing but its Path.
type Action struct {
	// Path is the rule's index, then each branch and index on the way down, as in
	// "2.do.0.on_expire.1". Paused runs store it: its form never changes.
	Path string
	// Name is the action's key, such as "set".
	Name string
	Line int
	Rule *Rule
	// Parent holds this action in its Branch; it is nil directly under the rule.
	Parent *Action
	Branch Branch
	// Next is nil for the last action of a list.
	Next *Action

	When    *expr.Expr
	OnError []*Action
	// Resumes is set if OnError can go on after this action.
	Resumes bool
	Step    Step

	kind    actionKind
	written *document.Node
}

// A Step is what stands under an action's key. Each kind has a file named action_*.go, which registers it.
// A step also implements those of the interfaces below that apply to it.
type Step interface{ summary() Summary }

type (
	// A storingStep has a result, and names the key that takes it, which may be empty.
	storingStep interface{ resultKey() string }
	// A writingStep puts the values of expressions into keys.
	writingStep interface{ writes() []write }
	// A testingStep has conditions of its own.
	testingStep interface{ conditions() []*expr.Expr }
	// An askingStep turns to people, and warns where a caller could choose them.
	askingStep interface{ checkChoosers(chooser) }
	// A reachingStep lets something out of the run, or someone in, and words that for a reviewer.
	reachingStep interface {
		addReach(reach map[string]bool, a *Action)
	}
)

// Into is the key that takes the action's result, or empty.
func (a *Action) Into() string {
	if step, ok := a.Step.(storingStep); ok {
		return step.resultKey()
	}
	return ""
}

// A Summary is an action in a few words, as a diagram shows it. Any part may be empty.
type Summary struct {
	Tone look.Tone
	Icon look.Icon
	// Label stands in for the action's name. Calls is the rule set that it runs.
	Label, Detail, Calls string
	Lists                []List
}

// A List is the actions in one branch of another.
type List struct {
	Label   string
	Actions []*Action
}

// Summary describes the action. Its lists end with on_error.
func (a *Action) Summary() Summary {
	s := a.Step.summary()
	s.Lists = append(s.Lists, List{"On error", a.OnError})
	return s
}
