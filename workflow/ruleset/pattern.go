package ruleset

import (
	"errors"
	"regexp"

	"github.com/fermata/fermata/internal/core/document"
	"github.com/fermata/fermata/internal/core/expr"
)

// A Pattern is a rule for source files, which package scan applies. It does nothing in a run.
type Pattern struct {
	// Languages is empty for a pattern that applies to every text file.
	Languages []string
	// A statement is a finding if one of Match and all of With match it, and none of Unless does.
	Match, With, Unless []*regexp.Regexp
	// These judge the statement with the lines that open its blocks, and the rest of a literal that it opens.
	WithContext, UnlessContext []*regexp.Regexp
	// These judge the whole file: its text must match all of WithFile and none of UnlessFile, and its path none of UnlessPath.
	WithFile, UnlessFile, UnlessPath []*regexp.Regexp
	// Sees is what Match and With are shown: code, names or all.
	Sees              string
	SkipTests, Secret bool

	Severity          string
	CWE               int
	Message, Why, Fix string
	// Edit is nil unless the fix is mechanical.
	Edit          *PatternEdit
	Before, After string
	// MustMatch and MustNotMatch are the examples.
	MustMatch, MustNotMatch []PatternExample
}

// A PatternEdit replaces text in the statement of a finding. Replace may name groups, as in ${1}.
type PatternEdit struct {
	Find    *regexp.Regexp
	Replace string
}

// A PatternExample is a file's text. Without a Path it is in the pattern's first language.
type PatternExample struct {
	Path, Text string
	Line       int
}

var regularExpression = shape[*regexp.Regexp]{typed("string"), func(p *parser, n *document.Node) *regexp.Regexp {
	if !p.admitPattern(n) {
		return nil
	}
	pattern := parsed(expr.ParsePattern).read(p, n)
	if pattern == nil {
		return nil
	}
	if pattern.Regexp().MatchString("") {
		p.errorf(n, "%s: this matches even empty text", p.setting)
	}
	return pattern.Regexp()
}}

// oneOrListOf reads a list, for which a single item may stand.
func oneOrListOf[V any](item shape[V]) shape[[]V] {
	return shape[[]V]{either(item.schema, listOf(item).schema), func(p *parser, n *document.Node) (list []V) {
		for _, each := range oneOrMany(n) {
			list = append(list, item.read(p, each))
		}
		if list == nil {
			p.errorf(n, "%s is empty", p.setting)
		}
		return list
	}}
}

var placedExample = record("an example", func(e *PatternExample) table {
	return table{
		required("path", &e.Path, plainText, "The file's name, which gives its language."),
		required("text", &e.Text, plainText, "The file's text."),
	}
})

var patternExample = shape[PatternExample]{either(plainText.schema, placedExample.schema), readExample}

func readExample(p *parser, n *document.Node) (e PatternExample) {
	if n.Kind == document.Map {
		e = *placedExample.read(p, n)
	} else {
		e.Text = plainText.read(p, n)
	}
	e.Line = n.Line
	return e
}

var patternEdit = record("edit", func(e *PatternEdit) table {
	return table{
		required("find", &e.Find, regularExpression, "A regular expression."),
		required("replace", &e.Replace, plainText, "What takes its place. ${1} is its first group."),
	}
})

