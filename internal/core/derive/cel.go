package derive

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// Conditions are CEL source. A schema's text enters one only through literal, or as a valid name.
const always, never = "true", "false"

func and(terms ...string) string {
	terms = slices.DeleteFunc(slices.Clone(terms), func(t string) bool { return t == always })
	for i, term := range terms {
		if len(terms) > 1 && strings.Contains(term, " || ") {
			terms[i] = "(" + term + ")"
		}
	}
	return combine(terms, " && ", always, never)
}

func or(terms ...string) string {
	return combine(slices.DeleteFunc(slices.Clone(terms), func(t string) bool { return t == never }), " || ", never, always)
}

func combine(terms []string, operator, neutral, decisive string) string {
	switch {
	case len(terms) == 0:
		return neutral
	case slices.Contains(terms, decisive):
		return decisive
	}
	return strings.Join(terms, operator)
}

func not(term string) string {
	if term == always || term == never {
		return strconv.FormatBool(term == never)
	}
	return "!(" + term + ")"
}

func every(list, name, term string) string {
	if term == always {
		return always
	}
	return list + ".all(" + name + ", " + term + ")"
}

func literal(v any) string {
	return spell(v, func(text string) string { return strings.ReplaceAll(strconv.Quote(text), "{{", `{\x7b`) })
}

// spell writes a value in the syntax that CEL and YAML share.
func spell(v any, quote func(string) string) string {
	var parts []string
	switch v := v.(type) {
	case nil:
		return "null"
	case string:
		return quote(v)
	case []any:
		for _, item := range v {
			parts = append(parts, spell(item, quote))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			parts = append(parts, quote(key)+": "+spell(v[key], quote))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	return expr.Text(v)
}

// A value is what a condition speaks of.
type value struct {
	source string
	// field is nil inside a free-form object, where values are as they were sent.
	// Otherwise the value has the field's type, and its omitted members are null.
	field *field
	// top marks the inputs as a whole.
	top bool
	// loops counts the enclosing loops.
	loops int
}

func (v value) String() string {
	if !v.top {
		return v.source
	}
	var members []string
	for _, m := range v.field.members {
		members = append(members, literal(m.Name)+": "+m.Name)
	}
	return "{" + strings.Join(members, ", ") + "}"
}

func (v value) hasFields() bool { return v.field != nil && v.field.members != nil }

func (v value) member(name string) value {
	m := value{source: v.source + "[" + literal(name) + "]", loops: v.loops}
	if v.top {
		m.source = name
	} else if expr.ValidName(name) {
		m.source = v.source + "." + name
	}
	if v.hasFields() {
		m.field = v.field.member(name)
	}
	return m
}

func (v value) row(source string) value {
	row := value{source: source, loops: v.loops + 1}
	if v.field != nil {
		row.field = v.field.rows
	}
	return row
}

// variable names a loop's variable. No field's name starts with _, so it hides none.
func (v value) variable() string { return "_" + strconv.Itoa(v.loops+1) }

// present and absent give the conditions that an object has a member, and that it lacks it.
func (v value) present(name string) string {
	switch m := v.member(name); {
	case !v.hasFields():
		return literal(name) + " in " + v.source
	case m.field == nil:
		return never
	case m.field.Required:
		return always
	default:
		return m.source + " != null"
	}
}

func (v value) absent(name string) string {
	if source, ok := strings.CutSuffix(v.present(name), " != null"); ok {
		return source + " == null"
	}
	return not(v.present(name))
}

// names gives the list of an object's keys.
func (v value) names() string {
	if k := v.variable(); v.hasFields() {
		return v.String() + ".filter(" + k + ", " + v.String() + "[" + k + "] != null)"
	}
	return v.source
}

// is gives the condition that the value has one of the types.
func (v value) is(types typeSet) string {
	whole := v.source + " == floor(" + v.source + ")"
	if v.field != nil {
		switch has := v.field.types &^ null; {
		case has&^types == 0:
			return always
		case has&types == 0:
			return never
		}
		return whole
	}
	var terms []string
	for i, name := range []string{"null_type", "bool", "number", "", "string", "list", "map"} {
		if term := "type(" + v.source + ") == " + literal(name); types&number == integer && name == "number" {
			terms = append(terms, and(term, whole))
		} else if types&(1<<i) != 0 && name != "" {
			terms = append(terms, term)
		}
	}
	return or(terms...)
}

// stored gives a constant as the field would hold it. A member that it needs to be null is marked for a note.
func stored(constant any, f *field) any {
	switch c := constant.(type) {
	case []any:
		if f != nil && f.rows != nil {
			rows := make([]any, len(c))
			for i, row := range c {
				rows[i] = stored(row, f.rows)
			}
			return rows
		}
	case map[string]any:
		if f != nil {
			members := maps.Clone(c)
			for _, m := range f.members {
				if member, given := c[m.Name]; given && member == nil {
					m.needed = true
				}
				members[m.Name] = stored(c[m.Name], m)
			}
			return members
		}
	}
	return constant
}
