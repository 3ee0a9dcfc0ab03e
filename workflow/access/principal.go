// Package access says who is calling and what they may do. It decides nothing
// alone: the engine asks it on every call.
package access

import (
	"slices"
	"strings"
)

// A Kind says how a principal proved itself.
type Kind string

// The kinds of principal.
const (
	// KindLink holds only a form's link.
	KindLink Kind = "link"
	// KindUser signed in, or proved an e-mail address.
	KindUser Kind = "user"
	// KindAgent holds a connection token.
	KindAgent Kind = "agent"
	// KindOperator holds the admin token, or embeds the engine.
	KindOperator Kind = "operator"
	// KindTrigger is a schedule, webhook or subject that starts a run.
	KindTrigger Kind = "trigger"
)

// AdminRole is the role of users who manage the server.
const AdminRole = "admin"

// An Actor is what events record of a principal.
type Actor struct {
	Kind Kind `json:"kind"`
	// ID is a connection token's id.
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	// Email is in lower case. An agent's is its owner's.
	Email string `json:"email,omitempty"`
}

// String is the address, else the name, else the kind.
func (a Actor) String() string {
	for _, s := range []string{a.Email, a.Name} {
		if s != "" {
			return s
		}
	}
	return string(a.Kind)
}

// A Principal is a caller. The zero Principal may do nothing.
type Principal struct {
	Actor
	// Roles are a user's, or those of an agent's owner. They give an agent no
	// rights but being an assignee.
	Roles []string
	// Grant is an agent's.
	Grant Grant

	groups []Selector
}

// Operator returns the principal that may do everything but answer for an assignee.
func Operator() Principal { return Principal{Actor: Actor{Kind: KindOperator, Name: "operator"}} }

// LinkHolder returns the principal of someone who has nothing but a link.
func LinkHolder() Principal { return Principal{Actor: Actor{Kind: KindLink}} }

// User returns a person whose address the caller has verified.
func User(email string, roles ...string) Principal {
	email = strings.ToLower(email)
	return Principal{Actor: Actor{Kind: KindUser, Name: email, Email: email}, Roles: roles}
}

// IsAdmin reports whether p manages the server.
func (p Principal) IsAdmin() bool {
	return p.Kind == KindOperator || p.Kind == KindUser && slices.Contains(p.Roles, AdminRole)
}

// Within returns p narrowed to a group's tools. It never widens p.
func (p Principal) Within(group Selector) Principal {
	p.groups = append(slices.Clip(p.groups), group)
	return p
}

// Reaches reports whether a rule set is in p's scope.
func (p Principal) Reaches(ruleset string) bool {
	return p.IsAdmin() || p.Kind == KindAgent && (p.Grant.AllRulesets || slices.Contains(p.Grant.Rulesets, ruleset))
}

// Has reports whether p has the level needed, given the level that its grant holds.
func (p Principal) Has(held, needed Level) bool {
	return p.IsAdmin() || p.Kind == KindAgent && held.includes(needed)
}

// CanUse reports whether p may use a built-in tool, on any surface.
func (p Principal) CanUse(name string) bool {
	t, known := toolNamed(name)
	return known && (p.selects(t) || p.OnlyForPatterns(name)) && (p.IsAdmin() || t.needs == nil || t.needs(p.Grant))
}

// CanCall reports whether p may use a rule set's own tool.
func (p Principal) CanCall(ruleset string) bool {
	return p.Reaches(ruleset) && p.selects(tool{name: ruleset, category: "rulesets"})
}

// CanStart reports whether p may start a rule set: by its own tool or, unless that
// is excluded by name, by run_ruleset.
func (p Principal) CanStart(ruleset string) bool {
	excludes := func(s Selector) bool { return s.excludes(tool{name: ruleset}) }
	return p.CanCall(ruleset) ||
		p.Reaches(ruleset) && p.CanUse("run_ruleset") && !excludes(p.Grant.selector()) && !slices.ContainsFunc(p.groups, excludes)
}

// CanPerform reports whether p may run an outbound action by itself, as the tool action_NAME.
func (p Principal) CanPerform(action string) bool {
	return p.selects(tool{name: ActionToolPrefix + action, category: "actions"})
}

func (p Principal) selects(t tool) bool {
	omits := func(s Selector) bool { return !s.selects(t) }
	return p.IsAdmin() || p.Kind == KindAgent && !omits(p.Grant.selector()) && !slices.ContainsFunc(p.groups, omits)
}
