package scan

import (
	"bytes"
	"regexp"
	resyntax "regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// Regular expressions are slow, so each runs only on statements that hold the words it cannot match without.

const (
	// keySize is the length of the shortest word that can be looked for.
	keySize = 3
	// maxSpellings bounds the words that a part of an expression is spelt out into.
	maxSpellings = 64
)

// A need is words in lower case, of which a text must hold one.
type need []string

func (n need) shortest() int {
	return len(slices.MinFunc(n, func(a, b string) int { return len(a) - len(b) }))
}

func (n need) metBy(lower []byte) bool {
	return slices.ContainsFunc(n, func(word string) bool { return bytes.Contains(lower, []byte(word)) })
}

// needsOf lists what every match of re holds.
func needsOf(re *regexp.Regexp) []need {
	tree, _ := resyntax.Parse(re.String(), resyntax.Perl) // it has compiled
	needs := needsOfTree(tree)
	for i, words := range needs { // a word is needless beside its own beginning
		slices.Sort(words)
		needs[i] = words[:1]
		for _, word := range words[1:] {
			if !strings.HasPrefix(word, needs[i][len(needs[i])-1]) {
				needs[i] = append(needs[i], word)
			}
		}
	}
	return needs
}

func allMet(needs []need, lower []byte) bool {
	return !slices.ContainsFunc(needs, func(n need) bool { return !n.metBy(lower) })
}

func needsOfTree(re *resyntax.Regexp) (needs []need) {
	switch words := spellings(re); {
	case words != nil:
		needs = []need{words}
	case re.Op == resyntax.OpCapture, re.Op == resyntax.OpPlus, re.Op == resyntax.OpRepeat && re.Min > 0:
		return needsOfTree(re.Sub[0])
	case re.Op == resyntax.OpConcat:
		run := need{""}
		for _, sub := range re.Sub {
			switch words := spellings(sub); {
			case words == nil:
				needs, run = append(append(needs, run), needsOfTree(sub)...), need{""}
			case len(run)*len(words) > maxSpellings:
				needs, run = append(needs, run), words
			default:
				run = product(run, words)
			}
		}
		needs = append(needs, run)
	case re.Op == resyntax.OpAlternate:
		var either need
		for _, sub := range re.Sub {
			best := rarest(needsOfTree(sub))
			if best == nil {
				return nil
			}
			either = append(either, best...)
		}
		needs = []need{either}
	}
	return slices.DeleteFunc(needs, func(n need) bool { return n.shortest() == 0 })
}

// rarest guesses that longer words are rarer.
func rarest(needs []need) need {
	if len(needs) == 0 {
		return nil
	}
	return slices.MaxFunc(needs, func(a, b need) int { return a.shortest() - b.shortest() })
}

// spellings lists all that re can match, or gives nil if that is much, or more than ASCII.
func spellings(re *resyntax.Regexp) (words need) {
	switch re.Op {
	case resyntax.OpEmptyMatch, resyntax.OpWordBoundary, resyntax.OpBeginText, resyntax.OpEndText:
		return need{""}
	case resyntax.OpLiteral:
		if slices.Max(re.Rune) < utf8.RuneSelf {
			return need{strings.ToLower(string(re.Rune))}
		}
	case resyntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1]; r++ {
				if words = append(words, strings.ToLower(string(r))); r >= utf8.RuneSelf || len(words) > 6 {
					return nil
				}
			}
		}
	case resyntax.OpCapture:
		return spellings(re.Sub[0])
	case resyntax.OpQuest:
		if words = spellings(re.Sub[0]); words != nil {
			words = append(words, "")
		}
	case resyntax.OpConcat, resyntax.OpAlternate:
		for i, sub := range re.Sub {
			more := spellings(sub)
			if re.Op == resyntax.OpConcat && i > 0 {
				words = product(words, more)
			} else {
				words = append(words, more...)
			}
			if more == nil || len(words) > maxSpellings {
				return nil
			}
		}
	}
	return words
}

func product(heads, tails need) (words need) {
	for _, head := range heads {
		for _, tail := range tails {
			words = append(words, head+tail)
		}
	}
	return words
}

// A wordIndex finds many words in one pass, by a hash of their first bytes.
type wordIndex struct {
	used    [1 << 16]bool
	buckets map[uint16][]indexed
}

type indexed struct {
	word  []byte
	probe int
}

func keyOf(text []byte) uint16 {
	return uint16((uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16) * 0x9E3779B1 >> 16)
}

func (x *wordIndex) add(word string, probe int) {
	key := keyOf([]byte(word))
	x.used[key], x.buckets[key] = true, append(x.buckets[key], indexed{[]byte(word), probe})
}

// search calls found in the order of the text.
func (x *wordIndex) search(lower []byte, found func(probe, offset int)) {
	for i := 0; i+keySize <= len(lower); i++ {
		if key := keyOf(lower[i : i+keySize]); x.used[key] {
			for _, entry := range x.buckets[key] {
				if bytes.HasPrefix(lower[i:], entry.word) {
					found(entry.probe, i)
				}
			}
		}
	}
}

// lowerASCII keeps every offset, as bytes.ToLower does not.
func lowerASCII(text []byte) []byte {
	lower := make([]byte, len(text))
	for i, c := range text {
		if c-'A' < 26 {
			c += 'a' - 'A'
		}
		lower[i] = c
	}
	return lower
}
