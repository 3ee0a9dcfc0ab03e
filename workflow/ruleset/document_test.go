package ruleset_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

func TestScalarsFollowYAML12(t *testing.T) {
	for written, want := range map[string]string{
		"no": `"no"`, "on": `"on"`, "2026-01-02": `"2026-01-02"`, "12:30": `"12:30"`, "1_000": `"1_000"`, "0b1": `"0b1"`,
		"010": "10", "0o10": "8", "0xFF": "255", "+.5": "0.5", "1.": "1", "1.50e2": "150", "'010'": `"010"`,
		"9007199254740993": "9007199254740993", "0.10000000000000000001": "0.10000000000000000001",
		"TRUE": "true", "~": "null", "''": `""`, "{010: a, true: b}": `{"010":"a","true":"b"}`,
		"{<<: [{a: 1, b: 1}, {b: 2, c: 2}], a: 3}": `{"a":3,"b":1,"c":2}`, `{"<<": 1}`: `{"<<":1}`,
	} {
		set := parse(t, "name: a\nrules:\n- do:\n  - set:\n      x: "+written)
		v, _ := set.Rules[0].Do[0].Step.(*ruleset.Set).Assignments[0].Value.Constant()
		if got := expr.Text([]any{v}); got != "["+want+"]" {
			t.Errorf("%s: got %s, want [%s]", written, got, want)
		}
	}
}

func TestVersionFollowsContentAlone(t *testing.T) {
	const clean = "name: a\ntitle: 😀/\ninputs:\n  x: {type: number, min: 1.5}\n  y: {type: number, min: 1.5}\n"
	want := parse(t, clean).Version
	if pinned := "sha256:bc5f4e0251803e742246c84acd494d9b9b05abd5857115eefdb2ce6b2f45656a"; want != pinned {
		t.Errorf("the digest's encoding changed: got %s", want)
	}
	for _, same := range []string{
		"\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"# a comment\n%YAML 1.2\n---\n" + clean + "---\n",
		"name: 'a'\ntitle: 😀/\ninputs: {x: &n {type: number, min: 1.50}, y: {<<: *n}}",
		"\uFEFF\t{\r\n\t\"name\": \"a\",\"title\":\"\\ud83d\\ude00\\/\",\n\t\"inputs\": {\"x\": " +
			"{\"type\": \"number\", \"min\": 15e-1}, \"y\": {\"type\": \"number\", \"min\": 1.5}}}",
	} {
		if parse(t, same).Version != want {
			t.Errorf("another version for %q", same)
		}
	}
	for _, other := range []string{
		strings.NewReplacer("x:", "y:", "y:", "x:").Replace(clean),
		strings.Replace(clean, "1.5", "'1.5'", 1),
	} {
		if parse(t, other).Version == want {
			t.Errorf("the same version for %q", other)
		}
	}
}

func TestRefusals(t *testing.T) {
	bomb, mergeBomb := "a0: &a0 [x, x]\n", "a0: &a0 {}\n"
	for i := range 30 {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]\n", i+1, i)
		mergeBomb += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d, *a%[2]d]}\n", i+1, i)
	}
	nested := func(n int) string { return strings.Repeat("[", n) + strings.Repeat("]", n) }
	for name, c := range map[string]struct{ source, want string }{
		"large":      {strings.Repeat("#", 512<<10+1), "1:1: the file is larger than the limit of 512 KiB"},
		"bomb":       {bomb, "with its aliases expanded, the file is larger"},
		"merge bomb": {mergeBomb, "with its aliases expanded, the file is larger"},
		"65 deep":    {nested(65), "1:65: lists and maps are nested deeper than the limit of 64"},
		"64 deep":    {nested(64), "1:1: a rule set must be a map"},
		"very deep":  {nested(200_000), "nested deeper than the limit of 64"},
		"UTF-16":     {"\xff\xfen\x00a\x00", "1:1: the file is in UTF-16"},
		"no BOM":     {"n\x00a\x00", "1:1: the file is in UTF-16"},
		"Latin-1":    {"name: a\r\ntitle: caf\xe9", "2:11: this character is not UTF-8"},
		"control":    {"name: a\ntitle: \x1b[0m", "2:8: invalid YAML: control characters"},
		"BOM, CRLF":  {"\uFEFFname: a\r\nrules:\r\n- do: []\r\n  when: >\r\n   1 <\r\n   b\r\n", `6:4: unknown name "b"`},
		"all wrong":  {strings.ReplaceAll(string(manyRules(1000)), "amount >", "amuont >"), "more than 200 problems"},
	} {
		set, problems := ruleset.Parse(ruleset.File{Content: []byte(c.source)}, nil)
		if set != nil || !problems.Failed() || !strings.Contains(problems[len(problems)-1].String(), c.want) {
			t.Errorf("%s: got %.300v, want %q", name, problems, c.want)
		}
	}
}

// Whatever stands in the place of any word, the answer is a rule set or problems with places.
func TestDamagedRuleSets(t *testing.T) {
	words := regexp.MustCompile(`"[^"]*"|\{[^{}]*\}|[\w@.*/]+`).FindAllStringIndex(everything, -1)
	others := []string{"", "~", "[]", "{}", "[[]]", "[~]", "{a}", "1", "!x y", "{{ a }}", `"{{ a"`, "do", "into", "quorum", "http", "é"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		word := words[random.IntN(len(words))]
		source := everything[:word[0]] + others[random.IntN(len(others))] + everything[word[1]:]
		set, problems := ruleset.Parse(ruleset.File{Content: []byte(source)}, effects)
		if (set == nil) != problems.Failed() {
			t.Fatalf("rule set %v with problems %v:\n%s", set, problems, source)
		}
		if set != nil {
			problems = append(problems, ruleset.Link([]*ruleset.RuleSet{set}, nil)...)
		}
		for _, p := range problems {
			if p.Line < 1 || p.Column < 1 || strings.Contains(p.Message, "%!") {
				t.Fatalf("%v:\n%s", p, source)
			}
		}
	}
}

func TestReadFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Mkdir("sub.yaml", 0o755))
	for _, name := range []string{"a.YAML", "b.yml", "c.json", ".hidden.yaml", "notes.txt", filepath.Join("sub.yaml", "d.yaml")} {
		must(t, os.WriteFile(name, nil, 0o644))
	}
	must(t, os.Truncate("c.json", 8<<20))
	files, err := ruleset.ReadFiles("notes.txt", ".", "./b.yml")
	must(t, err)
	var got []string
	for _, f := range files {
		got = append(got, fmt.Sprint(f.Path, " ", len(f.Content)))
	}
	equal(t, got, []string{"notes.txt 0", "a.YAML 0", "b.yml 0", "c.json 524289"})

	must(t, os.Mkdir("empty", 0o755))
	_, _, problems := ruleset.Load([]string{"empty", "missing.yaml"}, nil)
	if len(problems) != 2 || problems[0].String() != "empty: the folder has no .yaml, .yml or .json file" ||
		problems[1].File != "missing.yaml" {
		t.Error(problems)
	}
}
