package effect

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// decode reads parameters into a P, with exact numbers.
func decode[P any](params map[string]any) (p P, _ error) {
	decoder := json.NewDecoder(strings.NewReader(expr.Text(inGoNames(params, reflect.TypeFor[P]()))))
	decoder.UseNumber()
	err := decoder.Decode(&p)
	return p, err
}

// inGoNames spells each member of a value as the struct that receives it does.
// Package json alone would drop cost_centre, where the field is CostCentre and has no tag.
func inGoNames(value any, into reflect.Type) any {
	for into.Kind() == reflect.Pointer {
		into = into.Elem()
	}
	if reflect.PointerTo(into).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return value
	}
	list, isList := value.([]any)
	object, isObject := value.(map[string]any)
	switch kind := into.Kind(); {
	case isList && (kind == reflect.Slice || kind == reflect.Array):
		items := make([]any, len(list))
		for i, item := range list {
			items[i] = inGoNames(item, into.Elem())
		}
		return items
	case isObject && kind == reflect.Map:
		members := map[string]any{}
		for name, member := range object {
			members[name] = inGoNames(member, into.Elem())
		}
		return members
	case isObject && kind == reflect.Struct:
		members := map[string]any{}
		for name, member := range object {
			goName, field := fieldFor(name, into)
			if _, taken := object[goName]; taken {
				goName = name
			}
			members[goName] = inGoNames(member, field)
		}
		return members
	}
	return value
}

// fieldFor finds the field that takes a member, and the name by which package json knows it.
func fieldFor(member string, into reflect.Type) (name string, _ reflect.Type) {
	name, found := member, reflect.TypeFor[any]()
	for _, field := range reflect.VisibleFields(into) {
		switch tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case !field.IsExported():
		case strings.EqualFold(tag, member), tag == "" && strings.EqualFold(field.Name, member):
			return member, field.Type
		case tag == "" && strings.EqualFold(field.Name, strings.ReplaceAll(member, "_", "")):
			name, found = strings.ToLower(field.Name), field.Type
		}
	}
	return name, found
}
