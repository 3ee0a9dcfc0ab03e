// Package suggest finds the word that a mistyped one was meant to be.
package suggest

import (
	"fmt"
	"strings"
)

// Nearest returns the first of the words closest to word, or "" if none is close.
// Letter case is ignored, and swapping two neighbours counts as one mistake.
func Nearest(word string, words []string) string {
	typed := []rune(strings.ToLower(word))
	nearest, least := "", tolerance(len(typed))+1
	for _, candidate := range words {
		known := []rune(strings.ToLower(candidate))
		if max(len(typed)-len(known), len(known)-len(typed)) >= least {
			continue
		}
		// A word with every letter changed is another word, however short.
		if d := distance(typed, known); d < least && d < max(len(typed), len(known)) {
			nearest, least = candidate, d
		}
	}
	return nearest
}

// Hint returns `; did you mean "x"?` to end a message with, or "" if no word is close.
func Hint(word string, words []string) string {
	nearest := Nearest(word, words)
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %q?", nearest)
}

// tolerance is how many mistakes a word of that length may hold.
func tolerance(length int) int {
	return min(max((length+1)/3, 1), 3)
}

// distance counts the insertions, deletions, replacements and swaps that turn a into b.
func distance(a, b []rune) int {
	older, last, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range last {
		last[j] = j
	}
	for i := range a {
		row[0] = i + 1
		for j := range b {
			replace := last[j]
			if a[i] != b[j] {
				replace++
			}
			row[j+1] = min(replace, last[j+1]+1, row[j]+1)
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(b)]
}

// Shorten cuts a word to a length that a message can quote.
func Shorten(word string) string {
	if short := fmt.Sprintf("%.60s", word); short != word {
		return short + "…"
	}
	return word
}
