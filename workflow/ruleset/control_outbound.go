package ruleset

import "fmt"

// CompareOutbound says what has changed in the outbound actions of the named rule set, and in
// the values that they read. It says nothing of a rule set that is not in before.
func CompareOutbound(name string, before, after map[string]*RuleSet) (changes []string) {
	if before[name] == nil {
		return nil
	}
	was, is := &library{before, map[string]calleeFacts{}}, &library{after, map[string]calleeFacts{}}
	for _, change := range differences(was.outbound(before[name]), is.outbound(after[name])) {
		changes = append(changes, name+": "+change)
	}
	return changes
}

// outbound gives a control for each action that reaches out of the run, and for each value that one reads.
func (l *library) outbound(rs *RuleSet) (controls []control) {
	s := &survey{RuleSet: rs, all: l, writers: map[string][]*Action{}, conditions: map[any]string{}, read: map[string]bool{}}
	taken := map[string]int{}
	for _, a := range rs.inOrder {
		for _, key := range writtenBy(a) {
			s.writers[key] = append(s.writers[key], a)
		}
		if _, isEffect := a.Step.(*Effect); !isEffect {
			continue
		}
		found := s.describe(a)
		if a.Branch == branchNotify || a.Branch == branchEscalate || a.Branch == branchSend { // among their step's settings
			continue
		}
		name := fmt.Sprintf("the %s action in the rule %.80s", a.Name, a.Rule.Name)
		if taken[name]++; taken[name] > 1 {
			name = fmt.Sprintf("%s (number %d)", name, taken[name])
		}
		controls = append(controls, control{name: name, settings: found})
	}
	return append(controls, s.values()...)
}
