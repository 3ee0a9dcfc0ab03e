package ruleset_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

// withPatterns has n of them, in each of the three places where a rule set can.
func withPatterns(n int, pattern func(i int) string) map[string]ruleset.File {
	files := map[string]ruleset.File{}
	for place, parts := range map[string][2]string{
		"fields":  {"inputs:\n", "  f%d: {pattern: '%s'}\n"},
		"matches": {"rules:\n", "  - {when: '\"%d\".matches(r\"%s\")', do: [{stop: {}}]}\n"},
		"rules":   {"rules:\n", "  - {name: r%d, pattern: {match: '%s'}}\n"},
	} {
		text := []byte("name: a\n" + parts[0])
		for i := range n {
			text = fmt.Appendf(text, parts[1], i, pattern(i))
		}
		files[place] = ruleset.File{Path: "a.yaml", Content: text}
	}
	return files
}

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestOrdinaryPatternsFitAndStaySmall(t *testing.T) {
	for place, file := range withPatterns(200, func(i int) string { return fmt.Sprintf(`^[\pL\pN ]{1,%d}$`, 56+i) }) {
		before := liveBytes()
		rs, problems := ruleset.Parse(file, nil)
		if rs == nil {
			t.Fatalf("%s: %v", place, problems)
		}
		for _, f := range rs.Inputs { // they are compiled at their first use
			if _, err := rs.Inputs.Validate(t.Context(), map[string]any{f.Name: "Åsa 7"}, nil); err != nil {
				t.Fatal(err)
			}
		}
		for _, rule := range rs.Rules {
			if rule.When == nil {
				continue
			}
			if holds, err := rule.When.Bool(t.Context(), nil); !holds {
				t.Fatalf("%s does not hold: %v", rule.When.Source(), err)
			}
		}
		if grown := liveBytes() - before; grown > 32<<20 {
			t.Errorf("%s: the rule set takes %d MiB", place, grown>>20)
		}
		runtime.KeepAlive(rs)
	}
}

func TestEqualPatternsAreCompiledOnceAndCountOnce(t *testing.T) {
	const large = `^a{1000}b{1000}`
	for place, file := range withPatterns(200, func(int) string { return large }) {
		if rs, problems := ruleset.Parse(file, nil); rs == nil {
			t.Errorf("%s: %v", place, problems)
		}
	}
	first, _ := expr.ParsePattern(large)
	if again, _ := expr.ParsePattern(large); again.Regexp() != first.Regexp() {
		t.Error("the pattern was compiled twice")
	}
}

func TestTheBoundOnPatternsBelongsToPublishing(t *testing.T) {
	for want, files := range map[string]map[string]ruleset.File{
		"more than 250000 parts": withPatterns(130, func(i int) string { return fmt.Sprint(`^a{1000}b{1000}`, i) }),
		"at most 10000 parts":    withPatterns(1, func(int) string { return strings.Repeat("a{1000}", 11) }),
	} {
		for place, file := range files {
			if rs, problems := ruleset.Parse(file, nil); rs != nil || len(problems) != 1 || !strings.Contains(problems[0].Message, want) {
				t.Errorf("%s: got %v, want one problem with %q", place, problems, want)
			}
			if place == "matches" && strings.HasPrefix(want, "at most") { // no release has stored that
				continue
			}
			if rs, problems := ruleset.ParseStored(file, nil); rs == nil {
				t.Errorf("%s: a stored version does not load: %v", place, problems)
			}
		}
	}
}
