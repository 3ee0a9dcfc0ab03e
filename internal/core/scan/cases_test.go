package scan_test

import (
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

func TestThePackOnTextbookCases(t *testing.T) {
	archive, err := txtar.ParseFile("testdata/cases.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range archive.Files {
		lines, want := strings.Split(string(f.Data), "\n"), map[int][]string{}
		for i, line := range lines {
			code, rules, _ := strings.Cut(line, " <- ")
			lines[i], want[i+1] = code, strings.Fields(rules)
		}
		for _, ending := range []string{"\n", "\r\n", "\r"} {
			got := map[int][]string{}
			for _, found := range findings(t, f.Name, strings.Join(lines, ending)) {
				got[found.Line] = append(got[found.Line], path.Base(found.Rule))
			}
			for i, line := range lines {
				if !slices.Equal(got[i+1], want[i+1]) {
					t.Errorf("%s:%d, ending %q, has %v, not %v: %s", f.Name, i+1, ending, got[i+1], want[i+1], line)
				}
			}
		}
	}
}
