package forms

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/mail"
	"net/url"
	"strings"
	"unicode"

	"github.com/fermata/fermata/internal/core/expr"
)

var expected = map[Type]string{
	String: "text", Text: "text", Number: "a number", Integer: "a whole number", Boolean: "true or false",
	Date: "a date such as 2026-12-25", DateTime: "a date and time such as 2026-12-25 14:30",
	Email: "one e-mail address such as name@example.com", URL: "a web address that starts with http:// or https://",
	File: "a file", List: "a list", Object: "an object",
}

func mustBe(t Type) error { return errors.New("must be " + expected[t]) }

// convert gives v the field's type, or nil if it is blank. It does not look into lists and objects.
func (f *Field) convert(v any) (any, error) {
	v, err := expr.Normalize(v)
	if err != nil {
		return nil, fmt.Errorf("cannot be stored: %w", err)
	}
	if v == nil || f.Type == Any {
		return v, nil
	}
	fits := false
	switch x := v.(type) {
	case string:
		parsed, err := f.parse(x)
		if text, ok := parsed.(string); ok && text == x {
			return v, err
		}
		return parsed, err
	case bool:
		fits = f.Type == Boolean
	case json.Number:
		if f.Type == Integer && strings.Contains(string(x), ".") {
			return nil, mustBe(Integer)
		}
		fits = f.Type.numeric()
	case []any:
		fits = f.Type == List
	case map[string]any:
		if f.Type == File {
			return v, checkFile(x)
		}
		fits = f.Type == Object
	}
	if !fits {
		return nil, fmt.Errorf("%w, not %s", mustBe(f.Type), expr.TypeName(v))
	}
	return v, nil
}

// trim removes surrounding space, and the invisible marks that pasted text brings along.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r == '\uFEFF' || r == '\u200B'
	})
}

// parse reads text as people type it.
func (f *Field) parse(typed string) (any, error) {
	text := trim(typed)
	if text == "" {
		return nil, nil
	}
	switch f.Type {
	case String:
		if f.Secret { // a space can be part of a password
			text = strings.Trim(typed, "\r\n")
		}
		return text, checkLine(text)
	case Text:
		return newlines.Replace(typed), checkNUL(typed)
	case Number, Integer:
		return parseNumber(text, f.Type)
	case Boolean:
		return parseBoolean(text)
	case Date, DateTime:
		return parseMoment(text, f.Type)
	case Email:
		return text, checkEmail(text)
	case URL:
		return text, checkURL(text)
	case List, Object:
		return f.parseJSON(text)
	}
	return nil, fmt.Errorf("%w, not text", mustBe(f.Type))
}

var newlines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func checkNUL(text string) error {
	if strings.Contains(text, "\x00") {
		return errors.New("cannot hold a NUL character")
	}
	return nil
}

func checkLine(text string) error {
	if strings.ContainsAny(text, "\n\r\v\f\u0085\u2028\u2029") {
		return errors.New("must be a single line")
	}
	return checkNUL(text)
}

func parseBoolean(text string) (any, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return true, nil
	case "false", "no", "n", "off", "0":
		return false, nil
	}
	return nil, errors.New("must be true or false (or yes or no)")
}

func hasSpaceOrControl(text string) bool {
	return strings.ContainsFunc(text, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) })
}

func checkEmail(text string) error {
	const longest = 254 // RFC 5321
	if len(text) > longest || hasSpaceOrControl(text) {
		return mustBe(Email)
	}
	if address, err := mail.ParseAddress(text); err != nil || address.Address != text {
		return mustBe(Email)
	}
	return nil
}

func checkURL(text string) error {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return mustBe(URL)
	}
	if hasSpaceOrControl(text) {
		return errors.New("cannot hold a space; write %20 for one")
	}
	return nil
}

// parseJSON reads a list or an object that was typed, or that a client sent as a string.
func (f *Field) parseJSON(text string) (any, error) {
	opening, example := "{", `{"key": "value"}`
	if f.Type == List {
		opening, example = "[", `["a", "b"]`
	}
	if !strings.HasPrefix(text, opening) {
		return nil, fmt.Errorf("%w in JSON, such as %s", mustBe(f.Type), example)
	}
	v, err := expr.ParseJSON([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", mustBe(f.Type), err)
	}
	return v, nil
}
