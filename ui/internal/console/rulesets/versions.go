package rulesets

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/fermata/fermata/internal/catalog"
	"github.com/fermata/fermata/ui/internal/console"
)

// A versionsView is a page of a rule set's history, and one comparison.
type versionsView struct {
	versions []catalog.RulesetVersion
	next     string
	// before gives, by its place in versions, the version that each replaced.
	before   []catalog.RulesetVersion
	from, to string
	diff     string
}

func (s *Pages) showVersions(w http.ResponseWriter, r *http.Request, v rulesetView) {
	all, err := s.Catalog.Versions(r.Context(), v.who, v.Name)
	if err != nil {
		s.Fail(w, r, err)
		return
	}
	var h versionsView
	if h.versions, h.next, err = console.PageAt(r, all); err == nil && len(all) > 1 {
		query := r.URL.Query()
		h.before, _, _ = console.PageAt(r, all[1:]) // the cursor has just been read
		h.from, h.to = cmp.Or(query.Get("from"), all[1].Version), cmp.Or(query.Get("to"), v.Version)
		h.diff, err = s.Catalog.Diff(r.Context(), v.who, v.Name, h.from, h.to)
	}
	s.Present(w, r, err, versionsPage(v, h))
}

func (s *Pages) rollBackRuleset(w http.ResponseWriter, r *http.Request, v rulesetView) {
	now, err := s.Catalog.Rollback(r.Context(), v.who, v.Name, r.URL.Query().Get("to"))
	s.Conclude(w, r, err, v.path("/versions"), "Rolled back to "+console.VersionLabel(now.Version)+".")
}

// A diffLine has no number on the side that lacks it.
type diffLine struct {
	kind, sign, text string
	before, after    string
}

// diffLines numbers the lines of a unified diff, in which each file starts with three lines of heading.
func diffLines(unified string) (lines []diffLine) {
	const headingLines = 3
	var before, after int
	take := func(number *int) string {
		*number++
		return fmt.Sprint(*number - 1)
	}
	for rest := slices.Collect(strings.Lines(unified)); len(rest) > 0; rest = rest[1:] {
		sign, text := rest[0][:1], strings.TrimSuffix(rest[0][1:], "\n")
		switch {
		case sign == "d" && len(rest) >= headingLines:
			rest = rest[headingLines-1:]
			lines = append(lines, diffLine{kind: "file", text: strings.TrimSpace(strings.TrimPrefix(rest[0], "+++ b/"))})
		case sign == "@":
			_, _ = fmt.Sscanf(rest[0], "@@ -%d,%d +%d", &before, new(int), &after) // the engine wrote it
			lines = append(lines, diffLine{kind: "gap", text: "⋯"})
		case sign == "+":
			lines = append(lines, diffLine{"added", "+", text, "", take(&after)})
		case sign == "-":
			lines = append(lines, diffLine{"removed", "−", text, take(&before), ""})
		case sign == " ":
			lines = append(lines, diffLine{"kept", "", text, take(&before), take(&after)})
		}
	}
	return lines
}
