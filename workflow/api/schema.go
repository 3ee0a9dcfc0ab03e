package api

import (
	"reflect"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/fermata/fermata/internal/runs"
	"github.com/fermata/fermata/workflow/access"
)

// components holds the document's named schemas.
type components map[string]*jsonschema.Schema

// request refers to the schema of a body that is read: any key may be left out, and no other added.
func (c components) request(t reflect.Type) any {
	return c.refer(t, func(s *jsonschema.Schema) { s.Required = nil })
}

// reply refers to the schema of a body that is written, which later versions may add keys to.
func (c components) reply(t reflect.Type) any {
	return c.refer(t, func(s *jsonschema.Schema) {
		if s.AdditionalProperties != nil && s.AdditionalProperties.Not != nil {
			s.AdditionalProperties = nil
		}
		if len(s.Types) == 2 { // Go's nil is never sent
			s.Type, s.Types = s.Types[1], nil
		}
	})
}

func (c components) refer(t reflect.Type, adjust func(*jsonschema.Schema)) any {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schema := schemaOf(t)
	walk(schema, adjust)
	if t.Name() == "" {
		return schema
	}
	name := strings.ToUpper(t.Name()[:1]) + t.Name()[1:]
	c[name] = schema
	return object{"$ref": "#/components/schemas/" + name}
}

func walk(s *jsonschema.Schema, visit func(*jsonschema.Schema)) {
	if s == nil {
		return
	}
	visit(s)
	walk(s.Items, visit)
	for _, property := range s.Properties {
		walk(property, visit)
	}
}

var dateTime = &jsonschema.Schema{Type: "string", Format: "date-time"}

// unreflected holds what reflection cannot see.
var unreflected = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[time.Time]():    dateTime,
	reflect.TypeFor[runs.Status]():  oneOf(runs.Statuses...),
	reflect.TypeFor[access.Level](): oneOf(access.None, access.Read, access.Write),
	reflect.TypeFor[runs.Event](): {
		Type: "object", Description: "Its other keys depend on its type.", Required: []string{"id", "type", "time"},
		Properties:           map[string]*jsonschema.Schema{"id": {Type: "string"}, "type": {Type: "string"}, "time": dateTime},
		AdditionalProperties: &jsonschema.Schema{},
	},
}

func oneOf[T ~string](words ...T) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, word := range words {
		s.Enum = append(s.Enum, string(word))
	}
	return s
}

func schemaOf(t reflect.Type) *jsonschema.Schema {
	s, err := jsonschema.ForType(t, &jsonschema.ForOptions{TypeSchemas: unreflected})
	if err != nil {
		panic(err) // a route's body has no JSON form
	}
	return s
}
