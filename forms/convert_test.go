package forms_test

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/expr"
)

func TestValuesAsPeopleTypeThem(t *testing.T) {
	for kind, spellings := range map[forms.Type]map[string][]any{
		forms.Number: {
			"1234.5":           {"1,234.50", "1 234,50", "1\u202F234,5", "1.234,50", "1'234.5", " +1234.50 ", "1234,5", "1.2345e3", 1234.5},
			"1234567":          {"1,234,567", "1.234.567", "12,34,567", 1234567},
			"9007199254740993": {"9007199254740993", "9,007,199,254,740,993", int64(9007199254740993), json.Number("9007199254740993")},
			"1.234":            {"1.234"}, "-0.125": {"-0,125", "−.125"}, "null": {"", " \t", nil},
		},
		forms.Integer: {"12": {"12", "12.0", "012", json.Number("12.00"), uint8(12)}, "1234": {"1 234"}},
		forms.Boolean: {"true": {true, "TRUE", "Yes", "on", "1"}, "false": {false, "no", " Off ", "0"}},
		forms.Date: {
			`"2026-12-25"`: {"2026-12-25", "25 Dec 2026", "2026/12/25", "25.12.2026", "25/12/2026", "12/25/2026", "20261225",
				"December 25th, 2026", "Fri, 25 Dec 2026", "25-DEC-2026", "2026-12-25T23:30:00-11:00", time.Date(2026, 12, 25, 1, 0, 0, 0, time.UTC)},
			`"2026-04-03"`: {"3.4.2026", "2026-4-3"}, `"2026-04-04"`: {"04/04/2026"}, `"2026-08-01"`: {"1 August 2026", "1st Aug 2026"},
		},
		forms.DateTime: {
			`"2026-12-25T14:30:00Z"`: {"2026-12-25T14:30", "2026-12-25 14:30:00", "2026-12-25T15:30:00+01:00", "2026-12-26t04:30:00.000+1400",
				"25 Dec 2026 2:30 pm", "Dec 25, 2026 at 2:30PM UTC", "25.12.2026, 14:30", "Fri, 25 Dec 2026 14:30:00 GMT"},
			`"2026-12-25T00:00:00Z"`: {"2026-12-25", "2026-12-25 12:00 am"}, `"2026-12-25T00:00:00.25Z"`: {"2026-12-25T00:00:00.250Z"},
		},
		forms.String: {`"Kim"`: {" Kim\r\n", "\uFEFFKim"}, `"{{ 1 }}"`: {"{{ 1 }}"}},
		forms.Text:   {`" a\nb\n"`: {" a\r\nb\r"}, "null": {"\r\n"}},
		forms.Email:  {`"Kim+a@example.com"`: {" Kim+a@example.com "}},
		forms.URL:    {`"HTTPS://example.com/a?b#c"`: {"HTTPS://example.com/a?b#c\n"}},
		forms.List:   {"[1]": {[]int{1}, " [1]"}, "[]": {[]any{}}},
		forms.Object: {`{"a":1}`: {map[string]int{"a": 1}, `{"a": 1.0}`}},
		forms.Any:    {`""`: {""}, "[null]": {[]any{nil}}},
		forms.File:   {receipt: {object(receipt)}},
	} {
		fs := forms.Fields{{Name: "x", Type: kind}}
		for want, typed := range spellings {
			for _, v := range typed {
				accepts(t, fs, map[string]any{"x": v}, `{"x":`+want+`}`)
			}
		}
	}
}

func TestBadValuesNameTheirCause(t *testing.T) {
	for kind, causes := range map[forms.Type]map[string][]any{
		forms.Number: {
			"ambiguous: the comma could mark thousands or decimals; write 1234 or 1.234": {"1,234"},
			"must be a number": {"abc", "1,23,4", "1 2", "1,234,5", "NaN", "0x10", "$5", true, []any{}},
			"34 significant":   {strings.Repeat("1", 35)}, "size must be": {"1e999999999999"}, "cannot be stored": {math.Inf(1)},
		},
		forms.Integer: {"whole number": {"1.5", 1.5}, "ambiguous": {"1.000", "1,000"}},
		forms.Boolean: {"true or false": {"maybe", 1}},
		forms.Date: {
			"ambiguous: it could be 3 April or March 4; write 2026-04-03 or 2026-03-04": {"03/04/2026", "3-4-2026"},
			"four digits": {"25/12/26"}, "calendar": {"2026-02-29", "13/13/2026", "0000-01-01", "1 Foo 2026"}, "must be a date": {"tomorrow", 20261225},
		},
		forms.DateTime: {"time of day": {"2026-12-25 24:00", "2026-12-25 13:00 pm"}, "time zone": {"2026-12-25 10:00 CST"}, "calendar": {"9999-12-31T23:00-05:00"}},
		forms.String:   {"single line": {"a\nb", "a\rb", "a\u2028b"}, "NUL": {"a\x00"}, "must be text, not a number": {7}},
		forms.Text:     {"NUL": {"a\x00"}},
		forms.Email:    {"one e-mail address": {"kim", "Kim <k@example.com>", "<k@example.com>", "a@example.com,b@example.com", "a@example.com\nBcc: b@example.com"}},
		forms.URL:      {"http://": {"example.com", "javascript:alert(1)", "ftp://example.com", "https://", "https://a\nb"}, "space": {"https://example.com/a b"}},
		forms.List:     {"must be a list": {"a,b", "[1", 1}},
		forms.File:     {"must be a": {"r.pdf", object(`{"name":"a","content":"b"}`), object(strings.Replace(receipt, ":5", ":-5", 1))}},
	} {
		for cause, typed := range causes {
			for _, v := range typed {
				refuses(t, forms.Fields{{Name: "x", Type: kind}}, map[string]any{"x": v}, "x", cause)
			}
		}
	}
}

func TestAStoredValueReadsBackAsItself(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	fs := forms.Fields{{Name: "n", Type: forms.Number}, {Name: "d", Type: forms.Date}, {Name: "t", Type: forms.DateTime}}
	for range 2000 {
		moment := time.Unix(random.Int64N(200e9), random.Int64N(1e9)).UTC()
		n := must(expr.Normalize(float64(random.Int64N(2e6)-1e6) / math.Pow10(random.IntN(7))))
		stored := map[string]any{"n": n, "d": moment.Format(time.DateOnly), "t": moment.Format(time.RFC3339Nano)}
		accepts(t, fs, map[string]any{"n": expr.Text(n), "d": stored["d"], "t": stored["t"]}, expr.Text(stored))
	}
}
