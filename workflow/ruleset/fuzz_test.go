package ruleset_test

import (
	"bytes"
	"testing"

	"github.com/fermata/fermata/workflow/ruleset"
)

func FuzzParse(f *testing.F) {
	files, err := ruleset.ReadFiles("../../internal/core/dryrun/testdata")
	if err != nil {
		f.Fatal(err)
	}
	for _, file := range files {
		f.Add(file.Content)
	}
	for _, source := range []string{everything, `{"name": "a"}`, "name: &a [*a]", "name: a\n<<: {title: !x y}", "\ufeffname: a\r\n---\n"} {
		f.Add([]byte(source))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		set, problems := ruleset.Parse(ruleset.File{Path: "a.yaml", Content: source}, effects)
		if (set == nil) != problems.Failed() {
			t.Fatalf("the rule set is %v, with the problems %v", set, problems)
		}
		if set != nil {
			problems = append(problems, ruleset.Link([]*ruleset.RuleSet{set}, nil)...)
			marked := append([]byte("\ufeff"), bytes.TrimPrefix(source, []byte("\ufeff"))...)
			if same, _ := ruleset.Parse(ruleset.File{
				Path: "b.yaml", Content: marked,
			}, effects); same == nil || same.Version != set.Version {
				t.Error("a byte order mark changes the version")
			}
		}
		for _, problem := range problems {
			if problem.Line < 1 || problem.Column < 1 || problem.Message == "" {
				t.Errorf("a problem lacks its place or cause: %#v", problem)
			}
		}
	})
}
