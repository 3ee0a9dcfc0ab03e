package ruleset

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

// A control is a part of a rule set that has a say in who may start a run, or who is asked in it.
// It is read from the text, less what is known to have no say, so a new key of the language counts by default.
type control struct {
	name     string
	settings settings
	// derived marks a control that exists only because another reads it.
	derived bool
}

// settings are a control's values, by their paths.
type settings map[string]string

var (
	// sayNothing are the keys of a rule set, and of a step, that decide nothing about people.
	sayNothing     = strings.Fields("$schema name title description tags entity inputs outputs expose timeout mcp rules prompts tests")
	stepSayNothing = strings.Fields("title description fields message fix field client remind_every")

	word = regexp.MustCompile(`[A-Za-z_]\w*`)
)

// brief bounds a text. Past cutMark stands a digest of all of it, so texts that differ still do.
func brief(text string) string {
	if len(text) <= 200 {
		return text
	}
	start, _, _ := strings.Cut(fmt.Sprintf("%.160s", text), cutMark)
	return fmt.Sprintf("%s%s%x", start, cutMark, sha256.Sum256([]byte(text)))
}

const cutMark = "\x00"

// A survey finds the controls of one rule set, in time that is in proportion to its text.
type survey struct {
	*RuleSet
	all *library
	// writers are by context key, and conditions by the action or rule that they lead to.
	writers    map[string][]*Action
	conditions map[any]string
	// read holds each word that a control depends on, and unread those whose writers are still to be looked at.
	read   map[string]bool
	unread []string
	// deciding holds the context keys among them.
	deciding map[string]bool
}

func (l *library) controls(rs *RuleSet) []control {
	s := &survey{RuleSet: rs, all: l, writers: map[string][]*Action{}, conditions: map[any]string{}, read: map[string]bool{}}
	start := control{name: "the rule set", settings: settings{}}
	s.flatten(start.settings, "", rs.written, sayNothing)
	s.read, s.unread = map[string]bool{}, nil // triggers and keys see no context
	guards, lastGuard := map[*Action]settings{}, 0
	for i, a := range rs.inOrder {
		for _, key := range writtenBy(a) {
			s.writers[key] = append(s.writers[key], a)
		}
		if s.guards(a) {
			guards[a], lastGuard = s.describe(a), i
		}
	}
	for _, a := range rs.inOrder[:lastGuard] {
		if a.kind.jumps {
			s.condition(a)
		}
	}
	values := s.values()
	return slices.Concat([]control{start}, s.inSequence(guards), values, s.usesOfAnswers(guards))
}

// guards reports whether an action can keep a run from going on, or depends on who started it.
func (s *survey) guards(a *Action) bool {
	switch step := a.Step.(type) {
	case *Check:
		return step.Blocks()
	case *Call:
		if s.all.facts(step.Ruleset).guards {
			return true
		}
	}
	first := a.Parent == nil && strings.HasSuffix(a.Path, ".0")
	return a.kind.guard != "" || readsStarter(a.When) || first && readsStarter(a.Rule.When)
}

func readsStarter(e *expr.Expr) bool {
	return e != nil && slices.ContainsFunc(e.Refs(), func(ref expr.Ref) bool { return ref.Name == "run" && ref.Field != "id" })
}

func writtenBy(a *Action) (keys []string) {
	step := a.written.Get(a.Name)
	if _, ok := a.Step.(*Set); ok {
		return step.Names()
	}
	for _, n := range []*document.Node{step.Get("into"), step.Get("as")} {
		if n != nil {
			keys = append(keys, n.Text)
		}
	}
	return keys
}

// depend notes that a control depends on the keys that a text may name.
func (s *survey) depend(text string) {
	for _, name := range word.FindAllString(text, -1) {
		if !s.read[name] {
			s.read[name], s.unread = true, append(s.unread, name)
		}
	}
}

