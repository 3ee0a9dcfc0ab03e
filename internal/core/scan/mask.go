package scan

import (
	"bytes"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

const (
	maskText      = "****"
	excerptLength = 200
)

const (
	stringLiteral = `(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|` + "`[^`]*`)"
	arguments     = `(?P<strings>(?:` + stringLiteral + `|[^)])*)`
)

var quotedText = regexp.MustCompile(stringLiteral)

// likelySecrets are masked though no rule calls them findings: values under a telling name, what a call
// hashes or takes as a password, key or cookie, passwords in addresses, credentials in headers, and card
// and social security numbers. Of a group named strings, only the text of its string literals is masked.
var likelySecrets = []*regexp.Regexp{
	regexp.MustCompile(
		`(?i)(?:(?:pass|pwd|secret|token|key|auth|credential|salt)\w*|\bpw|\bpin)["']?\s*(?:[:=]+>?|[,(])[\s(]*(?:\[\]byte\(|b)?` +
			`(?P<strings>` + stringLiteral + `(?:[\s+]*` + stringLiteral + `)*)`,
	),
	regexp.MustCompile(
		`(?i)(?:auth(?:\s*=\s*)?|login|getConnection|create(?:De)?cipher(?:iv)?|(?:en|de)crypt|createHmac)\((?:` + stringLiteral + `|[^,)])*,` + arguments,
	),
	regexp.MustCompile(`(?:\.New\w*Cipher|(?:AES|DES3?|ARC[24]|Blowfish|hmac)\.new|SecretKeySpec)\(` + arguments),
	regexp.MustCompile(`(?i)(?:(?:md[45]|sha1)(?:\.Sum|Hex|\.new)?|\.update)\((?:\[\]byte\(|b)?(?P<strings>` + stringLiteral + `)`),
	regexp.MustCompile(`(?i)cookie(?:\([^,()]*,\s*(?:value\s*=\s*)?|\{.*\bValue:\s*)(?P<strings>` + stringLiteral + `)`),
	regexp.MustCompile(`(?i)[{,]\s*[\w-]*(?:password|passwd|secret|token|api[_-]?key):\s+(?P<secret>[^\s"'\x60,{}]+)`),
	regexp.MustCompile(`(?i)<\w*(?:password|secret|token)>(?P<secret>[^<]+)`),
	regexp.MustCompile(`(?i)(?:password|passwd|pwd|secret|token|key|sig|signature)=(?P<secret>[^\s"'&;,)%${]+)`),
	regexp.MustCompile(`://[^\s/:@]*:(?P<secret>[^\s"']+)@`),
	regexp.MustCompile(`(?:AKIA|ASIA)[0-9A-Z]{16}\b.*?(?P<secret>[A-Za-z0-9/+]{40,})`),
	regexp.MustCompile(`\b(?:Bearer|Basic) (?P<secret>[\w.~+/=-]{8,})`),
	regexp.MustCompile(`\b(?:\d[ -]?){12,18}\d\b|\b\d{3}-\d\d-\d{4}\b`),
}

var likelyMasks = sync.OnceValue(func() []secretMask { return masksOf(likelySecrets) })

type secretMask struct {
	*regexp.Regexp
	needs []need
}

func masksOf(expressions []*regexp.Regexp) (masks []secretMask) {
	for _, re := range expressions {
		masks = append(masks, secretMask{re, needsOf(re)})
	}
	return masks
}

// secrets gives the bounds of what to hide of one match.
func (m secretMask) secrets(statement []byte, groups []int) (bounds [][]int) {
	for i, name := range m.SubexpNames() {
		switch from, to := groups[2*i], groups[2*i+1]; {
		case from < 0:
		case name == "secret":
			bounds = append(bounds, []int{from, to})
		case name == "strings":
			for _, quoted := range quotedText.FindAllIndex(statement[from:to], -1) {
				bounds = append(bounds, []int{from + quoted[0] + 1, from + quoted[1] - 1})
			}
			return bounds
		}
	}
	if bounds == nil {
		return [][]int{groups[:2]}
	}
	return bounds
}

// longWord is masked if it has several digits, as random keys do and names do not.
var longWord = regexp.MustCompile(`[\w+/-]{20,}`)

// mask hides the secrets in a statement, and says where an offset has moved to.
func (s *Scanner) mask(statement []byte, offset int) (masked []byte, moved int) {
	hidden := make([]bool, len(statement))
	hide := func(bounds []int) {
		for i := bounds[0]; i < bounds[1]; i++ {
			hidden[i] = true
		}
	}
	lower := lowerASCII(statement)
	for _, re := range s.masks {
		if !allMet(re.needs, lower) {
			continue
		}
		for _, groups := range re.FindAllSubmatchIndex(statement, -1) {
			for _, secret := range re.secrets(statement, groups) {
				hide(secret)
			}
		}
	}
	for _, bounds := range longWord.FindAllIndex(statement, -1) {
		if word := statement[bounds[0]:bounds[1]]; len(bytes.FieldsFunc(word, unicode.IsDigit)) > 2 ||
			len(bytes.TrimFunc(word, unicode.IsDigit)) < len(word)-4 {
			hide(bounds)
		}
	}
	for i, c := range statement {
		if i == offset {
			moved = len(masked)
		}
		if !hidden[i] {
			masked = append(masked, c)
		} else if i == 0 || !hidden[i-1] {
			masked = append(masked, maskText...)
		}
	}
	return masked, moved
}

// excerpt gives one short line that holds the offset.
func excerpt(masked []byte, offset int) string {
	tidy := func(text []byte) []rune {
		return []rune(
			strings.Join(strings.FieldsFunc(string(text), func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " "),
		)
	}
	line := tidy(masked)
	if from := min(len(tidy(masked[:offset]))-excerptLength/4, len(line)-excerptLength); from > 0 {
		line = append([]rune("…"), line[from+1:]...)
	}
	if len(line) > excerptLength {
		line = append(line[:excerptLength-1], '…')
	}
	return string(line)
}
