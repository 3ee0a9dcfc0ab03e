package mcp

import (
	"slices"
	"strings"

	"github.com/fermata/fermata/forms"
)

// dropMasked takes out, and names, the outputs for whose mask the schema of a run result has no room.
// A strict client would refuse the whole result.
func dropMasked(outputs, schema map[string]any) (dropped []string) {
	for name, value := range outputs {
		if !fitsMasked(property(property(schema, "outputs"), name), value) {
			delete(outputs, name)
			dropped = append(dropped, name)
		}
	}
	slices.Sort(dropped)
	return dropped
}

func property(schema map[string]any, name string) map[string]any {
	properties, _ := schema["properties"].(map[string]any)
	found, _ := properties[name].(map[string]any)
	return found
}

func fitsMasked(schema map[string]any, value any) bool {
	if schema == nil {
		return true
	}
	switch v := value.(type) {
	case string:
		return schema["type"] == "string" && schema["enum"] == nil && schema["format"] == nil || !strings.Contains(v, forms.Masked)
	case []any:
		items, _ := schema["items"].(map[string]any)
		return !slices.ContainsFunc(v, func(item any) bool { return !fitsMasked(items, item) })
	case map[string]any:
		for name, member := range v {
			if !fitsMasked(property(schema, name), member) {
				return false
			}
		}
	}
	return true
}
