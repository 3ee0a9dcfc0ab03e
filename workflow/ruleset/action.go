package ruleset

import (
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

// A Branch is the key that a list of actions stands under.
type Branch string

// The lists that an action can be in.
const (
	BranchDo       Branch = "do"
	BranchElse     Branch = "else"
	BranchOnError  Branch = "on_error"
	BranchOnExpire Branch = "on_expire"
	BranchOnVeto   Branch = "on_veto"
	BranchNotify   Branch = "notify"
	BranchEscalate Branch = "escalate"
	BranchSend     Branch = "send"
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
	// Step is a pointer to one of the types below.
	Step any

	written *node
}

// Into is the key that takes the action's result, or empty.
func (a *Action) Into() string {
	switch step := a.Step.(type) {
	case *Effect:
		return step.Into
	case *Call:
		return step.Into
	case *Human:
		return step.Into
	case *Receive:
		return step.Into
	case *Table:
		return step.Into
	}
	return ""
}

// Set writes context keys in order.
type Set struct{ Assignments []Assignment }

// An Assignment gives one key a value.
type Assignment struct {
	Key   string
	Value *expr.Template
}

// Call runs another rule set. With, which may be nil, gives a map of its
// inputs; Into may be empty.
type Call struct {
	Ruleset string
	With    *expr.Template
	Into    string
}

// Human pauses on a form.
type Human struct {
	// These templates are never nil: an absent setting holds its default.
	Title, Description                         *expr.Template
	ExpiresIn, MaxUses, AllowAgents, AllowSelf *expr.Template
	// These are nil when absent.
	Assignees, Exclude, Quorum, RemindEvery *expr.Template
	Veto                                    *expr.Expr
	Escalate                                *Escalation

	Fields forms.Fields
	Into   string
	// Notify holds only effects, without into or on_error.
	Notify           []*Action
	OnExpire, OnVeto []*Action
	// VetoUnheeded is set in a stored version that has neither OnVeto nor a read of vetoed.
	VetoUnheeded bool
}

// An Escalation adds the assignees To, and runs Notify, once a form has been open for After.
type Escalation struct {
	After, To *expr.Template
	Notify    []*Action
}

// Receive pauses until JSON is posted to its link. Send holds only effects,
// without into or on_error. ExpiresIn is never nil.
type Receive struct {
	Send      []*Action
	Into      string
	ExpiresIn *expr.Template
	OnExpire  []*Action
}

// Each runs Do once for each item of a list, with the item in the key As.
type Each struct {
	In *expr.Expr
	As string
	Do []*Action
}

// Repeat runs Do, then again unless Until holds, at most Max times.
type Repeat struct {
	Do    []*Action
	Until *expr.Expr
	Max   *expr.Template
}

// Group is the do action: a list under one when or on_error.
type Group struct{ Do []*Action }

// Log writes a message to the run's log. Level gives one of [LogLevels].
// Attach, which may be nil, gives a file or a list of files.
type Log struct{ Level, Message, Attach *expr.Template }

// LogLevels are the levels of a log entry.
var LogLevels = []string{"debug", "info", "warn", "error"}

// Wait is a durable timer. Exactly one of For and Until is set.
type Wait struct{ For, Until *expr.Template }

// Fail ends the rule set in error.
type Fail struct{ Message *expr.Template }

// Effect is an outbound action. Params leaves out into, which is Into.
type Effect struct {
	Params map[string]*expr.Template
	Into   string
	Retry  Retry
}

// Retry says how often an effect is tried: Attempts is at least 1, and Backoff
// is the first delay, which doubles each time.
type Retry struct {
	Attempts int
	Backoff  time.Duration
}

// An EffectSpec describes an outbound action to the parser.
type EffectSpec struct {
	Name, Description string
	// Params are its parameters, without into.
	Params forms.Fields
	// Local marks an action that stays inside the server, such as save. It sees no
	// secrets or link, and cannot stand in notify or send.
	Local bool
	// ReadOnly marks an action that changes nothing, such as load.
	ReadOnly bool
	// Check, if set, judges the parameters together at check time.
	Check func(params map[string]*expr.Template) error
}
