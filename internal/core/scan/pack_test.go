package scan_test

import (
	"go/build"
	"os"
	"path/filepath"
	"testing"

	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/scan"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestThePackIsCompleteAndPassesItsExamples(t *testing.T) {
	for _, set := range scan.Pack() {
		for _, rule := range set.Rules {
			if p := rule.Pattern; p.CWE == 0 || p.Why == "" || p.Fix == "" || p.Before == "" || p.After == "" {
				t.Errorf("%s is incomplete", rule.Name)
			}
		}
		results := dryrun.Test(t.Context(), set, nil)
		if len(results) != len(set.Rules) {
			t.Errorf("%s: %d of %d rules were tested", set.Name, len(results), len(set.Rules))
		}
		for _, result := range results {
			for _, failure := range result.Failures {
				t.Errorf("%s: %s: %s", set.Name, result.Name, failure)
			}
		}
	}
}

// BenchmarkScan applies the pack to the network packages of the standard library.
func BenchmarkScan(b *testing.B) {
	root := filepath.Join(build.Default.GOROOT, "src")
	top, _ := filepath.Glob(root + "/net/*.go")
	below, _ := filepath.Glob(root + "/net/*/*.go")
	var files []scan.File
	size := 0
	for _, path := range append(top, below...) {
		content, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		// Under a plain name, tests are not excused from any rule. Skipped files do not count.
		f := scan.File{Path: path[len(root)+1:] + "/source.go", Content: content}
		if report, _ := scanner.Scan(b.Context(), []scan.File{f}, nil); report.Files == 1 {
			files, size = append(files, f), size+len(content)
		}
	}
	b.SetBytes(int64(size))
	for b.Loop() {
		if report, err := scanner.Scan(b.Context(), files, nil); err != nil || len(report.Findings) == 0 {
			b.Fatal(len(report.Findings), err)
		}
	}
}

func TestThePrefilterLosesNoMatch(t *testing.T) {
	for expression, text := range map[string]string{
		`a.c`: "abc", `(?i)ÉCOLE`: "école", `foo(bar)?baz`: "foobaz", `(abc|\d)x`: "1x", `(?:abc)*de`: "de",
		`(?i)pass(word|wd)`: "PassWD", `one{0,2}x`: "onx", `[Aa]bc[-_]?d`: "Abcd", `^end$`: "a\r\nend\r\n",
	} {
		set, problems := ruleset.Parse(ruleset.File{Content: []byte("name: a\nrules: [{pattern: {match: '" + expression + "'}}]")}, nil)
		if set == nil {
			t.Fatal(problems)
		}
		if report, err := scan.New([]*ruleset.RuleSet{set}).Scan(t.Context(), []scan.File{file("a.txt", text)}, nil); err != nil || len(report.Findings) != 1 {
			t.Errorf("%s on %q: %+v, %v", expression, text, report, err)
		}
	}
}
