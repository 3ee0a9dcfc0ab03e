// Package redact finds secrets in text that comes back from outside, in each spelling that Fermata
// may have sent them in.
package redact

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"html"
	"math"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/fermata/fermata/internal/core/expr"
)

const (
	// DistinctiveBytes is the length from which a text is not met by chance.
	DistinctiveBytes = 8
	// A secret under wordBytes is found only as a word of its own.
	wordBytes = 4

	// These bracket a match. No valid UTF-8 holds them.
	opening, closing = "\xfe", "\xff"
)

// A Redactor masks secrets. The zero Redactor masks nothing.
type Redactor struct {
	brackets *strings.Replacer
	shortest int
}

// New returns a Redactor of secrets. A public text that holds one is left as it is, so that
// choosing a secret cannot hide what is known anyway.
func New(secrets, public []string) Redactor {
	type pair struct{ old, new string }
	var pairs []pair
	r := Redactor{shortest: math.MaxInt}
	for _, text := range public {
		for _, spelling := range spellings(text) {
			pairs = append(pairs, pair{spelling, spelling})
		}
	}
	for _, secret := range secrets {
		for _, spelling := range spellings(secret) {
			pairs, r.shortest = append(pairs, pair{spelling, opening + spelling + closing}), min(r.shortest, len(spelling))
		}
	}
	if r.shortest == math.MaxInt {
		return Redactor{}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(len(b.old), len(a.old)) }) // one may start another
	flat := make([]string, 0, 2*len(pairs))
	for _, p := range pairs {
		flat = append(flat, p.old, p.new)
	}
	r.brackets = strings.NewReplacer(flat...)
	return r
}

// spellings are how a text reads in a header, a mail, a URL, a form, JSON, JSON inside those two, HTML and an error.
func spellings(text string) []string {
	unquoted := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	htmlSafe, _ := json.Marshal(text) // a string always has a JSON form
	inJSON := unquoted(unquoted(expr.Text([]any{text})))
	all := []string{
		text, strings.TrimSpace(text), strings.Join(strings.Fields(text), " "), strings.ToLower(text),
		inJSON, unquoted(string(htmlSafe)), unquoted(strconv.Quote(text)), html.EscapeString(text),
		url.PathEscape(text), url.User(text).String(), (&url.URL{Path: text}).EscapedPath(),
	}
	if asLatin1, err := charmap.ISO8859_1.NewDecoder().String(text); err == nil { // as many servers read a header
		all = append(all, asLatin1, unquoted(strconv.QuoteToASCII(asLatin1)), unquoted(strconv.QuoteToASCII(text)))
	}
	for _, form := range []string{text, inJSON} {
		escaped := url.QueryEscape(form)
		all = append(all, escaped, strings.ReplaceAll(escaped, "+", "%20"))
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(spelling string) bool { return strings.TrimSpace(spelling) == "" })
}

// Holds reports whether a secret stands in text, in any spelling but base64.
func Holds(text, secret string) bool {
	return slices.ContainsFunc(spellings(secret), func(spelling string) bool { return strings.Contains(text, spelling) })
}

// Parts gives what a host may quote of a secret that is a URL.
func Parts(secret string) []string {
	u, err := url.Parse(strings.TrimSpace(secret))
	if err != nil || u.Host == "" {
		return nil
	}
	parts := slices.DeleteFunc(
		[]string{u.Path, u.RawQuery, u.User.Username()},
		func(part string) bool { return len(part) < DistinctiveBytes },
	)
	if password, _ := u.User.Password(); password != "" {
		parts = append(parts, password)
	}
	return parts
}

// Text returns text with [expr.Hidden] for each secret, and for each stretch of base64 that holds one.
func (r Redactor) Text(text string) string {
	if r.brackets == nil {
		return text
	}
	return r.spelled(r.encoded(strings.ToValidUTF8(text, "\uFFFD")), 0)
}

// escapeEnd is an escape such as %20 or \n, whose last letter or digit belongs to no word.
var escapeEnd = regexp.MustCompile(`(%[0-9A-Fa-f]{2}|\\[a-z])$`)

// spelled masks the secrets of at least the given length.
func (r Redactor) spelled(text string, least int) string {
	rest := r.brackets.Replace(text)
	if len(rest) == len(text) {
		return text
	}
	var b strings.Builder
	for {
		before, after, found := strings.Cut(rest, opening)
		if b.WriteString(before); !found {
			return b.String()
		}
		var match string
		match, rest, _ = strings.Cut(after, closing)
		if len(match) >= least && (len(match) >= wordBytes || standsAlone(b.String(), strings.TrimPrefix(rest, opening))) {
			match = expr.Hidden
		}
		b.WriteString(match)
	}
}

func standsAlone(before, after string) bool {
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return !inWord(next) && (!inWord(previous) || escapeEnd.MatchString(before[max(0, len(before)-3):]))
}

// encoded masks the stretches of base64 that hold a secret, as Basic authentication does.
func (r Redactor) encoded(text string) string {
	inAlphabet := func(c rune) bool {
		return c == '+' || c == '/' || c < utf8.RuneSelf && (unicode.IsLetter(c) || unicode.IsDigit(c))
	}
	var b strings.Builder
	kept, start := 0, 0
	for i := 0; i <= len(text); i++ {
		if i < len(text) && inAlphabet(rune(text[i])) {
			continue
		}
		if 3*(i-start) >= 4*r.shortest && r.decodesToSecret(text[start:i]) {
			b.WriteString(text[kept:start] + expr.Hidden)
			kept = i
		}
		start = i + 1
	}
	if kept == 0 {
		return text
	}
	return b.String() + text[kept:]
}

// decodesToSecret tries each alignment, since the stretch may begin with other letters.
func (r Redactor) decodesToSecret(stretch string) bool {
	for skip := range min(4, len(stretch)) {
		data, _ := base64.RawStdEncoding.DecodeString(stretch[skip:]) // a stray last letter leaves the rest
		decoded, least := string(data), 0
		if !utf8.ValidString(decoded) || !strings.Contains(decoded, ":") { // noise holds any short secret
			decoded, least = strings.ToValidUTF8(decoded, "?"), wordBytes
		}
		if r.spelled(decoded, least) != decoded {
			return true
		}
	}
	return false
}
