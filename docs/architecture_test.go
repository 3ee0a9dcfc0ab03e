package docs_test

import (
	"io/fs"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/fermata/fermata/"

var servesOnlyTests = regexp.MustCompile(`^internal/(testkit|e2e|bench)\b`)

// column gives, for each row of the table under a heading of architecture.md, the code spans of one cell.
func column(t *testing.T, heading string, n int) (rows [][]string) {
	t.Helper()
	_, section, _ := strings.Cut(prose(t, "docs/architecture.md"), "## "+heading)
	section, _, _ = strings.Cut(section, "\n## ")
	for line := range strings.Lines(section) {
		if cells := strings.Split(line, "|"); len(cells) > n+1 && strings.Contains(cells[n+1], "`") {
			rows = append(rows, strings.Fields(strings.NewReplacer("`", "", ",", "").Replace(cells[n+1])))
		}
	}
	if len(rows) == 0 {
		t.Fatalf("there is no table under %q", heading)
	}
	return rows
}

func TestTheArchitectureMatchesTheImports(t *testing.T) {
	rows := column(t, "Packages", 0)
	used := map[string]bool{}
	rowOf := func(pkg string) int {
		return slices.IndexFunc(rows, func(row []string) bool {
			return slices.ContainsFunc(row, func(name string) bool {
				folder, all := strings.CutSuffix(name, "...")
				matches := name == pkg || all && strings.HasPrefix(pkg+"/", folder)
				used[name] = used[name] || matches
				return matches
			})
		})
	}
	graph, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(graph)) {
		paths := strings.Fields(line)
		pkg := strings.TrimPrefix(paths[0], module)
		if servesOnlyTests.MatchString(pkg) {
			continue
		}
		row := rowOf(pkg)
		if row < 0 {
			t.Errorf("no row names %s", pkg)
		}
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours && rowOf(imported) < row {
				t.Errorf("%s imports %s, which is not in its row or below it", pkg, imported)
			}
		}
	}
	for _, name := range slices.Concat(rows...) {
		if !used[name] {
			t.Errorf("the table names %s, which is no package", name)
		}
	}
}

func TestTheModelsOfNewThingsExist(t *testing.T) {
	for _, file := range slices.Concat(column(t, "Where new things go", 2)...) {
		if _, err := fs.Stat(repository, file); err != nil {
			t.Error(err)
		}
	}
}
