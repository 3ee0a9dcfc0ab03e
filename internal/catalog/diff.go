package catalog

import (
	"maps"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/fermata/fermata/workflow/ruleset"
)

// DiffOf compares the files of two versions, ignoring line endings. base is nil for a new rule set.
func DiffOf(base, draft *ruleset.RuleSet) string {
	texts := func(rs *ruleset.RuleSet) map[string][]byte {
		byPath := map[string][]byte{}
		if rs != nil {
			for _, f := range rs.Files() {
				byPath[f.Path] = []byte(strings.TrimSuffix(strings.ReplaceAll(f.Text(), "\r\n", "\n"), "\n") + "\n")
			}
		}
		return byPath
	}
	before, after := texts(base), texts(draft)
	var all []byte
	for _, path := range slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))))) {
		all = append(all, diff.Diff("a/"+path, before[path], "b/"+path, after[path])...)
	}
	return string(all)
}

// A SourceFile is the text of a rule set, or of one of its tables.
type SourceFile struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

// SourceFiles gives files as text.
func SourceFiles(files []ruleset.File) []SourceFile {
	sources := make([]SourceFile, len(files))
	for i, f := range files {
		sources[i] = SourceFile{f.Path, f.Text()}
	}
	return sources
}