// flatten adds each value under n, but for the keys in skip.
func (s *survey) flatten(into settings, path string, n *document.Node, skip []string) {
	below := func(name string) string { return brief(strings.TrimPrefix(path+"."+name, ".")) }
	switch {
	case n.Content != nil:
		into[path] = brief(n.Text + cutMark + n.Digest())
		s.depend(expr.Text(n.Content.Value()))
	case n.Kind == document.Map && (len(n.Keys) > 0 || path == ""):
		for i, k := range n.Keys {
			if k.Text == "if" { // a table's columns
				s.depend(strings.Join(n.Items[i].Names(), " "))
			}
			if !slices.Contains(skip, k.Text) {
				s.flatten(into, below(k.Text), n.Items[i], nil)
			}
		}
	case n.Kind == document.List && slices.ContainsFunc(n.Items, func(item *document.Node) bool { return item.Kind == document.Map }):
		for i, item := range n.Items {
			s.flatten(into, below(fmt.Sprint(i+1)), item, nil)
		}
	default:
		text := expr.Text(n.Value())
		into[path] = brief(text)
		s.depend(text)
	}
}

// describe gives an action's settings, and when it is reached.
func (s *survey) describe(a *Action) settings {
	found := settings{}
	if step := a.written.Get(a.Name); step.Kind == document.Map {
		skip := stepSayNothing
		if a.kind.guard == "" {
			skip = []string{"do"} // the actions in there speak for themselves
		}
		s.flatten(found, "", step, skip)
	}
	s.flatten(found, "", a.written, []string{a.Name, "when"})
	if condition := s.condition(a); condition != "" {
		found["the condition"] = condition
	}
	return found
}

func both(a, b string) string {
	if a == "" || b == "" {
		return brief(a + b)
	}
	return brief(a + "; " + b)
}

// writtenAt gives some keys of a map as text, and notes what they depend on.
func (s *survey) writtenAt(n *document.Node, keys ...string) (text string) {
	for _, key := range keys {
		if item := n.Get(key); item != nil {
			value := expr.Text(item.Value())
			s.depend(value)
			text = both(text, strings.TrimPrefix(key+" ", "when ")+value)
		}
	}
	return text
}

// condition tells when an action is reached, and what catches its failure from outside.
func (s *survey) condition(a *Action) string {
	if _, known := s.conditions[a]; !known {
		around := s.ruleCondition(a.Rule)
		if a.Parent != nil {
			around = s.inside(a.Parent)
		}
		if a.Branch != BranchDo {
			around = both(around, "under "+string(a.Branch))
		}
		s.conditions[a] = both(around, s.writtenAt(a.written, "when"))
	}
	return s.conditions[a]
}

// within stands for the lists under an action.
type within struct{ *Action }

func (s *survey) inside(a *Action) string {
	if _, known := s.conditions[within{a}]; !known {
		loop := s.writtenAt(a.written.Get(a.Name), "in", "until", "max")
		s.conditions[within{a}] = both(both(s.condition(a), loop), s.writtenAt(a.written, "on_error"))
	}
	return s.conditions[within{a}]
}

func (s *survey) ruleCondition(r *Rule) string {
	if _, known := s.conditions[r]; !known {
		s.conditions[r] = s.writtenAt(r.written, "when", "operations")
		if s.MatchFirst && r.Index > 0 {
			s.conditions[r] = both(s.conditions[r], "unless an earlier rule fires: "+cmp.Or(s.ruleCondition(s.Rules[r.Index-1]), "true"))
		}
	}
	return s.conditions[r]
}

// values gives a control for each context key that another depends on, however indirectly.
func (s *survey) values() (controls []control) {
	for s.deciding = map[string]bool{}; len(s.unread) > 0; s.unread = s.unread[1:] {
		key := s.unread[0]
		c := control{name: "the deciding value " + key, settings: settings{}, derived: true}
		if s.input[key] != nil {
			if inputs := s.written.Get("inputs"); inputs != nil && inputs.Get(key) != nil {
				s.flatten(c.settings, "input", inputs.Get(key), []string{"label", "description", "placeholder", "widget"})
			}
		}
		for i, a := range s.writers[key] {
			c.settings[fmt.Sprint("source ", i+1)] = s.source(a, key)
		}
		if len(c.settings) > 0 {
			controls, s.deciding[key] = append(controls, c), true
		}
	}
	return controls
}

// source tells how an action comes by the value that it writes to a key.
func (s *survey) source(a *Action, key string) string {
	if a.kind.guard != "" { // a control of its own
		return a.Name
	}
	switch step := a.Step.(type) {
	case *Set:
		return both(strings.TrimPrefix(s.writtenAt(a.written.Get(a.Name), key), key+" "), s.condition(a))
	case *Call:
		return both("the rule set "+step.Ruleset+cutMark+s.all.facts(step.Ruleset).logic, s.describe(a).String())
	}
	return both(a.Name, s.describe(a).String())
}

