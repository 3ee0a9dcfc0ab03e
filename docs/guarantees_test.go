package docs_test

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/fermata/fermata/docs"
)

func TestEachGuaranteeNamesTestsThatExist(t *testing.T) {
	declaration, mention := regexp.MustCompile(`(?m)^func (Test\w+)\(`), regexp.MustCompile("`(Test\\w+)`")
	declared := map[string]bool{}
	err := fs.WalkDir(repository, ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "node_modules" || entry.Name() == ".git"):
			return fs.SkipDir
		case !strings.HasSuffix(path, "_test.go"):
			return nil
		}
		source, err := fs.ReadFile(repository, path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			declared[string(match[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	page, err := docs.Files.ReadFile("guarantees.md")
	if err != nil {
		t.Fatal(err)
	}
	sections := strings.Split(string(page), "\n## ")
	if len(sections) != 1+12 {
		t.Errorf("the page has %d guarantees, not 12", len(sections)-1)
	}
	for _, section := range sections {
		title, _, _ := strings.Cut(section, "\n")
		mentions := mention.FindAllStringSubmatch(section, -1)
		if len(mentions) == 0 {
			t.Errorf("%q names no test", title)
		}
		for _, match := range mentions {
			if !declared[match[1]] {
				t.Errorf("%q names %s, which does not exist", title, match[1])
			}
		}
	}
}
