package ruleset

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// CompareControls says, for each rule set that is both in before and in after, what has changed in
// who may start a run or is asked in one. It leaves out the rule sets where nothing has.
func CompareControls(before, after map[string]*RuleSet) map[string][]string {
	was, is := &library{before, map[string]calleeFacts{}}, &library{after, map[string]calleeFacts{}}
	changes := map[string][]string{}
	for name, rs := range after {
		old := before[name]
		if old == nil || old.Version == rs.Version && was.facts(name) == is.facts(name) {
			continue
		}
		for _, change := range differences(was.controls(old), is.controls(rs)) {
			changes[name] = append(changes[name], name+": "+change)
		}
	}
	return changes
}

// A library is rule sets that may call each other.
type library struct {
	sets  map[string]*RuleSet
	known map[string]calleeFacts
}

// calleeFacts cover a rule set and all that it can call.
type calleeFacts struct {
	guards bool
	// logic is a digest of what their results follow from.
	logic string
}

func (l *library) facts(name string) calleeFacts {
	if facts, known := l.known[name]; known {
		return facts
	}
	var facts calleeFacts
	digest, seen := sha256.New(), map[string]bool{}
	for queue := []string{name}; len(queue) > 0; queue = queue[1:] {
		rs := l.sets[queue[0]]
		if rs == nil || seen[rs.Name] {
			continue
		}
		seen[rs.Name], queue = true, append(queue, rs.Calls...)
		for _, key := range []string{"inputs", "outputs", "match", "rules"} {
			if n := rs.written.Get(key); n != nil {
				fmt.Fprint(digest, key, n.Digest())
			}
		}
		facts.guards = facts.guards || slices.ContainsFunc(rs.inOrder, func(a *Action) bool { return a.kind.guard != "" })
	}
	facts.logic = fmt.Sprintf("%x", digest.Sum(nil))
	l.known[name] = facts
	return facts
}

// differences pairs controls that are alike first, since a rule's default name changes with its place, and the rest by name.
func differences(before, after []control) (changes []string) {
	likeness := func(c control) string {
		kind, _, _ := strings.Cut(c.name, " in the rule ")
		return fmt.Sprintf("%q %q", kind, map[string]string(c.settings))
	}
	without := func(controls, others []control) []control {
		alike := map[string]int{}
		for _, c := range others {
			alike[likeness(c)]++
		}
		return slices.DeleteFunc(slices.Clone(controls), func(c control) bool {
			like := likeness(c)
			alike[like]--
			return alike[like] >= 0
		})
	}
	before, after = without(before, after), without(after, before)
	unpaired := map[string]control{}
	for _, c := range after {
		unpaired[c.name] = c
	}
	for _, old := range before {
		if c, paired := unpaired[old.name]; paired {
			changes = append(changes, c.differences(old)...)
			delete(unpaired, c.name)
		} else if !old.derived {
			changes = append(changes, old.name+" is removed")
		}
	}
	for _, c := range after {
		if _, added := unpaired[c.name]; added && !c.derived {
			delete(c.settings, "what comes before it")
			changes = append(changes, strings.TrimSuffix(c.name+" is new, with "+shown(brief(c.settings.String())), ", with "))
		}
	}
	return changes
}

func (c control) differences(old control) (changes []string) {
	paths := slices.AppendSeq(slices.Collect(maps.Keys(old.settings)), maps.Keys(c.settings))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		was, had := old.settings[path]
		is, has := c.settings[path]
		switch at := fmt.Sprintf("in %s, %s", c.name, shown(path)); {
		case !has:
			changes = append(changes, fmt.Sprintf("%s is removed; it was %s", at, shown(was)))
		case !had:
			changes = append(changes, fmt.Sprintf("%s is now %s", at, shown(is)))
		case was == is:
		case shown(was) == shown(is):
			changes = append(changes, fmt.Sprintf("%s has changed: %s", at, shown(is)))
		default:
			changes = append(changes, fmt.Sprintf("%s is now %s; it was %s", at, shown(is), shown(was)))
		}
	}
	return changes
}

// shown gives a brief text on one line, without its digest.
func shown(text string) string {
	if start, _, cut := strings.Cut(text, cutMark); cut {
		text = start + "…"
	}
	return strings.Join(strings.Fields(text), " ")
}
