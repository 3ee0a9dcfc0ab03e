package derive

import (
	"context"
	"encoding/json"
	"maps"
	"math/big"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"

	"github.com/fermata/fermata/forms"
	"github.com/fermata/fermata/internal/core/dryrun"
	"github.com/fermata/fermata/internal/core/expr"
	"github.com/fermata/fermata/workflow/ruleset"
)

const (
	// maxSearch bounds the search for tests: each try costs the size of the rule set and of its inputs.
	maxSearch = 32 << 20
	// maxSamples bounds the values tried for one field, and maxSampleSize each of them.
	maxSamples, maxSampleSize = 60, 8 << 10
)

// A goldenTest records what the rule set does with some inputs.
type goldenTest struct {
	name   string
	inputs map[string]any
	expect string
}

// findTests looks for inputs that are allowed, and for inputs that break each check, one input at a time.
// Inputs that a field refuses start no run, so no test can hold them.
func (d *deriver) findTests(ctx context.Context, set *ruleset.RuleSet, size int) []goldenTest {
	samples, best := map[string][]any{}, map[string]any{}
	for _, m := range d.inputs.members {
		if samples[m.Name] = m.samples(ctx); len(samples[m.Name]) > 0 {
			best[m.Name] = samples[m.Name][0]
		}
		samples[m.Name] = append(samples[m.Name], nil)
	}
	type trial struct {
		inputs map[string]any
		broken []string
	}
	var trials []trial
	fewest, work := len(d.checks)+1, 0
	try := func(inputs map[string]any) {
		work += size + expr.Size(inputs)
		outcome, err := dryrun.Evaluate(ctx, set, nil, dryrun.Scenario{Inputs: inputs})
		if err != nil || outcome.Error != nil {
			return
		}
		t := trial{inputs: inputs}
		for _, finding := range outcome.Findings {
			t.broken = append(t.broken, finding.Rule)
		}
		if trials = append(trials, t); len(t.broken) < fewest {
			best, fewest = inputs, len(t.broken)
		}
	}
	try(best)
	for _, m := range slices.Repeat(d.inputs.members, 2) { // the second round starts from the best of the first
		for _, sample := range samples[m.Name] {
			if work < maxSearch && ctx.Err() == nil {
				try(with(best, m.Name, sample))
			}
		}
	}

	slices.SortStableFunc(trials, func(a, b trial) int { return len(a.broken) - len(b.broken) })
	var tests []goldenTest
	covered := map[string]bool{}
	for i, t := range trials {
		switch {
		case i == 0 && len(d.checks) == 0:
			tests = append(tests, goldenTest{"accepts valid inputs", t.inputs, "{status: completed}"})
		case i == 0 && t.broken == nil:
			tests = append(tests, goldenTest{"allows valid inputs", t.inputs, "{decision: allow}"})
		case slices.ContainsFunc(t.broken, func(rule string) bool { return !covered[rule] }):
			var rules []any
			for _, rule := range t.broken {
				rules, covered[rule] = append(rules, rule), true
			}
			tests = append(tests, goldenTest{
				"breaks " + strings.Join(t.broken, " and "), t.inputs, "{decision: deny, findings: " + spell(rules, quote) + "}",
			})
		}
	}
	return tests
}

// with copies an object with one member changed, or removed for nil.
func with(members map[string]any, name string, v any) map[string]any {
	changed := maps.Clone(members)
	if changed[name] = v; v == nil {
		delete(changed, name)
	}
	return changed
}

// samples gives values that the field accepts, the likeliest to be valid first.
func (f *field) samples(ctx context.Context) []any {
	var candidates []any
	for _, keyword := range []string{"const", "example", "default"} {
		for _, s := range f.all(keyword) {
			candidates = append(candidates, s.value)
		}
	}
	for _, s := range slices.Concat(f.all("examples"), f.all("enum")) {
		candidates = append(candidates, s.list()[:min(len(s.list()), maxSamples/3)]...)
	}
	var accepted []any
	seen := map[string]bool{}
	definition := forms.Fields{f.definition()}
	for _, v := range append(candidates, f.invent(ctx)...) {
		if len(accepted) == maxSamples || typeOf(v)&f.types&^null == 0 || expr.Size(v) > maxSampleSize || seen[literal(v)] {
			continue
		}
		if _, err := definition.Validate(ctx, map[string]any{f.Name: v}, nil); err == nil {
			accepted, seen[literal(v)] = append(accepted, v), true
		}
	}
	return accepted
}

