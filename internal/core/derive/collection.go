package derive

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/fermata/fermata/internal/core/expr"
)

func (d *deriver) arrayKeyword(s schema, keyword string, v value) string {
	at, item := s.at(keyword), v.variable()
	after := func(skipped int) string {
		list := v.source
		if skipped > 0 {
			list = fmt.Sprintf("%s.slice(min(%d, size(%[1]s)), size(%[1]s))", v, skipped)
		}
		return every(list, item, d.condition(at, v.row(item)))
	}
	switch {
	case keyword == "uniqueItems" && at.value == true:
		return fmt.Sprintf("size(%s.distinct()) == size(%[1]s)", v)
	case keyword == "uniqueItems" && at.value != false:
		return d.drop(at, malformed)
	case keyword == "contains":
		return d.contains(s, v)
	case keyword == "prefixItems", keyword == "items" && at.list() != nil:
		var terms []string
		for i, position := range at.items() {
			terms = append(terms, or(fmt.Sprintf("size(%s) <= %d", v, i), d.condition(position, v.row(fmt.Sprintf("%s[%d]", v, i)))))
		}
		return and(terms...)
	case keyword == "items" && d.draft == draft2020:
		return after(len(s.at("prefixItems").list()))
	case keyword == "items":
		return after(0)
	case keyword == "additionalItems" && s.at("items").list() != nil:
		return after(len(s.at("items").list()))
	}
	return always
}

func (d *deriver) contains(s schema, v value) string {
	var least, most json.Number
	if d.draft > draft7 {
		least, _ = s.at("minContains").value.(json.Number)
		most, _ = s.at("maxContains").value.(json.Number)
	}
	count := func() string {
		return fmt.Sprintf("size(%s.filter(%s, %s))", v, v.variable(), d.condition(s.at("contains"), v.row(v.variable())))
	}
	term := count() + " >= " + string(cmp.Or(least, "1"))
	if most == "" {
		return term
	}
	return and(term, d.exactly(s.at("maxContains"), func() string { return count() + " <= " + string(most) }))
}

func (d *deriver) objectKeyword(s schema, keyword string, v value) string {
	at, key := s.at(keyword), v.variable()
	var terms []string
	switch {
	case keyword == "required":
		if at.list() == nil {
			return d.drop(at, malformed)
		}
		for _, name := range at.texts() {
			terms = append(terms, v.present(name))
		}
	case keyword == "propertyNames":
		return every(v.names(), key, d.condition(at, value{source: key, loops: v.loops + 1}))
	case keyword == "additionalProperties":
		return d.someMembers(at, v, d.keys(s.at("properties")), d.keys(s.at("patternProperties")), false)
	case at.object() == nil:
		return d.drop(at, malformed)
	default:
		for _, name := range d.keys(at) {
			terms = append(terms, d.aboutMember(keyword, at.at(name), name, v))
		}
	}
	return and(terms...)
}

// aboutMember reads one entry of a keyword that maps names or patterns.
func (d *deriver) aboutMember(keyword string, at schema, name string, v value) string {
	switch {
	case keyword == "patternProperties":
		return d.someMembers(at, v, nil, []string{name}, true)
	case v.present(name) == never:
		return always
	case keyword == "properties":
		return or(v.absent(name), d.condition(at, v.member(name)))
	case at.list() == nil:
		return or(v.absent(name), d.condition(at, v))
	}
	var needed []string
	for _, other := range at.texts() {
		needed = append(needed, v.present(other))
	}
	return or(v.absent(name), and(needed...))
}

// someMembers applies a schema to the members that are among the names or match a pattern, or to the others.
func (d *deriver) someMembers(at schema, v value, names, patterns []string, matching bool) string {
	key, before := v.variable(), d.losses
	var tests []string
	listed := map[string]bool{}
	if len(names) > 0 {
		var list []any
		for _, name := range names {
			list, listed[name] = append(list, name), true
		}
		tests = append(tests, key+" in "+literal(list))
	}
	var compiled []*expr.Pattern
	for _, pattern := range patterns {
		if tests = append(tests, d.matches(at, pattern, key)); d.losses > before {
			return always
		}
		parsed, _ := expr.ParsePattern(pattern) // matches has checked it
		compiled = append(compiled, parsed)
	}
	if !v.hasFields() {
		exempt := or(tests...)
		if matching {
			exempt = not(exempt)
		}
		return every(v.source, key, or(exempt, d.condition(at, value{source: v.source + "[" + key + "]", loops: v.loops + 1})))
	}
	var terms []string
	for _, m := range v.field.members {
		hit := listed[m.Name]
		for _, pattern := range compiled {
			hit = hit || pattern.Regexp().MatchString(m.Name)
		}
		if hit == matching {
			terms = append(terms, or(v.absent(m.Name), d.condition(at, v.member(m.Name))))
		}
	}
	return and(terms...)
}
