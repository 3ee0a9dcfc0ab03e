package suggest

import (
	"strings"
	"testing"
)

func TestNearest(t *testing.T) {
	words := []string{"amount", "when", "then", "x", "description", "größe"}
	for word, want := range map[string]string{
		"amuont": "amount", "AMOUNT": "amount", "amont": "amount", "whne": "when", "thenn": "then",
		"descritpoin": "description", "GRÖSE": "größe",
		"y": "", "": "", "total": "", strings.Repeat("a", 1<<20): "",
	} {
		if got := Nearest(word, words); got != want {
			t.Errorf("Nearest(%.20q) = %q, want %q", word, got, want)
		}
	}
}

func TestHint(t *testing.T) {
	if got := Hint("amuont", []string{"amount"}); got != `; did you mean "amount"?` {
		t.Errorf("got %q", got)
	}
	if got := Hint("amuont", nil); got != "" {
		t.Errorf("got %q without words", got)
	}
}
