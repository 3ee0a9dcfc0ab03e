package markdown

import (
	"html"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

// The parser never sees a hole's text, only its number between two Unicode noncharacters,
// which Markdown treats as a word.
const (
	markStart = "\uFDD0"
	markEnd   = "\uFDD1"
	holesKey  = "holes"
)

var (
	mark      = regexp.MustCompile(markStart + `\d+` + markEnd)
	tagOrMark = regexp.MustCompile(`<[^>]*>|` + mark.String())
	cleaner   = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD", markStart, "\uFFFD")
)

// holes maps each mark to the text that it stands for.
type holes map[string]string

func markHoles(parts []expr.Part) ([]byte, holes) {
	var source strings.Builder
	values := holes{}
	for i, part := range parts {
		text := cleaner.Replace(part.Text)
		if part.Hole {
			m := markStart + strconv.Itoa(i) + markEnd
			values[m], text = text, m
		}
		source.WriteString(text)
	}
	return []byte(strings.TrimPrefix(source.String(), "\uFEFF")), values
}

// fillHTML replaces the marks in rendered HTML, where every "<" starts a tag.
func (h holes) fillHTML(page string) string {
	escaped := func(m string) string { return html.EscapeString(h[m]) }
	preformatted := false
	return tagOrMark.ReplaceAllStringFunc(page, func(found string) string {
		switch {
		case found == "<pre>", found == "</pre>":
			preformatted = found == "<pre>"
			return found
		case found[0] == '<':
			return mark.ReplaceAllStringFunc(found, escaped)
		case preformatted:
			return escaped(found)
		}
		return strings.ReplaceAll(escaped(found), "\n", "<br>\n")
	})
}

// fillURL replaces the marks in a link's destination, and reports whether it is safe to follow.
func (h holes) fillURL(destination string) (string, bool) {
	base := ""
	if at := mark.FindStringIndex(destination); at != nil && at[0] == 0 {
		base, destination = strings.TrimSpace(h[destination[:at[1]]]), destination[at[1]:]
		if !isWebAddress(base) {
			return "", false
		}
	}
	scheme, _, found := strings.Cut(strings.ToLower(destination), ":")
	contact := base == "" && found && (scheme == "mailto" || scheme == "tel")
	destination = base + mark.ReplaceAllStringFunc(destination, func(m string) string {
		escaped := strings.ReplaceAll(url.QueryEscape(h[m]), "+", "%20")
		if contact {
			return strings.ReplaceAll(escaped, "%40", "@")
		}
		return escaped
	})
	return destination, contact || isWebAddress(destination)
}

func isWebAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}
