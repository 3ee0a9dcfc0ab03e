package expr

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Positions and sizes count code points.
var textFunctions = map[string]function{
	"contains":    {usage: "text.contains(part)", params: takes(aText|aList, anything), run: contains},
	"startsWith":  {usage: "text.startsWith(prefix)", params: takes(aText, aText), run: textTest(strings.HasPrefix)},
	"endsWith":    {usage: "text.endsWith(suffix)", params: takes(aText, aText), run: textTest(strings.HasSuffix)},
	"matches":     {usage: "text.matches(pattern)", params: []param{{kinds: aText}, {aText, compilePattern}}, run: matches},
	"lowerAscii":  {usage: "text.lowerAscii()", params: takes(aText), run: changeCase(unicode.ToLower)},
	"upperAscii":  {usage: "text.upperAscii()", params: takes(aText), run: changeCase(unicode.ToUpper)},
	"trim":        {usage: "text.trim()", params: takes(aText), run: trim},
	"split":       {usage: "text.split(separator)", params: takes(aText, aText, aNumber), optional: 1, run: split},
	"join":        {usage: "list.join(separator)", params: takes(aList, aText), optional: 1, secrecy: writes, run: join},
	"replace":     {usage: "text.replace(old, new)", params: takes(aText, aText, aText, aNumber), optional: 1, run: replace},
	"substring":   {usage: "text.substring(start, end)", params: takes(aText, aNumber, aNumber), optional: 1, run: substring},
	"charAt":      {usage: "text.charAt(index)", params: takes(aText, aNumber), run: charAt},
	"indexOf":     {usage: "text.indexOf(part)", params: takes(aText, aText, aNumber), optional: 1, run: indexOf},
	"lastIndexOf": {usage: "text.lastIndexOf(part)", params: takes(aText, aText, aNumber), optional: 1, run: lastIndexOf},
}

func contains(ev *evaluation, args []any) (any, error) {
	if list, ok := args[0].([]any); ok {
		return ev.contains(list, args[1]), ev.halted
	}
	part, ok := args[1].(string)
	if !ok {
		return nil, fmt.Errorf("cannot look for %s in text", TypeName(args[1]))
	}
	return strings.Contains(args[0].(string), part), nil
}

func textTest(test func(text, part string) bool) func(*evaluation, []any) (any, error) {
	return func(_ *evaluation, args []any) (any, error) { return test(args[0].(string), args[1].(string)), nil }
}

func changeCase(change func(rune) rune) func(*evaluation, []any) (any, error) {
	return func(ev *evaluation, args []any) (any, error) {
		text := args[0].(string)
		if err := ev.spend(len(text), 1); err != nil {
			return nil, err
		}
		return strings.Map(func(r rune) rune {
			if r > unicode.MaxASCII {
				return r
			}
			return change(r)
		}, text), nil
	}
}

func trim(_ *evaluation, args []any) (any, error) { return strings.TrimSpace(args[0].(string)), nil }

// limited lowers count to the optional argument at i, unless that is negative.
func limited(count int, args []any, i int) (int, error) {
	if len(args) <= i {
		return count, nil
	}
	limit, err := position("the limit", args[i], math.MinInt, math.MaxInt)
	if limit < 0 {
		return count, nil
	}
	return min(count, limit), err
}

func split(ev *evaluation, args []any) (any, error) {
	text, separator := args[0].(string), args[1].(string)
	count, err := limited(strings.Count(text, separator)+1, args, 2)
	if err != nil {
		return nil, err
	}
	if err := ev.spend(count, itemBytes); err != nil {
		return nil, err
	}
	return ev.textList(strings.SplitN(text, separator, count))
}

func (ev *evaluation) textList(texts []string) ([]any, error) {
	if err := ev.build(len(texts)+1, boxedBytes); err != nil {
		return nil, err
	}
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list, nil
}

func join(ev *evaluation, args []any) (any, error) {
	list, separator := args[0].([]any), ""
	if len(args) > 1 {
		separator = args[1].(string)
	}
	if err := ev.spend(len(list), len(separator)); err != nil {
		return nil, err
	}
	var b strings.Builder
	for i, item := range list {
		text, err := ev.text(item)
		if err != nil {
			return nil, err
		}
		if i > 0 {
			b.WriteString(separator)
		}
		b.WriteString(text)
	}
	return b.String(), nil
}

func replace(ev *evaluation, args []any) (any, error) {
	text, old, replacement := args[0].(string), args[1].(string), args[2].(string)
	count, err := limited(strings.Count(text, old), args, 3)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(ev.spend(len(text), 1), ev.spend(count, len(replacement))); err != nil {
		return nil, err
	}
	return strings.Replace(text, old, replacement, count), nil
}

// byteOffset finds a code point; past the last it gives len(text).
func byteOffset(text string, index int) int {
	for offset := range text {
		if index == 0 {
			return offset
		}
		index--
	}
	return len(text)
}

// bounds reads a start and an optional end, of a text or list of that length.
func bounds(args []any, length int) (start, end int, err error) {
	if start, err = position("the start", args[0], 0, length); err != nil || len(args) == 1 {
		return start, length, err
	}
	end, err = position("the end", args[1], start, length)
	return start, end, err
}

func substring(_ *evaluation, args []any) (any, error) {
	text := args[0].(string)
	start, end, err := bounds(args[1:], utf8.RuneCountInString(text))
	if err != nil {
		return nil, err
	}
	return text[byteOffset(text, start):byteOffset(text, end)], nil
}

func charAt(_ *evaluation, args []any) (any, error) {
	text := args[0].(string)
	i, err := position("the index", args[1], 0, utf8.RuneCountInString(text))
	return text[byteOffset(text, i):byteOffset(text, i+1)], err
}

func indexOf(_ *evaluation, args []any) (any, error) {
	text, part, from := args[0].(string), args[1].(string), 0
	if len(args) > 2 {
		start, err := position("the start", args[2], 0, math.MaxInt)
		if err != nil {
			return nil, err
		}
		from = byteOffset(text, start)
	}
	found := strings.Index(text[from:], part)
	if found < 0 {
		return number(-1), nil
	}
	return number(utf8.RuneCountInString(text[:from+found])), nil
}

func lastIndexOf(_ *evaluation, args []any) (any, error) {
	text, part := args[0].(string), args[1].(string)
	if len(args) > 2 {
		start, err := position("the start", args[2], 0, math.MaxInt)
		if err != nil {
			return nil, err
		}
		from := byteOffset(text, start)
		if from == len(text) && part != "" { // as in cel-go
			return number(-1), nil
		}
		text = text[:min(from+len(part), len(text))]
	}
	found := strings.LastIndex(text, part)
	if found < 0 {
		return number(-1), nil
	}
	return number(utf8.RuneCountInString(text[:found])), nil
}

func reverseText(ev *evaluation, text string) (any, error) {
	if err := ev.spend(len(text), 1+utf8.UTFMax); err != nil {
		return nil, err
	}
	runes := []rune(text)
	slices.Reverse(runes)
	return string(runes), nil
}
