package derive

import (
	"regexp"
	"slices"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

// maxFieldDepth is where objects become free-form, and checks take over.
const maxFieldDepth = 8

// A field is an input or a part of one, with the schemas that describe it.
type field struct {
	forms.Field
	members []*field
	rows    *field

	types typeSet
	// assumed means that the schema allows any type.
	assumed bool
	// needed means that the schema requires the member, which a field can do only if it refuses null.
	needed bool
	// parts are the schemas that all hold of a value other than null.
	parts []schema
	// carried holds the pointers of the keywords that need no check.
	carried map[string]bool
}

var (
	memberName    = regexp.MustCompile(`^[\pL\pN][\pL\pN_-]{0,99}$`)
	reservedNames = []string{"run", "now", "vars", "submitted", "secrets"}
	fieldTypes    = map[typeSet]forms.Type{
		boolean: forms.Boolean, integer: forms.Integer, fraction: forms.Number, number: forms.Number,
		text: forms.Text, array: forms.List, object: forms.Object,
	}
	formats = map[string]forms.Type{"email": forms.Email, "date": forms.Date, "date-time": forms.DateTime}
	bounds  = map[forms.Type][2]string{
		forms.Integer: {"minimum", "maximum"}, forms.Number: {"minimum", "maximum"},
		forms.Text: {"minLength", "maxLength"}, forms.List: {"minItems", "maxItems"},
	}
)

func (f *field) member(name string) *field {
	if i := slices.IndexFunc(f.members, func(m *field) bool { return m.Name == name }); i >= 0 {
		return f.members[i]
	}
	return nil
}

func (f *field) fitForInputs() bool {
	return len(f.members) > 0 && !slices.ContainsFunc(f.members, func(m *field) bool {
		return !expr.ValidName(m.Name) || slices.Contains(reservedNames, m.Name)
	})
}

// all gives a keyword from each part that has it.
func (f *field) all(keyword string) (found []schema) {
	for _, part := range f.parts {
		if part.has(keyword) {
			found = append(found, part.at(keyword))
		}
	}
	return found
}

func (f *field) carry(keywords ...string) {
	for _, keyword := range keywords {
		for _, s := range f.all(keyword) {
			f.carried[s.pointer] = true
		}
	}
}

// field describes a value for which all the schemas hold. It gives nil if no one type of field fits.
func (d *deriver) field(name string, schemas []schema, depth int) *field {
	f := &field{Field: forms.Field{Name: name}, types: anyType, carried: map[string]bool{}}
	for _, s := range schemas {
		f.types &= d.types(s, 0)
		d.gather(f, s)
	}
	if f.types == anyType && (depth == 0 || f.all("properties") != nil) {
		f.types, f.assumed = object, true
	}
	if f.Type = fieldTypes[f.types&^null]; f.Type == "" || d.exhausted() {
		return nil
	}
	switch f.Type {
	case forms.Number: // the field takes whole numbers too, so checks must not assume otherwise
		f.types |= number
	case forms.List:
		if !d.addRows(f, depth) {
			return nil
		}
	case forms.Object:
		d.addMembers(f, depth)
	}
	f.addSettings()
	return f
}

// gather adds a schema to a field's parts, and those that it includes.
func (d *deriver) gather(f *field, s schema) {
	if d.spend(visitCost) {
		return
	}
	if d.hidesSiblings(s) {
		d.noteSiblings(s)
		s.value = map[string]any{"$ref": s.at("$ref").value}
	}
	for _, keyword := range []string{"enum", "const", "default", "example", "examples", "title", "description", "pattern", "required"} {
		d.spend(expr.Size(s.object()[keyword])) // each field that refers here reads them anew
	}
	f.parts = append(f.parts, s)
	if s.has("$ref") {
		if target, reason := d.follow(s); reason == "" {
			f.carried[s.at("$ref").pointer] = true
			d.gather(f, target)
		}
	}
	for _, part := range s.at("allOf").items() {
		f.carried[s.at("allOf").pointer] = true
		d.gather(f, part)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		choices := s.at(keyword).items()
		isNull := func(c schema) bool { return c.text("type") == "null" && !c.has("$ref") }
		if i := slices.IndexFunc(choices, isNull); i >= 0 && len(choices) == 2 {
			f.carried[s.at(keyword).pointer] = true
			d.gather(f, choices[1-i])
		}
	}
}

func (d *deriver) addRows(f *field, depth int) bool {
	items := f.all("items")
	if len(items) == 0 || f.all("prefixItems") != nil || depth > 2*maxFieldDepth ||
		slices.ContainsFunc(items, func(s schema) bool { return s.list() != nil }) {
		return false
	}
	f.carry("items")
	f.rows = d.field("", items, depth+1)
	return f.rows != nil && f.rows.types&null == 0
}

// addMembers leaves the object free-form unless every member that the schema speaks of can be a field.
func (d *deriver) addMembers(f *field, depth int) {
	others := f.all("additionalProperties")
	if depth > maxFieldDepth || f.all("patternProperties") != nil ||
		slices.ContainsFunc(others, func(s schema) bool { return s.value != false }) {
		return
	}
	var names, required []string
	schemas := map[string][]schema{}
	for _, properties := range f.all("properties") {
		for _, name := range d.keys(properties) {
			if schemas[name] == nil {
				names = append(names, name)
			}
			schemas[name] = append(schemas[name], properties.at(name))
		}
	}
	for _, list := range f.all("required") {
		if list.list() == nil {
			return
		}
		required = append(required, list.texts()...)
	}
	unknown := func(name string) bool { return schemas[name] == nil }
	if len(names) == 0 || slices.ContainsFunc(required, unknown) ||
		others == nil && slices.ContainsFunc(f.parts, func(s schema) bool { return d.mentions(s, unknown) }) {
		return
	}
	var members []*field
	for _, name := range names {
		m := d.field(name, schemas[name], depth+1)
		if m == nil || !memberName.MatchString(name) {
			return
		}
		if slices.Contains(required, name) {
			m.needed, m.Required, m.Default = true, m.types&null == 0, nil
		}
		members = append(members, m)
	}
	f.members = members
	f.carry("properties", "required")
}

// mentions reports whether a schema, or one that applies to the same object, names such a member.
func (d *deriver) mentions(s schema, such func(string) bool) bool {
	if s.object() == nil || d.spend(visitCost) {
		return false
	}
	names := append(d.keys(s.at("properties")), s.at("required").texts()...)
	inPlace := slices.Concat(s.at("allOf").items(), s.at("anyOf").items(),
		s.at("oneOf").items(), []schema{s.at("if"), s.at("then"), s.at("else")})
	for _, keyword := range []string{"dependencies", "dependentRequired", "dependentSchemas"} {
		for _, name := range d.keys(s.at(keyword)) {
			names, inPlace = append(names, s.at(keyword).at(name).texts()...), append(inPlace, s.at(keyword).at(name))
		}
	}
	if target, reason := d.follow(s); s.has("$ref") && reason == "" {
		inPlace = append(inPlace, target)
	}
	return slices.ContainsFunc(names, such) || slices.ContainsFunc(inPlace, func(s schema) bool { return d.mentions(s, such) })
}
