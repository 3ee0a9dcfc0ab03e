package api

import (
	"net/http"
	"reflect"
	"regexp"
	"strconv"
	"strings"
)

type object = map[string]any

var wildcard = regexp.MustCompile(`\{(\w+)(?:\.\.\.)?\}`)

// openAPI describes the routes in OpenAPI 3.1.
func openAPI(baseURL string, resources []resource) object {
	paths, schemas := map[string]object{}, components{}
	var tags []object
	for _, resource := range resources {
		tags = append(tags, object{"name": resource.name})
		for _, route := range resource.routes {
			path := wildcard.ReplaceAllString(route.path, "{$1}")
			if paths[path] == nil {
				paths[path] = object{}
			}
			paths[path][strings.ToLower(route.method)] = route.operation(resource.name, schemas)
		}
	}
	refusal := object{
		"description": "A refusal or failure.", "content": content{problemType: reflect.TypeFor[problem]()}.describe(schemas.reply),
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Fermata", "version": "1", "description": "Numbers are exact decimals of up to 34 significant digits."},
		"servers":  []object{{"url": baseURL}},
		"security": []object{{"bearer": []string{}}, {"apiKey": []string{}}},
		"tags":     tags,
		"paths":    paths,
		"components": object{
			"schemas":   schemas,
			"responses": object{"Problem": refusal},
			"securitySchemes": object{
				"bearer": object{"type": "http", "scheme": "bearer"},
				"apiKey": object{"type": "apiKey", "in": "header", "name": "X-API-Key"},
			},
		},
	}
}

func (r route) operation(tag string, schemas components) object {
	responses := object{"default": object{"description": "A refusal or failure."}}
	if r.serve != nil {
		responses["default"] = object{"$ref": "#/components/responses/Problem"}
	}
	for _, status := range []int{r.status, r.otherStatus} {
		if status != 0 {
			responses[strconv.Itoa(status)] = object{"description": http.StatusText(status), "content": r.reply.describe(schemas.reply)}
		}
	}
	parameters := []object{}
	for _, match := range wildcard.FindAllStringSubmatch(r.path, -1) {
		parameters = append(parameters, object{"in": "path", "name": match[1], "required": true, "schema": object{"type": "string"}})
	}
	for _, p := range r.parameters {
		parameters = append(parameters, object{"in": p.in, "name": p.name, "description": p.description, "schema": object{"type": p.kind}})
	}
	operation := object{"operationId": r.id, "summary": r.summary, "tags": []string{tag}, "parameters": parameters, "responses": responses}
	if r.request != nil {
		operation["requestBody"] = object{"content": r.request.describe(schemas.request)}
	}
	if r.public {
		operation["security"] = []object{}
	}
	return operation
}

func (c content) describe(schemaFor func(reflect.Type) any) object {
	described := object{}
	for mediaType, t := range c {
		described[mediaType] = object{}
		if t != nil {
			described[mediaType] = object{"schema": schemaFor(t)}
		}
	}
	return described
}