func (s settings) String() string {
	var pairs []string
	for _, path := range slices.Sorted(maps.Keys(s)) {
		pairs = append(pairs, path+": "+s[path])
	}
	return strings.Join(pairs, ", ")
}

// inSequence names the guards, and tells each what stands between it and the one before: what
// has happened by the time that someone is asked, and what may skip the question.
func (s *survey) inSequence(guards map[*Action]settings) (controls []control) {
	var before []string
	taken := map[string]int{}
	for _, a := range s.inOrder {
		found, isGuard := guards[a]
		if !isGuard {
			before = append(before, s.bearing(a)...)
			continue
		}
		if len(before) > 0 {
			found["what comes before it"] = brief(strings.Join(before, ", then "))
		}
		kind := cmp.Or(a.kind.guard, a.Name)
		if _, isCall := a.Step.(*Call); isCall {
			kind = "call"
		}
		name := brief(fmt.Sprintf("the %s in the rule %.80s", kind, a.Rule.Name))
		if taken[name]++; taken[name] > 1 {
			name = fmt.Sprintf("%s (number %d)", name, taken[name])
		}
		controls, before = append(controls, control{name: name, settings: found}), []string{kind}
	}
	return controls
}

// bearing says what an action means for the guards after it, if anything.
func (s *survey) bearing(a *Action) (said []string) {
	if a.Branch == branchNotify || a.Branch == branchEscalate || a.Branch == branchSend { // among their step's settings
		return nil
	}
	switch step := a.Step.(type) {
	case *Effect:
		return []string{strings.TrimSpace(a.Name + " " + s.writtenAt(a.written.Get(a.Name), "method", "url", "to", "subject", "path"))}
	case *Call:
		return []string{"a call of " + step.Ruleset}
	}
	if a.kind.jumps {
		return []string{strings.TrimSuffix(a.Name+" when "+s.condition(a), " when ")}
	}
	for _, key := range writtenBy(a) {
		if s.deciding[key] {
			said = append(said, a.Name+" "+key)
		}
	}
	return said
}

// answerKeys names the keys that hold a guard's answer, or are set from one.
func (s *survey) answerKeys(guards map[*Action]settings) map[string]bool {
	keys := map[string]bool{}
	isAnswer := func(name string) bool { return keys[name] }
	for _, a := range s.inOrder {
		_, isGuard := guards[a]
		_, isSet := a.Step.(*Set)
		for i, key := range writtenBy(a) {
			if isGuard || isSet && slices.ContainsFunc(wordsIn(a.written.Get(a.Name).Items[i]), isAnswer) {
				keys[key] = true
			}
		}
	}
	return keys
}

func wordsIn(n *document.Node) []string {
	return slices.Compact(slices.Sorted(slices.Values(word.FindAllString(expr.Text(n.Value()), -1))))
}

// usesOfAnswers gives a control for the key of each answer: a form decides nothing once nobody heeds it.
func (s *survey) usesOfAnswers(guards map[*Action]settings) (controls []control) {
	keys, uses := s.answerKeys(guards), map[string][]string{}
	note := func(n *document.Node, use string) {
		if n == nil {
			return
		}
		use = brief(use + expr.Text(n.Value()))
		for _, key := range wordsIn(n) {
			if keys[key] {
				uses[key] = append(uses[key], use)
			}
		}
	}
	names := func(actions []*Action) (text string) {
		for _, a := range actions {
			text = both(text, a.Name)
		}
		return text
	}
	for _, r := range s.Rules {
		note(r.written.Get("when"), strings.TrimSuffix(names(r.Do)+", else "+names(r.Else), ", else ")+" when ")
	}
	for _, a := range s.inOrder {
		note(a.written.Get("when"), a.Name+" when ")
		if _, ok := a.Step.(*Set); ok {
			note(a.written.Get(a.Name), "set ")
		}
	}
	for _, key := range slices.Sorted(maps.Keys(keys)) {
		c := control{name: "the answer " + key, settings: settings{}, derived: true}
		for i, use := range uses[key] {
			c.settings[fmt.Sprint("use ", i+1)] = use
		}
		controls = append(controls, c)
	}
	return controls
}
