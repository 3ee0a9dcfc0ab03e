package derive

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

// A check enforces one keyword that no field carries.
type check struct{ name, pointer, path, assert, message string }

var messages = map[string]string{
	"minimum": "must be at least %s", "maximum": "must be at most %s", "exclusiveMinimum": "must be more than %s",
	"exclusiveMaximum": "must be less than %s", "multipleOf": "must be a multiple of %s", "const": "must be %s",
	"enum": "must be one of %s", "pattern": "must match %s", "required": "must have %s",
	"dependentRequired": "must have the members that go together: %s",
}

// readings tell, by the kind of note, how Fermata's reading of inputs differs from a validator's.
var readings = map[string]string{
	"converted":  `Text that spells a value of the type, such as "12" or "yes", is accepted as that value, and blank text as null`,
	"blank":      "Blank text counts as null, a line break becomes LF, and a NUL character is refused",
	"null":       "A null and an omitted value are the same: both are accepted here, and checks see the value as omitted",
	"required":   "The value may be null, so it may also be omitted, although the schema requires it",
	"options":    "Options match in any letter case and without surrounding space",
	"format":     "The format is enforced as Fermata's type of field, which takes more spellings and stores one",
	"default":    "An omitted value takes the default, which checks then see",
	"undeclared": "A member that is not declared is refused, although the schema allows it",
	"type":       "The schema allows any type here, but only an object is accepted",
	"secret":     "The value is secret, so the text of its mask is refused",
	"pattern":    `In RE2, \s is ASCII space only, and . also matches CR and the Unicode line separators`,
}

// addChecks covers what a field and those within it leave over. enclose makes a condition on v one on the inputs.
func (d *deriver) addChecks(f *field, v value, path string, enclose func(string) string) {
	d.noteReadings(f, v, path)
	for _, part := range f.parts {
		if part.object() == nil {
			d.addCheck(part, "schema", path, enclose(d.condition(part, v)))
		}
		for _, keyword := range d.keys(part) {
			if at := part.at(keyword); !f.carried[at.pointer] {
				d.addKeywordChecks(part, keyword, v, path, enclose)
			}
		}
	}
	if f.rows != nil {
		row := v.row(v.variable())
		d.addChecks(f.rows, row, join(path, "*"), func(term string) string { return enclose(every(v.source, row.source, term)) })
	}
	d.addMemberChecks(f, v, path, enclose)
}

// addKeywordChecks gives each member of a free-form object a check of its own, so that findings name it.
func (d *deriver) addKeywordChecks(part schema, keyword string, v value, path string, enclose func(string) string) {
	at := part.at(keyword)
	if keyword != "properties" || at.object() == nil || v.is(object) != always {
		d.addCheck(at, keyword, path, enclose(d.keyword(part, keyword, v)))
		return
	}
	for _, name := range d.keys(at) {
		d.addCheck(at.at(name), "schema", join(path, name), enclose(d.aboutMember(keyword, at.at(name), name, v)))
	}
}

func (d *deriver) addMemberChecks(f *field, v value, path string, enclose func(string) string) {
	for _, m := range f.members {
		d.addChecks(m, v.member(m.Name), join(path, m.Name), func(term string) string { return enclose(or(v.absent(m.Name), term)) })
	}
}

func (d *deriver) addCheck(at schema, keyword, path, assert string) {
	if assert == always || d.spend(len(assert)) {
		return
	}
	if _, err := expr.Compile(assert); err != nil {
		d.drop(at, "The condition is too large or too deep for an expression")
		return
	}
	message := "does not meet the schema at #" + at.pointer
	switch setting := literal(at.value); {
	case keyword == "uniqueItems":
		message = "must not repeat an item"
	case len(setting) > 120 || keyword == "if" || strings.Contains(keyword+setting, "$ref"):
	case messages[keyword] == "" || typeOf(at.value) == boolean && keyword != "const":
		message = "must meet " + keyword + ": " + setting
	default:
		message = fmt.Sprintf(messages[keyword], setting)
	}
	name := snakeCase(path+"_"+keyword, 60)
	d.checks = append(d.checks, check{name, at.pointer, path, assert, cmp.Or(path, "The input") + " " + message})
}

func (d *deriver) noteReadings(f *field, v value, path string) {
	note := func(kind, keyword string, applies bool) {
		if !applies {
			return
		}
		at := f.parts[0]
		if i := slices.IndexFunc(f.all(keyword), func(s schema) bool { return keyword == "type" || f.carried[s.pointer] }); i >= 0 {
			at = f.all(keyword)[i]
		}
		d.note(Note{at.pointer, kind, path, readings[kind]})
	}
	isText, isRow := f.types&text != 0, f.Name == ""
	if isRow {
		f.Default = nil // a row is never omitted
	}
	note("converted", "type", !isText && !v.top)
	note("blank", "type", isText)
	note("null", "", !f.Required && !isRow && !v.top)
	note("required", "", f.needed && !f.Required)
	note("options", "enum", isText && f.Options != nil)
	note("format", "format", isText && f.Type != forms.Text && f.Type != forms.String)
	note("default", "default", f.Default != nil)
	note("undeclared", "", f.members != nil && f.all("additionalProperties") == nil)
	note("type", "", f.assumed)
	note("secret", "", f.Secret)
	for _, at := range f.all("pattern") {
		if f.carried[at.pointer] {
			d.notePattern(at, f.Pattern)
		}
	}
}

var withoutEscapes = strings.NewReplacer(`\\`, "", `\.`, "", `\s`, ".", `\S`, ".")

func (d *deriver) notePattern(at schema, pattern string) {
	if strings.Contains(withoutEscapes.Replace(pattern), ".") {
		d.note(Note{Pointer: at.pointer, Kind: "pattern", Reason: readings["pattern"]})
	}
}

func join(path, name string) string {
	if path == "" {
		return name
	}
	return path + "." + name
}
