package derive

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

const malformed = "The keyword's value is not valid"

// annotations say nothing of validity, or are read with another keyword.
var annotations = strings.Fields(`$schema $id $anchor $comment $defs definitions title description example examples
	deprecated externalDocs xml then else`)

// firstDraft holds the keywords that draft 7 lacks.
var firstDraft = map[string]int{
	"dependentRequired": draft2019, "dependentSchemas": draft2019,
	"minContains": draft2019, "maxContains": draft2019, "prefixItems": draft2020,
}

// comparisons hold the keywords that bound a number or a size.
var comparisons = map[string]struct {
	of       typeSet
	operator string
}{
	"minimum": {number, ">="}, "maximum": {number, "<="}, "exclusiveMinimum": {number, ">"}, "exclusiveMaximum": {number, "<"},
	"multipleOf": {number, "%"}, "minLength": {text, ">="}, "maxLength": {text, "<="}, "minItems": {array, ">="},
	"maxItems": {array, "<="}, "minProperties": {object, ">="}, "maxProperties": {object, "<="},
}

// condition holds of every valid value. Unless it adds to d.losses, it holds of no other.
func (d *deriver) condition(s schema, v value) string {
	switch {
	case s.value == true || d.spend(visitCost):
		return always
	case s.value == false:
		return never
	case s.object() == nil:
		return d.drop(s, malformed)
	case d.hidesSiblings(s):
		d.noteSiblings(s)
		return d.keyword(s, "$ref", v)
	}
	var terms []string
	for _, keyword := range d.keys(s) {
		terms = append(terms, d.keyword(s, keyword, v))
	}
	return and(terms...)
}

func (d *deriver) noteSiblings(s schema) {
	for _, keyword := range d.keys(s) {
		if keyword != "$ref" && !slices.Contains(annotations, keyword) {
			d.ignore(s.at(keyword), "In this dialect a validator ignores what stands beside $ref, and so does the rule set")
		}
	}
}

// ignore notes a keyword that a validator would not enforce either.
func (d *deriver) ignore(at schema, reason string) string {
	d.note(Note{Pointer: at.pointer, Kind: Dropped, Reason: reason})
	return always
}

func (d *deriver) keyword(s schema, keyword string, v value) (term string) {
	defer func() {
		if d.spend(len(term)) {
			term = always
		}
	}()
	at := s.at(keyword)
	if d.draft < firstDraft[keyword] {
		return d.ignore(at, "This dialect has no such keyword")
	}
	if c, ok := comparisons[keyword]; ok {
		return only(c.of, v, func() string { return d.comparison(s, keyword, v) })
	}
	switch keyword {
	case "type":
		if d.declaredTypes(s) == 0 {
			return d.drop(at, malformed)
		}
		return v.is(d.declaredTypes(s))
	case "const":
		return v.String() + " == " + literal(stored(at.value, v.field))
	case "enum":
		if at.list() == nil {
			return d.drop(at, malformed)
		}
		return v.String() + " in " + literal(stored(at.value, &field{rows: v.field}))
	case "pattern":
		return only(text, v, func() string { return d.matches(at, at.value, v.source) })
	case "$ref":
		target, reason := d.follow(s)
		if reason != "" {
			return d.drop(at, reason)
		}
		return d.condition(target, v)
	case "allOf", "anyOf", "oneOf", "not", "if":
		return d.combination(s, keyword, v)
	case "items", "prefixItems", "additionalItems", "contains", "minContains", "maxContains", "uniqueItems":
		return only(array, v, func() string { return d.arrayKeyword(s, keyword, v) })
	case "required", "properties", "patternProperties", "additionalProperties", "propertyNames",
		"dependencies", "dependentRequired", "dependentSchemas":
		return only(object, v, func() string { return d.objectKeyword(s, keyword, v) })
	case "format":
		return d.drop(at, "The format is not checked")
	case "unevaluatedProperties", "unevaluatedItems", "$dynamicRef", "$recursiveRef":
		return d.drop(at, "A rule cannot express this keyword")
	}
	if slices.Contains(annotations, keyword) || keyword == "nullable" && d.nullable {
		return always
	}
	return d.ignore(at, "The keyword does not decide what is valid, and has no counterpart here")
}

// only applies a condition to the values of one type.
func only(types typeSet, v value, condition func() string) string {
	if v.is(types) == never {
		return always
	}
	return or(not(v.is(types)), condition())
}

func (d *deriver) comparison(s schema, keyword string, v value) string {
	c, at := comparisons[keyword], s.at(keyword)
	if exclusive, ok := at.value.(bool); ok && d.nullable && strings.HasPrefix(keyword, "exclusive") { // OpenAPI 3.0
		if at = s.at(strings.ToLower(strings.TrimPrefix(keyword, "exclusive"))); !exclusive || at.value == nil {
			return always
		}
	}
	limit, ok := at.value.(json.Number)
	switch {
	case !ok || c.operator == "%" && expr.Compare(limit, "0") <= 0:
		return d.drop(at, malformed)
	case c.operator == "%":
		return fmt.Sprintf("%s %% %s == 0", v, limit)
	case c.of == number:
		return fmt.Sprintf("%s %s %s", v, c.operator, limit)
	}
	return fmt.Sprintf("size(%s) %s %s", v.names(), c.operator, limit)
}

func (d *deriver) matches(at schema, pattern any, source string) string {
	term := source + ".matches(" + literal(pattern) + ")"
	if _, err := expr.Compile(term); err != nil || typeOf(pattern) != text {
		return d.drop(at, "The pattern is not one that RE2 can read")
	}
	d.notePattern(at, expr.Text(pattern))
	return term
}

// exactly gives up a keyword whose parts are not exact, since a weaker part could refuse a valid value.
func (d *deriver) exactly(at schema, condition func() string) string {
	before := d.losses
	if term := condition(); d.losses == before {
		return term
	}
	return d.drop(at, "It depends on a keyword that was not carried over")
}

func (d *deriver) combination(s schema, keyword string, v value) string {
	at := s.at(keyword)
	terms := func() (terms []string) {
		for _, item := range at.items() {
			terms = append(terms, d.condition(item, v))
		}
		return terms
	}
	switch {
	case keyword == "not":
		return d.exactly(at, func() string { return not(d.condition(at, v)) })
	case keyword == "if":
		then, otherwise := d.optional(s, "then", v), d.optional(s, "else", v)
		return d.exactly(at, func() string {
			if otherwise == always {
				return or(not(d.condition(at, v)), then)
			}
			return fmt.Sprintf("(%s ? %s : %s)", d.condition(at, v), then, otherwise)
		})
	case len(at.list()) == 0:
		return d.drop(at, malformed)
	case keyword == "allOf":
		return and(terms()...)
	case keyword == "anyOf":
		return or(terms()...)
	}
	before := d.losses
	choices := terms()
	if d.losses > before {
		d.drop(at, "It is checked as anyOf, because it depends on a keyword that was not carried over")
		return or(choices...)
	}
	return fmt.Sprintf("[%s].exists_one(%s, %[2]s)", strings.Join(choices, ", "), v.variable())
}

func (d *deriver) optional(s schema, keyword string, v value) string {
	if !s.has(keyword) {
		return always
	}
	return d.condition(s.at(keyword), v)
}
