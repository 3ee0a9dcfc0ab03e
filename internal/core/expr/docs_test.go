package expr

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The manual's examples run with the variables that it shows, and cover every function.
func TestManual(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/expressions.md")
	if err != nil {
		t.Fatal(err)
	}
	var scope Values
	var shown strings.Builder
	for _, block := range regexp.MustCompile("(?s)```(\\w*)\r?\n(.*?)```").FindAllStringSubmatch(string(manual), -1) {
		language, body := block[1], block[2]
		if language == "json" {
			scope = mustParse(t, body).(map[string]any)
			if scope["now"], err = asTime(scope["now"]); err != nil {
				t.Fatal(err)
			}
			continue
		}
		for line := range strings.Lines(body) {
			source, want, found := strings.Cut(strings.TrimSpace(line), " // ")
			source = strings.TrimSpace(source)
			var got any
			switch {
			case !found:
				t.Fatalf("the example %q shows no result", line)
			case language == "template":
				got, err = evalTemplate(t.Context(), source, scope)
			default:
				got, err = eval(t.Context(), source, scope)
			}
			expect(t, source, got, err, want)
			shown.WriteString(" " + source)
		}
	}
	for _, name := range functionNames() {
		if !regexp.MustCompile(`\W` + regexp.QuoteMeta(name) + `\(`).MatchString(shown.String()) {
			t.Errorf("the manual has no example of %s()", name)
		}
	}
}
