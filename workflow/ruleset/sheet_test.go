package ruleset_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fermata/fermata/internal/core/cell"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

func parseSheet(hit, csv string) (*ruleset.RuleSet, ruleset.Problems) {
	source := `{name: a, inputs: {tier: {}, unit_price: {type: number}}, rules: [{do: [{table: {hit: ` + hit + `, csv: t.csv, into: x}}]}]}`
	return ruleset.Parse(ruleset.Bundle([]ruleset.File{{
		Path: "a.yaml", Content: []byte(source),
	}, {Path: "t.csv", Content: []byte(csv)}})[0], effects)
}

func tableOf(rs *ruleset.RuleSet) *ruleset.Table { return rs.Rules[0].Do[0].Step.(*ruleset.Table) }

const cleanSheet = "tier,unit_price,then.rate,then.until\ngold,1000,0.15,2027-01-31\n,,1250.5,2027-02-01\n"

func TestExportsOfOneSheetHaveOneVersion(t *testing.T) {
	clean, _ := parseSheet("first", cleanSheet)
	for name, csv := range map[string]string{
		"Windows":  "\ufeff" + strings.ReplaceAll(cleanSheet, "\n", "\r\n"),
		"UTF-16":   "\xff\xfe" + strings.Join(strings.Split(strings.ReplaceAll(cleanSheet, ",", "\t"), ""), "\x00") + "\x00",
		"German":   "sep=;\ntier;unit_price;then.rate;then.until\ngold;1.000;15 %;31.01.2027\n;;1.250,50 €;01.02.2027\n",
		"American": "Tier,Unit Price,Then.Rate,Then.Until\ngold,\"1,000\",15%,1/31/2027 0:00\n-,,\"$1,250.50\",2/1/2027\n",
		"British":  "tier,unit_price,then.rate,then.until\ngold,1E3,.15,31/01/2027\n,,1250.50,1-Feb-2027\n",
		"laid out": "Rates, 5\" wide\n\n,tier,unit_price,then.rate,then.until,# " +
			"why\n,gold ,1000,0.15,2027/1/31,big\n,,,,,\n# the rest\n,,,1250.5,2027-02-01\n",
	} {
		if rs, problems := parseSheet("first", csv); len(problems) > 0 || rs.Version != clean.Version {
			t.Errorf("%s is read differently: %v", name, problems)
		}
	}
}

func TestACellsType(t *testing.T) {
	for cell, want := range map[string]string{
		"007": `"007"`, `"=""1.2.10"""`: `"1.2.10"`, "(1 200)": "-1200", "20-": "-20", "０．５": "0.5", "TRUE": "true", "null": "null",
		"1.250": "1.25", `"[a, 2]"`: `["a",2]`, "1.2.3": `"1.2.3"`, "+49 30 123": `"+49 30 123"`, "9007199254740993": "9007199254740993",
		"2027-01-31 09:30": `"2027-01-31T09:30:00Z"`, "10 boxes 12": `"10 boxes 12"`,
	} {
		rs, problems := parseSheet("first", "tier,then\na,"+cell)
		if rs == nil {
			t.Fatal(problems)
		}
		if got, err := tableOf(rs).Rows[0].Then.Eval(t.Context(), nil); err != nil || expr.Text([]any{got}) != "["+want+"]" {
			t.Errorf("%s is %#v, %v", cell, got, err)
		}
	}
}

