package effect

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fermata/fermata/internal/core/expr"
)

func TestHolesInAddresses(t *testing.T) {
	for text, want := range map[holes]string{
		"«kim»@example.com":                               "<kim@example.com>",
		"«a@example.com, b@example.com»":                  "<a@example.com> <b@example.com>",
		"«a@example.com\n», «», Bo <«b@example.com»>":     `<a@example.com> "Bo" <b@example.com>`,
		"«Lee, Kim (HR)» <kim@example.com>":               `"Lee, Kim (HR)" <kim@example.com>`,
		`"«Lee», «Kim»" <kim@example.com>`:                `"Lee, Kim" <kim@example.com>`,
		"«e@example.org,\r\nKim» <kim@example.com>":       `"e@example.org, Kim" <kim@example.com>`,
		"«e@example.org, kim»@example.com":                "",
		"«e@example.org; kim»@example.com":                "",
		"«e@example.org\nkim»@example.com":                "",
		"«e@example.org (»@example.com, «)»":              "",
		"Kim <«e@example.org>, <kim»@example.com>":        "",
		"«a@example.com, e@example.org», b@example.com":   "",
		"«a@example.com, e@example.org», <b@example.com>": "",
	} {
		list, err := parseAddresses("to", text.parts())
		var got []string
		for _, address := range list {
			got = append(got, address.String())
		}
		if strings.Join(got, " ") != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestNoValueInsideTextAddsARecipient(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"e@example.org", "kim", ",", ";", ":", " ", "\n", "<", ">", "(", ")", `"`, `\`, "@", "."})
	rapid.Check(t, func(t *rapid.T) {
		hole := func() expr.Part {
			return expr.Part{Text: strings.Join(rapid.SliceOfN(pieces, 0, 5).Draw(t, "value"), ""), Hole: true}
		}
		list, err := parseAddresses("to", []expr.Part{hole(), {Text: "@example.com, "}, hole(), {Text: " <boss@example.com>"}})
		if err == nil && (len(list) != 2 || !strings.HasSuffix(list[0].Address, "@example.com") || list[1].Address != "boss@example.com") {
			t.Fatalf("got %v", list)
		}
	})
}
