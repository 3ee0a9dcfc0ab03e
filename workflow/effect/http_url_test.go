package effect

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fermata/fermata/internal/core/expr"
)

func TestHolesInURLs(t *testing.T) {
	for text, want := range map[holes]string{
		"https://example.com/a/«b c/../?#%»/d":    "https://example.com/a/b%20c%2F..%2F%3F%23%25/d",
		"https://example.com/?q=«a&b=c+\r\n»&z=1": "https://example.com/?q=a%26b%3Dc%2B%0D%0A&z=1",
		"«https://example.com/v1?k=1»":            "https://example.com/v1?k=1",
		"«https://example.com/v1/\n»/x/«é»":       "https://example.com/v1/x/%C3%A9",
		"https://example.com/a b?q=é z":           "https://example.com/a%20b?q=%C3%A9%20z",
		"https://«api.example.com:8443»/x":        "https://api.example.com:8443/x",
		"https://api-«eu».example.com:«8443»/":    "https://api-eu.example.com:8443/",
		"https://bot:«p@ss/w»@example.com/":       "https://bot:p%40ss%2Fw@example.com/",
		"https://example.com/v«1».«2»/x«»?a=«..»": "https://example.com/v1.2/x?a=..",

		"https://example.com/a/«..»/b":        "",
		"https://example.com/a/«.»«.»":        "",
		"https://example.com/a/.«.»?x":        "",
		"https://example.com/users/«»":        "",
		"https://example.com«.other.example»": "",
		"«https://example.com»«@other»/":      "",
		"https://«other/».example.com":        "",
		"«»«https://example.com»":             "",
		"«file:///etc/hosts»":                 "",
		"«https://example.com/\nsecret»":      "",
	} {
		got, err := buildURL(text.parts())
		if want == "" && (err == nil || strings.Contains(err.Error(), "example")) || want != "" && (err != nil || got.String() != want) {
			t.Errorf("%q: got %v, %v; want %q", text, got, err, want)
		}
	}
}

func TestAnyValueStaysInItsPlaceInAURL(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringOfN(rapid.RuneFrom([]rune("a./\\?#&=%+@: \r\n\x00é2e")), 1, 12, -1).Draw(t, "value")
		hole := expr.Part{Text: value, Hole: true}
		built, err := buildURL([]expr.Part{{Text: "https://example.com/a/"}, hole, {Text: "/b?q="}, hole, {Text: "&z=1"}})
		if value == "." || value == ".." {
			if err == nil {
				t.Fatalf("got %v", built)
			}
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		u, _ := url.Parse(built.String())
		if u.Host != "example.com" || u.Path != "/a/"+value+"/b" || strings.Count(u.EscapedPath(), "/") != 3 ||
			len(u.Query()) != 2 || u.Query().Get("q") != value {
			t.Fatalf("got %v", u)
		}
	})
}
