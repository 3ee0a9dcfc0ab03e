package mcp

import "testing"

func TestDeriveTools(t *testing.T) {
	onBothRevisions(t, func(_ *testing.T, s *site) {
		a := s.agent(everything)
		const schema = `{"type": "object", "properties": {"n": {"type": "integer", "multipleOf": 5, "format": "int32"}}}`
		derived := a.call("derive_ruleset", `{"content": %q, "name": "fives"}`, schema).has("name", "fives").says("#/properties/n/format")
		a.call("check_ruleset", `{"content": %q}`, derived.get("content")).says("0 problems; 2 of 2 tests passed")
		a.call("derive_ruleset", `{"content": %q, "component": "Order"}`, schema).refuses("not_found")
		a.call("analyze_source", `{"files": [{"path": "n.json", "content": %q}]}`, schema).
			has("entries.0.file", "n.json", "entries.0.kind", "json-schema")
	})
}