func (t *Pattern) keys() table {
	t.Sees, t.Severity = "code", "error"
	expressions := oneOrListOf(regularExpression)
	examples := table{
		optional("match", &t.MustMatch, listOf(patternExample), "Texts that must give a finding."),
		optional("no_match", &t.MustNotMatch, listOf(patternExample), "Texts that must give none."),
	}
	return table{
		optional("languages", &t.Languages, oneOrListOf(choice("go", "javascript", "typescript", "python", "java", "config")),
			"The default is every text file."),
		required("match", &t.Match, expressions, "Regular expressions, of which one must match a statement."),
		optional("with", &t.With, expressions, "Regular expressions that must all match that statement too."),
		optional("unless", &t.Unless, expressions, "Regular expressions that excuse a statement."),
		optional("with_context", &t.WithContext, expressions,
			"Regular expressions that must all match the statement or the lines that open its blocks."),
		optional("unless_context", &t.UnlessContext, expressions, "Regular expressions that excuse a statement by that context."),
		optional("with_file", &t.WithFile, expressions, "Regular expressions that must all match somewhere in the file."),
		optional("unless_file", &t.UnlessFile, expressions, "Regular expressions that excuse a file by its text."),
		optional("unless_path", &t.UnlessPath, expressions, "Regular expressions that excuse a file by its path."),
		optional("skip_tests", &t.SkipTests, boolean, "Excuses tests, fixtures and examples."),
		optional("sees", &t.Sees, choice("code", "names", "all"),
			"The default, code, leaves out comments; names also the text of strings."),
		optional("secret", &t.Secret, boolean, "Masks the match, or its group named secret, in every excerpt."),
		optional("severity", &t.Severity, choice("info", "warning", "error"), "The default is error, which blocks."),
		optional("cwe", &t.CWE, count, "The number of the weakness in the CWE list."),
		optional("message", &t.Message, plainText, "What is wrong. The default is the rule's description."),
		optional("why", &t.Why, plainText, "Why it matters."),
		optional("fix", &t.Fix, plainText, "What to do about it."),
		optional("edit", &t.Edit, patternEdit, "A mechanical fix."),
		optional("before", &t.Before, plainText, "Code that has the finding."),
		optional("after", &t.After, plainText, "The same code without it."),
		{name: "examples", doc: "Tests of the pattern.", schema: examples.schema, read: func(p *parser, n *document.Node) {
			examples.read(p, n, "examples")
		}},
	}
}

var patternRule = record("pattern", (*Pattern).keys).check(func(p *parser, n *document.Node, _ *Pattern) {
	for _, name := range []string{"when", "do", "else", "operations"} {
		if k := p.rule.written.Key(name); k != nil {
			p.errorf(k, "a rule with a pattern judges source files, and takes no %s", name)
		}
	}
	if p.set.MatchFirst {
		p.errorf(n, "every pattern is applied, so one cannot stand in a rule set with match: first")
	}
})

// maxPatternParts bounds the sizes of a rule set's distinct patterns together, at some 20 MiB compiled.
const maxPatternParts = 250_000

// A patternTotal adds up the patterns of fields, of matches() and of pattern rules.
type patternTotal struct {
	seen  map[*expr.Pattern]bool
	parts int
}

// countPattern reports whether the rule set is still within its bound. Only the first pattern past it is a problem.
func (p *parser) countPattern(n *document.Node, pattern *expr.Pattern) bool {
	total := &p.patterns
	if total.seen == nil {
		total.seen = map[*expr.Pattern]bool{}
	}
	if total.parts <= maxPatternParts && !total.seen[pattern] {
		total.seen[pattern] = true
		if total.parts += pattern.Size(); total.parts > maxPatternParts {
			p.errorf(n, "with this pattern, those of the rule set have more than %d parts, "+
				"counting repetitions; to bound a length, use max or size()", maxPatternParts)
		}
	}
	return total.parts <= maxPatternParts
}

func (p *parser) countPatternsIn(u use) {
	for _, e := range u.exprs {
		for _, pattern := range e.Patterns() {
			p.countPattern(u.scalar, pattern)
		}
	}
}

// admitPattern reports whether to go on reading a constant pattern. A malformed one is left to its reader to explain.
func (p *parser) admitPattern(n *document.Node) bool {
	if p.stored || n.Kind != document.Scalar {
		return true
	}
	pattern, err := expr.CheckPattern(n.Text)
	if errors.Is(err, expr.ErrPatternSize) {
		p.errorf(n, "%s: %v", p.setting, err)
		return false
	}
	return err != nil || p.countPattern(n, pattern)
}

var fieldPattern = shape[*expr.Template]{textTemplate.schema, func(p *parser, n *document.Node) *expr.Template {
	if !hasHole(n) && !p.admitPattern(n) {
		return expr.Constant("")
	}
	return textTemplate.read(p, n)
}}
