package ruleset

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fermata/fermata/internal/core/document"
)

// A File is the text of one rule set, or of a table that one names; see [Bundle].
type File struct {
	Path    string `json:"path"`
	Content []byte `json:"content"`

	sheets []File
}

// maxSheetBytes keeps a rule set with its CSV files inside one commit.
const maxSheetBytes = 480 << 10

// IsSheet reports whether the file holds a table's rows, and not a rule set.
func (f File) IsSheet() bool {
	return slices.Contains([]string{".csv", ".tsv", ".txt"}, strings.ToLower(filepath.Ext(f.Path)))
}

// IsSource reports whether the file is named as a rule set in a folder is.
func (f File) IsSource() bool {
	name := strings.ToLower(filepath.Base(f.Path))
	return !strings.HasPrefix(name, ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(name))
}

// Text gives the content as UTF-8 without a byte order mark.
func (f File) Text() string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), f.Content) // it replaces what it cannot read
	return string(text)
}

// Bundle returns the rule sets among files, ready for [Parse] to find their tables' CSV files among the rest.
func Bundle(files []File) (sources []File) {
	sheets := slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !f.IsSheet() })
	for _, f := range files {
		if !f.IsSheet() {
			f.sheets = sheets
			sources = append(sources, f)
		}
	}
	return sources
}

// Files returns the rule set's text, as NAME.yaml, and its CSV files.
func (r *RuleSet) Files() []File {
	return append([]File{{Path: r.Name + ".yaml", Content: r.Source}}, r.Sheets...)
}

// sheet finds a file by its path from f's folder or, since uploads lose their folders, by its name alone.
func (f File) sheet(name string) (File, bool) {
	for _, wanted := range []string{filepath.Join(filepath.Dir(f.Path), name), path.Base(name)} {
		i := slices.IndexFunc(f.sheets, func(s File) bool { return filepath.Clean(s.Path) == wanted })
		if i >= 0 && filepath.IsLocal(name) {
			return f.sheets[i], true
		}
	}
	return File{}, false
}

// SheetPaths lists where the CSV files that f's tables name should lie.
func (f File) SheetPaths() (paths []string) {
	var visit func(n *document.Node)
	visit = func(n *document.Node) {
		if table := n.Get("table"); table != nil && table.Get("csv") != nil {
			if name := table.Get("csv").Text; filepath.IsLocal(name) && (File{Path: name}).IsSheet() {
				paths = append(paths, filepath.Join(filepath.Dir(f.Path), name))
			}
		}
		for _, item := range n.Items {
			visit(item)
		}
	}
	if root := document.Read(f.Content, func(document.Place, string, ...any) {}); root != nil {
		visit(root)
	}
	return paths
}
