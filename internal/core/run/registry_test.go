package run

import (
	"regexp"
	"slices"
	"testing"
)

func TestEveryEventIsWordedFromMembersThatItShows(t *testing.T) {
	known := []Visibility{ShowAll, ShowText, ShowAdmin, ShowContext, ShowResult, ShowAnswer, ShowFailure, ShowDuration}
	hole := regexp.MustCompile(`\{(\w+)\}`)
	for name, event := range eventTypes {
		var shown []string
		for visibility, members := range event.members {
			shown = append(shown, members...)
			if !slices.Contains(known, visibility) {
				t.Errorf("%s: the members %q have the unknown show tag %q", name, members, visibility)
			}
		}
		wordings := []Wording{event.wording}
		for _, v := range event.variants {
			wordings = append(wordings, v.wording)
		}
		for _, w := range wordings {
			for _, m := range hole.FindAllStringSubmatch(w.Heading+w.Detail, -1) {
				if !slices.Contains(shown, m[1]) {
					t.Errorf("%s: its wording names the member %q, which it does not show", name, m[1])
				}
			}
		}
	}
}
