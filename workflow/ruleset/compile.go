package ruleset

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"path"
	"slices"
)

// Compiled is a rule set ready to hand on.
type Compiled struct {
	Bundle   Package  `json:"bundle"`
	Manifest Manifest `json:"manifest"`
}

// A Package holds a rule set and all that it calls. Publishing its files reproduces their versions.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Dependencies gives the version of each rule set that it can call.
	Dependencies map[string]string `json:"dependencies"`
	Files        []PackedFile      `json:"files"`
	// Checksum is the SHA-256 of what sha256sum prints for the files, in their order.
	Checksum string `json:"checksum"`
}

// A PackedFile lies in a folder named after its rule set.
type PackedFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// A Manifest lets a client check inputs before it sends them. It holds no other rule.
type Manifest struct {
	Name       string           `json:"name"`
	Version    string           `json:"version"`
	Entity     string           `json:"entity,omitempty"`
	Operations []string         `json:"operations,omitempty"`
	Fields     []map[string]any `json:"fields"`
	Schema     map[string]any   `json:"schema"`
	Checks     []CheckInfo      `json:"checks"`
}

// Compile packs a rule set. all holds what it calls, at any depth, and may hold more.
func Compile(rs *RuleSet, all map[string]*RuleSet) Compiled {
	bundle := Package{Name: rs.Name, Version: rs.Version, Dependencies: map[string]string{}}
	sets := map[string]*RuleSet{rs.Name: rs}
	for queue := slices.Clone(rs.Calls); len(queue) > 0; queue = queue[1:] {
		if callee := all[queue[0]]; sets[callee.Name] == nil {
			sets[callee.Name], bundle.Dependencies[callee.Name], queue = callee, callee.Version, append(queue, callee.Calls...)
		}
	}
	sum := sha256.New()
	for _, name := range slices.Sorted(maps.Keys(sets)) {
		for _, f := range sets[name].Files() {
			packed := PackedFile{path.Join(name, f.Path), f.Text()}
			fmt.Fprintf(sum, "%x  %s\n", sha256.Sum256([]byte(packed.Content)), packed.Path)
			bundle.Files = append(bundle.Files, packed)
		}
	}
	bundle.Checksum = fmt.Sprintf("sha256:%x", sum.Sum(nil))
	manifest := Manifest{
		rs.Name, rs.Version, rs.Entity, slices.Clone(rs.Operations), rs.Inputs.Describe(), rs.Inputs.Schema(), []CheckInfo{},
	}
	for _, a := range rs.inOrder {
		if check, ok := a.Step.(*Check); ok && check.Client {
			manifest.Checks = append(manifest.Checks, check.describe(a))
		}
	}
	return Compiled{bundle, manifest}
}
