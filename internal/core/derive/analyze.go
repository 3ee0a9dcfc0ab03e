package derive

import (
	"bytes"
	"context"
	"path"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/fermata/fermata/workflow/fault"
	"github.com/fermata/fermata/workflow/ruleset"
)

const (
	maxSourceFiles, maxSourceBytes = 1000, 8 << 20
	maxEntries                     = 2000
	maxLine                        = 2000
)

// An Inventory lists the schemas and validation code in some files.
type Inventory struct {
	Entries []Entry `json:"entries"`
	// Skipped lists the files that were not read, or not in full.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Truncated means that there are more than the 2,000 entries listed.
	Truncated bool `json:"truncated,omitempty"`
}

// An Entry is one place that validates. It holds names and never values, which may be secret.
type Entry struct {
	File string `json:"file"`
	Line int    `json:"line"`
	// Kind is the format or library, or "guard" for a hand-written condition that refuses.
	Kind string `json:"kind"`
	// Name is the schema, type or field, where the line has one.
	Name string `json:"name,omitempty"`
	// Constraints are the keywords or validators used.
	Constraints []string `json:"constraints,omitempty"`
	// Derivable marks what [Ruleset] can read. The Name of an OpenAPI component is its Component.
	Derivable bool `json:"derivable,omitempty"`
}

// Skipped says why a file was passed over.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Analyze finds schemas and validation code by their look, line by line. It takes up to 1,000 files and 8 MiB.
func Analyze(ctx context.Context, files []ruleset.File) (Inventory, error) {
	size := 0
	for _, f := range files {
		size += len(f.Content)
	}
	if len(files) > maxSourceFiles || size > maxSourceBytes {
		return Inventory{}, fault.New(fault.TooLarge, "send at most %d files and %d MiB at once", maxSourceFiles, maxSourceBytes>>20)
	}
	inventory := Inventory{Entries: []Entry{}}
	for _, f := range files {
		if err := ctx.Err(); err != nil {
			return Inventory{}, err
		}
		entries, reason := analyzeFile(f)
		if reason != "" {
			inventory.Skipped = append(inventory.Skipped, Skipped{f.Path, reason})
		}
		for _, entry := range entries {
			if inventory.Truncated = len(inventory.Entries) == maxEntries; inventory.Truncated {
				return inventory, nil
			}
			entry.File = f.Path
			inventory.Entries = append(inventory.Entries, entry)
		}
	}
	return inventory, nil
}

func analyzeFile(f ruleset.File) (entries []Entry, skipped string) {
	content, extension := bytes.TrimPrefix(f.Content, []byte("\uFEFF")), strings.ToLower(path.Ext(f.Path))
	switch {
	case len(content) == 0:
		return nil, "it has no content"
	case bytes.IndexByte(content, 0) >= 0:
		return nil, "it is not UTF-8 text"
	case slices.Contains([]string{".json", ".yaml", ".yml"}, extension):
		return findSchemas(content)
	}
	var active []detector
	known := false
	for _, d := range detectors {
		if slices.Contains(strings.Fields(d.extensions), extension) {
			if known = true; bytes.Contains(content, []byte(d.imports)) {
				active = append(active, d)
			}
		}
	}
	if !known {
		return nil, "its language is not known"
	}
	lines := strings.Split(string(content), "\n")
	for i, line := range lines {
		if len(line) > maxLine {
			skipped = "lines of more than 2,000 bytes were not read"
		} else if entry, ok := detect(active, lines[i:min(i+4, len(lines))]); ok && len(entries) <= maxEntries {
			entry.Line = i + 1
			entries = append(entries, entry)
		}
	}
	return entries, skipped
}

var componentName = regexp.MustCompile(`^[\w.-]{1,100}$`)

func findSchemas(content []byte) (entries []Entry, skipped string) {
	var tree yaml.Node
	// YAML lacks JSON's \/, and only lines and keys matter here.
	if len(content) > 2*maxFile || yaml.Unmarshal(bytes.ReplaceAll(content, []byte(`\/`), []byte("/")), &tree) != nil {
		return nil, "it is not one JSON or YAML document of up to 1 MiB"
	}
	if len(tree.Content) == 0 {
		return nil, ""
	}
	root := tree.Content[0]
	kind, groups := "json-schema", []*yaml.Node{child(root, "$defs"), child(root, "definitions")}
	derivable := len(content) <= maxFile && child(root, "swagger").IsZero()
	switch {
	case !child(root, "openapi").IsZero() || !child(root, "swagger").IsZero():
		kind, groups = "openapi", append(groups, child(child(root, "components"), "schemas"))
	case strings.Contains(child(root, "$schema").Value, "json-schema.org") ||
		child(root, "properties").Kind == yaml.MappingNode && child(root, "type").Value == "object":
		entries = append(entries, Entry{Line: root.Line, Kind: kind, Derivable: derivable})
	default:
		return nil, ""
	}
	for _, group := range groups {
		for pair := range slices.Chunk(group.Content, 2) {
			if group.Kind == yaml.MappingNode {
				entries = append(entries, Entry{
					Line: pair[0].Line, Kind: kind, Name: componentName.FindString(pair[0].Value), Derivable: derivable,
				})
			}
		}
	}
	return entries, ""
}

// child gives a map's member, or an empty node.
func child(n *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(n.Content, 2) {
		if n.Kind == yaml.MappingNode && pair[0].Value == key {
			return pair[1]
		}
	}
	return &yaml.Node{}
}