func TestASheetsProblemsNameTheCell(t *testing.T) {
	for csv, want := range map[string]string{
		"tier;then\na;1.000":     `t.csv:2:2: "1.000" can be read as two different numbers; leave out`,
		"tier,then\na,\"1,000\"": `t.csv:2:2: "1,000" can be read as two`,
		"tier,then\na,01/02/2027": `t.csv:2:2: "01/02/2027" is ambiguous: ` +
			`it could be 1 February or January 2; write 2027-02-01 or`,
		"tier,then\na,1/2/27":              `t.csv:2:2: "1/2/27" is ambiguous: write the year with four digits`,
		"tier,then\na,1,5":                 `t.csv:2:3: "5" stands in a column with no heading`,
		"tier,then\na,#DIV/0!\nb,1\nc,2":   "t.csv:2:2: #DIV/0! is a spreadsheet's error",
		"tier,then\na,1\nb,2\nc,n/a":       `t.csv:4:2: warning: "n/a" is text, in a column of numbers`,
		"tier,then\na,1\nPrinted today":    "t.csv:3:1: this line has no output",
		"tier,then\na,1\n\"b,2\nc,3":       "t.csv:3:1: a quote is out of place",
		"tier,Tier,then\na,b,1":            `t.csv:1:2: the heading "tier" stands twice`,
		"remarks,then\na,1":                "a column of notes needs # before its heading",
		"tier,rate\na,1":                   "t.csv:1:1: no line has a heading such as then.discount",
		"tier,then,then.a\na,1,2":          "t.csv:1:1: the outputs are either",
		"tier,then\ncaf\xe9,1":             "t.csv:1:1: the file is not UTF-8",
		"unit_price,then\n1-5,1":           `t.csv:2:1: warning: unit_price is a number, never the text "1-5"`,
		"unit_price,then\n[5..1],1":        "t.csv:2:1: the range \"[5..1]\" holds nothing",
		"unit_price,then\n>1,1\n>=5,2":     "t.csv:3:1: warning: row 2 is unreachable: row 1 (line 2)",
		strings.Repeat(cleanSheet, 10_000): "at most 480 KiB",
	} {
		if _, problems := parseSheet("first", csv); len(problems) != 1 || !strings.Contains(problems.Error(), want) {
			t.Errorf("%.60q\n got %.300v\nwant %s", csv, problems, want)
		}
	}
}

// Every warning about two rows must agree with trying all values on them.
func TestOverlapsAgreeWithMatching(t *testing.T) {
	cells := []string{"2", "4", "< 2", "<= 2", "> 2", ">= 4", "[2..4]", "(2..4)", "]2..4]", "!= 2", "!= 4", "[2; 4]"}
	for _, first := range cells {
		for _, second := range cells {
			csv := fmt.Sprintf("unit_price,then\n%s,1\n%s,2", first, second)
			rs, unreachable := parseSheet("first", csv)
			_, overlapping := parseSheet("unique", csv)
			meets, covers := false, true
			for n := range 7 {
				value, _ := expr.Normalize(n)
				one, _ := tableOf(rs).Rows[0].Cells[0].Matches(cell.NewSubject(value))
				other, _ := tableOf(rs).Rows[1].Cells[0].Matches(cell.NewSubject(value))
				meets, covers = meets || one && other, covers && (one || !other)
			}
			if covers != (len(unreachable) > 0) || meets != (len(overlapping) > 0) {
				t.Errorf("%s, then %s: %v; %v", first, second, unreachable, overlapping)
			}
		}
	}
}

func longSheet(rows int) string {
	var csv strings.Builder
	csv.WriteString("tier,unit_price,then\n")
	for i := range rows {
		fmt.Fprintf(&csv, "t%d,>= %d,%d\n", i, i%100, i)
	}
	return csv.String()
}

func TestARepeatedKeyIsFoundInALongTable(t *testing.T) {
	if _, problems := parseSheet("unique", longSheet(10_000)+"t7,500,1"); len(problems) != 1 ||
		!strings.Contains(problems.Error(), "row 10001 overlaps row 8 (line 9)") {
		t.Error(problems)
	}
}

func BenchmarkParseTenThousandRows(b *testing.B) {
	for csv := longSheet(10_000); b.Loop(); {
		if _, problems := parseSheet("unique", csv); len(problems) > 0 {
			b.Fatal(problems)
		}
	}
}

func FuzzSheet(f *testing.F) {
	for _, csv := range []string{
		cleanSheet, "sep=;\ntier;then\n[a;b];\"=\"\"1\"\"\"\n!= 1,5;{{ tier }}", "unit_price\tthen.a\n(1..2]\t1/2/2027 1:00 pm",
	} {
		f.Add(csv)
	}
	f.Fuzz(func(t *testing.T, csv string) {
		for _, hit := range []string{"first", "any", "sum"} {
			rs, problems := parseSheet(hit, csv)
			if (rs == nil) != problems.Failed() {
				t.Fatalf("the rule set is %v, with the problems %v", rs, problems)
			}
			for _, problem := range problems {
				if problem.Line < 1 || problem.Column < 1 || problem.Message == "" {
					t.Errorf("a problem lacks its place or cause: %#v", problem)
				}
			}
		}
	})
}
