package effect

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/fermata/fermata/internal/core/expr"
)

var (
	errNotURL = invalid("url must be a whole URL that starts with http:// or https://")

	wholeHost = regexp.MustCompile(`^[\w.-]+(:\d+)?$`)
	hostLabel = regexp.MustCompile(`^[\w-]*$`)
	// unsendable matches what people leave unescaped in a query, and a request line cannot hold.
	unsendable = regexp.MustCompile(`[^!-~]+`)
)

// buildURL keeps each hole's value inside the piece of the URL that it stands
// in. A hole that starts the URL counts as the author's text. No error quotes the URL.
func buildURL(parts []expr.Part) (*url.URL, error) {
	var built string
	var inPath []int // where each hole of the path starts
	for i, part := range parts {
		text := part.Text
		_, rest, hasScheme := strings.Cut(built, "://")
		switch {
		case !part.Hole:
		case i == 0:
			text = strings.TrimSpace(text)
			// A base URL is as often saved with its last slash as without.
			if len(parts) > 1 && !parts[1].Hole && strings.HasPrefix(parts[1].Text, "/") {
				text = strings.TrimSuffix(text, "/")
			}
		case !hasScheme:
			return nil, errNotURL
		case strings.ContainsAny(rest, "?#"):
			text = escape(text)
		case strings.Contains(rest, "/"):
			text, inPath = escape(text), append(inPath, len(built))
		case nextMark(parts[i+1:], "@/?#") == '@': // a user or a password
			text = escape(text)
		case (rest == "" || strings.HasSuffix(rest, "@")) && wholeHost.MatchString(text), hostLabel.MatchString(text):
		default:
			return nil, invalid(`a hole in the host of url holds more than a name; if it is meant for the path, put "/" before it`)
		}
		built += text
	}
	for _, start := range inPath {
		// Escaping cannot help: servers read %2E%2E as ".." too.
		if segment := segmentAt(built, start); segment == "" || segment == "." || segment == ".." {
			return nil, invalid(`a hole makes a part of url's path empty, "." or "..", which would name another resource`)
		}
	}
	target, err := url.Parse(strings.TrimSpace(built))
	if err != nil || target.Scheme != "http" && target.Scheme != "https" || target.Hostname() == "" {
		return nil, errNotURL
	}
	target.RawQuery = unsendable.ReplaceAllStringFunc(target.RawQuery, escape)
	return target, nil
}

// escape leaves only characters that mean nothing anywhere in a URL.
func escape(text string) string { return strings.ReplaceAll(url.QueryEscape(text), "+", "%20") }

func segmentAt(text string, offset int) string {
	segment := text[strings.LastIndexByte(text[:offset], '/')+1:]
	if end := strings.IndexAny(segment, "/?#"); end >= 0 {
		return segment[:end]
	}
	return strings.TrimSpace(segment)
}
