package expr

import (
	"math"
	"strings"
	"testing"
)

func TestParseNumber(t *testing.T) {
	for text, want := range map[string]string{
		"\t+1.50\r\n": "1.5", "-0.0": "0", "007": "7", ".5": "0.5", "2E3": "2000", "15e-3": "0.015",
		"": "", "1,5": "", "NaN": "", "1e": "", "--1": "", "1e100": "", "1e-101": "", "1e99999999999": "", strings.Repeat("1", 35): "",
	} {
		if got, err := ParseNumber(text); string(got) != want || (err != nil) != (want == "") {
			t.Errorf("ParseNumber(%q) = %q, %v; want %q", text, got, err, want)
		}
	}
}

func TestParseJSON(t *testing.T) {
	for text, want := range map[string]string{
		"\uFEFF [1.0]\r\n": "[1]",
		"[1":               "error: the text ends too early",
		"1 2":              "error: line 1, column 3: more text follows",
		"[\n1e999]":        "error: line 2, column 1: a number's size",
		strings.Repeat("[", 65) + strings.Repeat("]", 65): "error: column 65: lists and maps are nested",
	} {
		got, err := ParseJSON([]byte(text))
		expect(t, text, got, err, want)
	}
}

func TestNormalize(t *testing.T) {
	got, err := Normalize(map[string]any{"a": []int64{math.MaxInt64}, "b": 0.1, "c": struct{ D []any }{}, "e": []any(nil)})
	expect(t, "Go values", got, err, `{"a": [9223372036854775807], "b": 0.1, "c": {"D": null}, "e": []}`)
	got, err = Normalize(math.NaN())
	expect(t, "NaN", got, err, "error: has no JSON form")
}

func TestSize(t *testing.T) {
	v := mustParse(t, `[{}, [], {"a\n": [null, true, false], "é": "<\u0001\u2028\"", "n": -1.5}]`)
	if got, want := Size(v), len(Text(v)); got != want {
		t.Errorf("got %d, want %d", got, want)
	}
}

func TestDurations(t *testing.T) {
	for text, want := range map[string]string{"500ms": "500ms", "90s": "1m30s", "1.5d": "1d12h", "1h 30m": "1h30m", "0": "0s", "": "", "5": "", "-1s": "", "1w": "", "200000d": ""} {
		if d, err := ParseDuration(text); (err != nil) != (want == "") || err == nil && FormatDuration(d) != want {
			t.Errorf("ParseDuration(%q) = %v, %v; want %q", text, d, err, want)
		}
	}
}
