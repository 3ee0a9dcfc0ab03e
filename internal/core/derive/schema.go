package derive

import (
	"encoding/json"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A schema is a value in the document: a schema proper, or what one of its keywords holds.
type schema struct {
	value   any
	pointer string
	// via lists the targets of the references that led here.
	via []string
	// embedded means that an enclosing $id has changed what references mean.
	embedded bool
}

var (
	escapeToken   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeToken = strings.NewReplacer("~1", "/", "~0", "~")
)

func (s schema) object() map[string]any { m, _ := s.value.(map[string]any); return m }
func (s schema) list() []any            { l, _ := s.value.([]any); return l }
func (s schema) has(key string) bool    { _, ok := s.object()[key]; return ok }
func (s schema) text(key string) string { t, _ := s.object()[key].(string); return t }

// at steps to a member or an item, whose value is nil if there is none.
func (s schema) at(key string) schema {
	child := schema{s.object()[key], s.pointer + "/" + escapeToken.Replace(key), s.via, s.embedded}
	if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(s.list()) {
		child.value = s.list()[i]
	}
	if id := child.text("$id"); id != "" && id[0] != '#' {
		child.embedded = true
	}
	return child
}

func (s schema) items() (items []schema) {
	for i := range s.list() {
		items = append(items, s.at(strconv.Itoa(i)))
	}
	return items
}

func (s schema) texts() (texts []string) {
	for _, item := range s.list() {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// follow gives the target of a schema's $ref, or the reason why it has none.
func (d *schemaFile) follow(s schema) (target schema, reason string) {
	base, fragment, _ := strings.Cut(s.text("$ref"), "#")
	fragment, err := url.PathUnescape(fragment)
	switch {
	case base != "" && base != d.root.text("$id"):
		return target, "A reference to another document is never fetched"
	case err != nil || s.embedded || fragment != "" && fragment[0] != '/':
		return target, "Only a JSON pointer from the top of the file is followed, and not under another $id"
	}
	target = d.root
	for _, token := range strings.Split(fragment, "/")[1:] {
		if target = target.at(unescapeToken.Replace(token)); target.value == nil {
			return target, "The reference points at nothing"
		}
	}
	if slices.Contains(s.via, target.pointer) || strings.HasPrefix(s.pointer, target.pointer+"/") || len(s.via) == maxReferences {
		return target, "The reference is recursive or too deep, so what it describes is not checked"
	}
	target.via = append(slices.Clip(s.via), target.pointer)
	return target, ""
}

// hidesSiblings reports whether a $ref makes a validator ignore the keywords beside it.
func (d *schemaFile) hidesSiblings(s schema) bool { return d.draft == draft7 && s.has("$ref") }

// A typeSet holds JSON types.
type typeSet uint8

const (
	null typeSet = 1 << iota
	boolean
	integer
	fraction
	text
	array
	object
	number  = integer | fraction
	anyType = object<<1 - 1
)

var typeNames = map[string]typeSet{
	"null": null, "boolean": boolean, "integer": integer, "number": number, "string": text, "array": array, "object": object,
}

func typeOf(v any) typeSet {
	switch v := v.(type) {
	case bool:
		return boolean
	case json.Number:
		if strings.Contains(string(v), ".") {
			return fraction
		}
		return integer
	case string:
		return text
	case []any:
		return array
	case map[string]any:
		return object
	}
	return null
}

// declaredTypes reads the keyword type. It gives none if that is absent or misspelled.
func (d *schemaFile) declaredTypes(s schema) (types typeSet) {
	for _, name := range append(s.at("type").texts(), s.text("type")) {
		types |= typeNames[name]
	}
	if types != 0 && d.nullable && s.at("nullable").value == true {
		types |= null
	}
	return types
}

// types gives at least the types that a valid instance can have.
func (d *schemaFile) types(s schema, references int) typeSet {
	types := anyType
	if d.spend(visitCost) {
		return types
	}
	if s.has("$ref") && references < maxReferences {
		if target, _ := d.follow(s); target.value != nil { // a recursive one has a type too
			types = d.types(target, references+1)
		}
	}
	if d.hidesSiblings(s) {
		return types
	}
	if declared := d.declaredTypes(s); declared != 0 {
		types &= declared
	}
	if s.has("const") {
		types &= typeOf(s.at("const").value)
	}
	for _, part := range s.at("allOf").items() {
		types &= d.types(part, references)
	}
	for _, keyword := range []string{"enum", "anyOf", "oneOf"} {
		var union typeSet
		for _, choice := range s.at(keyword).items() {
			if d.spend(len(choice.pointer)); keyword == "enum" {
				union |= typeOf(choice.value)
			} else {
				union |= d.types(choice, references)
			}
		}
		if union != 0 {
			types &= union
		}
	}
	return types
}
