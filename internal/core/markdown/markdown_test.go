package markdown

import (
	"html"
	"regexp"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/expr"
)

// render puts the value wherever the source has a "§".
func render(source, value string) string {
	var parts []expr.Part
	for i, text := range strings.Split(source, "§") {
		if i > 0 {
			parts = append(parts, expr.Part{Text: value, Hole: true})
		}
		parts = append(parts, expr.Part{Text: text})
	}
	return strings.TrimSpace(HTML(parts))
}

func TestHTML(t *testing.T) {
	for _, c := range []struct{ source, value, want string }{
		{"**§** ~~old~~", " *high* ", "<p><strong> *high* </strong> <del>old</del></p>"},
		{"`§`", "a`<b>", "<p><code>a`&lt;b&gt;</code></p>"},
		{"§", "one\r\n\r\n# two", "<p>one<br>\n<br>\n# two</p>"},
		{"```\n§\n```\n§", "a\nb", "<pre><code>a\nb\n</code></pre>\n<p>a<br>\nb</p>"},
		{"\uFEFF# Hi\r\n", "", "<h1>Hi</h1>"},
		{"Kim <§>", "kim@example.com", "<p>Kim &lt;kim@example.com&gt;</p>"},
		{"a <b>§</b>", "x", "<p>a &lt;b&gt;x&lt;/b&gt;</p>"},
		{"<script>\n§\n</script>", "x", "<p>&lt;script&gt;\nx\n&lt;/script&gt;</p>"},
		{"![logo](https://example.com/a.png)", "", "<p>logo</p>"},
		{"[x](§)", "https://example.com/f/a?b=1&copy=2", `<p><a href="https://example.com/f/a?b=1&amp;copy=2" rel="noreferrer">x</a></p>`},
		{"[x](§/runs)", "https://example.com", `<p><a href="https://example.com/runs" rel="noreferrer">x</a></p>`},
		{"[x](https://example.com/§)", "a b/c?d", `<p><a href="https://example.com/a%20b%2Fc%3Fd" rel="noreferrer">x</a></p>`},
		{"[x](mailto:§)", "a@example.com?cc=b", `<p><a href="mailto:a@example.com%3Fcc%3Db" rel="noreferrer">x</a></p>`},
		{`[x](https://example.com "§")`, `a"b`, `<p><a href="https://example.com" title="a&#34;b" rel="noreferrer">x</a></p>`},
		{"<a@example.com>", "", `<p><a href="mailto:a@example.com" rel="noreferrer">a@example.com</a></p>`},
		{"[x](§)", "javascript:alert(1)", "<p>x</p>"},
		{"[x](§)", "mailto:a@example.com", "<p>x</p>"},
		{"[x](java&#115;cript:alert(1)) [y](//example.com) <data:text/html,a>", "", "<p>x y data:text/html,a</p>"},
		{"| a |\n|--:|\n| § |", "b|c", "<table>\n<thead>\n<tr>\n<th align=\"right\">a</th>\n</tr>\n</thead>\n" +
			"<tbody>\n<tr>\n<td align=\"right\">b|c</td>\n</tr>\n</tbody>\n</table>"},
	} {
		if got := render(c.source, c.value); got != c.want {
			t.Errorf("%q with %q:\n got %s\nwant %s", c.source, c.value, got, c.want)
		}
	}
}

func TestAHoleNeverChangesTheMarkup(t *testing.T) {
	tags := regexp.MustCompile(`<[^>]*>`)
	markup := func(page string) string {
		return strings.Join(tags.FindAllString(strings.ReplaceAll(page, "<br>", ""), -1), "")
	}
	for _, source := range []string{"§", "# §", "- §\n- b", "> §", "_§_", "`§`", "    §", "[§](https://example.com)", "a|b\n-|-\n§|c", "<div>§</div>"} {
		for _, value := range []string{"", "**b**", "<img src=x>", "[a](https://example.com)", "https://example.com", "a\n\n---", "```", "&amp;", `\`, "| x"} {
			page := render(source, value)
			if markup(page) != markup(render(source, "word")) || !strings.Contains(html.UnescapeString(tags.ReplaceAllString(page, "")), value) {
				t.Errorf("%q with %q gave %s", source, value, page)
			}
		}
	}
}