func (f *field) definition() *forms.Field {
	whole := f.Field
	if f.rows != nil {
		whole.Items = f.rows.definition()
	}
	for _, m := range f.members {
		whole.Fields = append(whole.Fields, m.definition())
	}
	return &whole
}

func (f *field) invent(ctx context.Context) (values []any) {
	least, _ := strconv.Atoi(expr.Text(f.Min))
	least = min(max(least, 1), maxSampleSize)
	switch f.Type {
	case forms.Boolean:
		return []any{true, false}
	case forms.Number, forms.Integer:
		return f.inventNumbers()
	case forms.List:
		rows := f.rows.samples(ctx)
		values = append(values, rows[:min(least, len(rows))])
		for _, row := range rows {
			if least*expr.Size(row) <= maxSampleSize {
				values = append(values, slices.Repeat([]any{row}, least), slices.Repeat([]any{row}, least+1))
			}
		}
		return append(values, []any{})
	case forms.Object:
		usual, samples := map[string]any{}, make([][]any, len(f.members))
		for i, m := range f.members {
			if samples[i] = m.samples(ctx); len(samples[i]) > 0 {
				usual[m.Name] = samples[i][0]
			}
		}
		values = append(values, usual)
		for i, m := range f.members {
			for _, sample := range append(samples[i], nil) {
				if len(values) < 2*maxSamples {
					values = append(values, with(usual, m.Name, sample))
				}
			}
		}
		return append(values, map[string]any{})
	}
	if pattern, err := syntax.Parse(f.Pattern, syntax.Perl); err == nil && f.Pattern != "" {
		values = append(values, textMatching(pattern, 1), textMatching(pattern, least))
	}
	return append(values, "text", strings.Repeat("a", least), "name@example.com", "2026-01-31", "2026-01-31T09:00:00Z")
}

// inventNumbers gives the numbers at and around each bound.
func (f *field) inventNumbers() (values []any) {
	points := []any{json.Number("1")}
	for _, keyword := range []string{"multipleOf", "minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum"} {
		for _, s := range f.all(keyword) {
			points = append(points, s.value)
		}
	}
	for _, step := range []*big.Rat{new(big.Rat), big.NewRat(1, 1), big.NewRat(-1, 1), big.NewRat(1, 10000)} {
		for _, point := range points {
			if n, ok := point.(json.Number); ok {
				sum, _ := new(big.Rat).SetString(string(n))
				if near, err := expr.ParseNumber(sum.Add(sum, step).FloatString(10)); err == nil {
					values = append(values, near)
				}
			}
		}
	}
	return values
}

// textMatching makes a text that probably matches, repeating what may be repeated n times.
func textMatching(re *syntax.Regexp, n int) string {
	switch re.Op {
	case syntax.OpLiteral:
		return string(re.Rune)
	case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
		return "a"
	case syntax.OpCharClass:
		for _, r := range "aA1" + string(re.Rune) {
			for span := range slices.Chunk(re.Rune, 2) {
				if span[0] <= r && r <= span[1] {
					return string(r)
				}
			}
		}
	case syntax.OpAlternate, syntax.OpCapture:
		return textMatching(re.Sub[0], n)
	case syntax.OpStar, syntax.OpPlus, syntax.OpRepeat:
		once := textMatching(re.Sub[0], 1)
		if re.Op == syntax.OpRepeat {
			n = re.Min
		}
		return strings.Repeat(once, min(n, maxSampleSize/max(len(once), 1)))
	case syntax.OpConcat:
		var b strings.Builder
		for _, part := range re.Sub {
			if b.Len() < maxSampleSize {
				b.WriteString(textMatching(part, n))
			}
		}
		return b.String()
	}
	return ""
}
